"""Duels as games of the engine. A two-sided game subclasses `Duel`; docs/how-to/add-a-game.md walks through one."""

from collections.abc import Sequence
from pathlib import Path

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.duel.dialects import DUEL_DIALECTS
from haggler.envs.duel.game import DuelGame
from haggler.envs.duel.metrics import COMMON_METRICS
from haggler.envs.duel.record import DuelRecord
from haggler.envs.duel.rules import DuelRules, DuelView, Message, deals_of
from haggler.envs.duel.scenario import DuelScenario, draw_duel
from haggler.envs.duel.scripts import COMMON_NAMES, common_script
from haggler.envs.engine.core import Script
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.metrics import SPOILED, Metric
from haggler.envs.engine.registry import RulesSource, load_rules, only, with_role
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.translation import in_its_language


class Duel(DuelRules):
    """A game in which two sides take turns to offer a deal. docs/reference/duels.md explains each key."""

    KIND = "a two-sided game"
    move_class = Message
    record_class = DuelRecord

    # What a game may change, beyond what `DuelRules` offers.

    def script(self, name: str) -> Script | None:
        """A scripted player by name, for either seat."""
        return common_script(name)

    def script_names(self) -> list[str]:
        return list(COMMON_NAMES)

    def measures(self) -> dict[str, Metric]:
        """The game's metrics, which `metrics` passes on."""
        return dict(COMMON_METRICS)

    def human_games(self, source: Path) -> list[DuelRecord]:
        """People's games of this kind, from a public corpus."""
        raise InputError(f"{source}: Haggler reads no corpus of people's games for {self.name}")

    # What the engine asks.

    @property
    def seats(self) -> tuple[str, ...]:
        return self.roles

    @property
    def sound_script(self) -> str:
        return self.teacher

    def draw_scenario(self, products: Sequence[Product], seed: int) -> DuelScenario:
        return draw_duel(self, products, seed)

    def new_game(self, scenario: DuelScenario) -> DuelGame:
        return DuelGame(scenario)

    def dialect_for(self, name: str | None = None) -> Dialect:
        name = name or self.dialect
        return in_its_language(self, name, DUEL_DIALECTS[name])

    def scripted_counterpart(self) -> ScriptedSide:
        return ScriptedSide()

    def metrics(self) -> dict[str, Metric]:
        if not (self.opponent_models or self.opponent_code):
            return self.measures()
        spoiled = Metric("Spoiled", SPOILED, lambda record: record.faults[1 - record.seat] is not None, is_rate=True)
        return self.measures() | {"spoiled_rate": spoiled}

    def verbatim_names(self) -> tuple[str, ...]:
        return tuple(name for term in self.terms for name in (term.name, *term.labels))

    def translated_names(self) -> tuple[str, ...]:
        return self.roles

    def task_in_words(self) -> str:
        return f"play the two-sided game {self.name}, of {self.turns} messages"

    def longest_game(self, product: Product) -> list[DuelView]:
        scenario, offer = draw_duel(self, [product], seed=0), Message("offer", deals_of(self)[-1])
        return [scenario.view([offer] * turn) for turn in range((self.turns - 1) % 2, self.turns, 2)]


def load_duel(source: RulesSource, role: str | None = None) -> Duel:
    """`load_rules`, for what works in two-sided games alone. `role` replaces the learner's."""
    return with_role(only(Duel, load_rules(source)), role)  # type: ignore[type-abstract]
