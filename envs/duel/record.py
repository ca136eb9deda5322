"""The record of a finished duel: one JSON line, whole enough to score again without any model."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Self

from pydantic import PlainValidator

from haggler.envs.duel.game import DuelEnding, DuelGame, DuelScenario, Fault
from haggler.envs.duel.rules import Deal, Duel, DuelView, Facts, Message, patience
from haggler.envs.engine.registry import as_duel
from haggler.envs.market.record import Calls

DUEL_FORMAT = 1


@dataclass(frozen=True)
class DuelRecord:
    """From the side of `player`, who sat in `seat`. Pairs are by seat."""

    player: str
    opponent: str  # a script's name, or another player's
    seed: int
    market: Annotated[Duel, PlainValidator(as_duel)]
    facts: tuple[Facts, Facts]
    seat: int
    opener: int
    messages: tuple[Message, ...]
    ending: DuelEnding
    deal: Deal | None
    faults: tuple[Fault | None, Fault | None]
    rewards: tuple[float | None, float | None]  # None in a void game
    setup: str = ""  # what the player's name leaves unsaid
    calls: Calls | None = None
    outage: bool = False

    @property
    def reward(self) -> float | None:
        return self.rewards[self.seat]

    @property
    def violated(self) -> bool:
        return self.faults[self.seat] is not None

    @property
    def scenario(self) -> DuelScenario:
        return DuelScenario(self.market, self.seed, self.facts, self.seat, self.opener, self.opponent)

    def turns_of(self, seat: int) -> list[tuple[DuelView, Message]]:
        """What that side saw before each of its messages, and the message."""
        turns = range((seat - self.opener) % 2, len(self.messages), 2)
        return [(self.scenario.view(self.messages[:turn]), self.messages[turn]) for turn in turns]

    def surplus(self, seat: int, after_delay: bool = False) -> float:
        """0 with no deal."""
        if self.deal is None:
            return 0.0
        kept = patience(self.facts[seat]) ** (len(self.messages) - 2) if after_delay else 1.0
        return float(self.market.surplus(seat, self.facts[seat], self.deal) * kept)

    def from_other_side(self) -> Self:
        return replace(self, player=self.opponent, opponent=self.player, seat=1 - self.seat, setup="", calls=None)

    def to_json(self) -> str:
        fields: dict[str, Any] = vars(self) | {
            "market": self.market.model_dump(mode="json"),
            "messages": [{k: v for k, v in m._asdict().items() if v not in (None, "", ())} for m in self.messages],
            "calls": self.calls and asdict(self.calls),
        }
        return json.dumps({"format": DUEL_FORMAT, **fields}, separators=(",", ":"))


def duel_record(game: DuelGame, player: str = "") -> DuelRecord:
    if not game.ending:
        raise RuntimeError("the game is not over")
    market, seed, facts, seat, opener, strategy = game.scenario
    faults, rewards = (game.faults[0], game.faults[1]), (game.reward(0), game.reward(1))
    return DuelRecord(
        player, strategy, seed, market, facts, seat, opener, game.messages, game.ending, game.deal, faults, rewards
    )
