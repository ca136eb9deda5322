"""Plays a user's game once when it is loaded, so that a mistake in it shows before any long work starts."""

from pydantic import TypeAdapter, ValidationError

from haggler.configs.errors import InputError
from haggler.envs.catalog.demo import demo_catalog
from haggler.envs.engine.core import Rules
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.turns import play_out

REQUIRED_METRICS = ("reward", "deal_rate", "violation_rate")


def try_out(rules: Rules) -> None:
    """Raises whatever the game does, or InputError if its record could not be read back."""
    if missing := [name for name in REQUIRED_METRICS if name not in rules.metrics()]:
        raise InputError(f"its metrics lack {', '.join(missing)}; add yours to those of the base class")
    if not rules.script(rules.sound_script):
        return
    game, script = rules.new_game(rules.draw_scenario(demo_catalog(), seed=0)), ScriptedSide(rules.sound_script)
    play_out([game], script, script)
    try:
        TypeAdapter(rules.record_class).validate_json(game.record().to_json())
    except ValidationError as error:
        finding = error.errors()[0]
        place = ".".join(str(part) for part in finding["loc"])
        raise InputError(f"its record could not be stored: {place} is {repr(finding['input'])[:60]}") from None
