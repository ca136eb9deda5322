"""People's games from a corpus, kept beside an evaluation's own. Their moves are kept, and never their words."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from haggler.configs.errors import InputError
from haggler.configs.saving import save_text
from haggler.envs.duel.record import DuelRecord
from haggler.envs.duel.rules import Duel

HUMANS, HUMANS_NAME = "humans", "humans.jsonl"
SETUP = "against each other, not the scripts"


def read_corpus(market: Duel, source: Path) -> list[DuelRecord]:
    if not (games := market.human_games(source.expanduser())):
        raise InputError(f"{source}: holds no games")
    return [
        replace(
            game.against(HUMANS).with_market(game.market.model_copy(update={"name": market.name})),
            player=HUMANS,
            setup=SETUP,
            events=tuple(event._replace(move=event.move.public(with_talk=False)) for event in game.events),
        )
        for game in games
    ]


def save_humans(folder: Path, games: Sequence[DuelRecord]) -> None:
    """Stores people's games. They cost nothing to read again, so with none the file goes."""
    path = folder / HUMANS_NAME
    if not games:
        path.unlink(missing_ok=True)
        return
    save_text(path, "".join(f"{game.to_json()}\n" for game in games))
