"""The record of a finished duel."""

from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Self

from pydantic import PlainValidator

from haggler.envs.duel.dialects import tags_of
from haggler.envs.duel.faults import DuelEnding, Fault
from haggler.envs.duel.rules import Deal, DuelRules, DuelView, Message, patience
from haggler.envs.duel.scenario import DuelScenario
from haggler.envs.engine.core import Calls, Failure, Record
from haggler.envs.engine.forgiving import count_forgiven
from haggler.envs.engine.keys import Facts
from haggler.envs.engine.registry import stored_rules

DUEL_FORMAT = 1


@dataclass(frozen=True)
class DuelRecord(Record):
    """A finished duel, from the side of `player`, who sat in `seat`. Pairs are by seat."""

    FORMAT = DUEL_FORMAT

    player: str
    opponent: str  # a script's name, or another player's
    seed: int
    market: Annotated[DuelRules, PlainValidator(stored_rules)]
    facts: tuple[Facts, Facts]
    seat: int
    opener: int
    messages: tuple[Message, ...]
    ending: DuelEnding
    deal: Deal | None
    faults: tuple[Fault | None, Fault | None]
    rewards: tuple[float | None, float | None]  # None in a void game
    setup: str = ""
    calls: Calls | None = None
    outage: bool = False
    axis: str = ""
    held_out: bool | None = None
    failure: Failure | None = None
    verdicts: tuple[tuple[str, str, int], ...] | None = None

    @property
    def drawn(self) -> tuple[Facts, Facts]:
        return self.facts

    @property
    def moves(self) -> tuple[Message, ...]:
        return self.messages

    @property
    def unreadable_because(self) -> str | None:
        return self.messages[-1].problem if self.faults[self.seat] == "unreadable" else None

    @property
    def forgiven(self) -> int:
        return count_forgiven(self.messages[(self.seat - self.opener) % 2 :: 2], tags_of(self.market))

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
        turns = range((seat - self.opener) % 2, len(self.messages), 2)
        return [(self.scenario.view(self.messages[:turn]), self.messages[turn]) for turn in turns]

    def surplus(self, seat: int, after_delay: bool = False) -> float:
        """What the deal gave that side; 0 with no deal."""
        if self.deal is None:
            return 0.0
        kept = patience(self.facts[seat]) ** (len(self.messages) - 2) if after_delay else 1.0
        return float(self.market.surplus(seat, self.facts[seat], self.deal) * kept)

    def from_other_side(self) -> Self:
        return replace(
            self, player=self.opponent, opponent=self.player, seat=1 - self.seat, setup="", calls=None, verdicts=None
        )

    def stored_fields(self) -> dict[str, Any]:
        fields: dict[str, Any] = vars(self) | {
            "market": self.market.model_dump(mode="json"),
            "messages": [{k: v for k, v in m._asdict().items() if v not in (None, "", ())} for m in self.messages],
            "calls": self.calls and asdict(self.calls),
        }
        unused = [key for key in ("axis", "held_out", "failure", "verdicts") if fields[key] in (None, "")]
        return {key: field for key, field in fields.items() if key not in unused}
