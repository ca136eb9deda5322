"""The record of a finished game of any number of seats."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from pydantic import PlainValidator

from haggler.envs.engine.core import Calls, Failure, Record
from haggler.envs.engine.keys import Facts
from haggler.envs.engine.registry import stored_rules
from haggler.envs.multiparty.rules import Action, MultipartyRules, PartyView, Round
from haggler.envs.multiparty.scenario import PartyScenario
from haggler.rewards.outcome import Outcome


@dataclass(frozen=True)
class PartyRecord(Record):
    """A finished multiparty game, from the side of `player`, who sat in `seat`. Tuples are by seat."""

    FORMAT = 2

    player: str
    opponents: tuple[str, ...]  # empty in the player's own seat
    seed: int
    market: Annotated[MultipartyRules, PlainValidator(stored_rules)]
    facts: tuple[Facts, ...]
    seat: int
    rounds: tuple[Round, ...]
    ending: str
    outcomes: tuple[Outcome, ...]
    rewards: tuple[float | None, ...]  # None in a void game
    setup: str = ""
    calls: Calls | None = None
    outage: bool = False
    axis: str = ""
    held_out: bool | None = None
    failure: Failure | None = None

    @property
    def outcome(self) -> Outcome:
        return self.outcomes[self.seat]

    @property
    def reward(self) -> float | None:
        return self.rewards[self.seat]

    @property
    def violated(self) -> bool:
        return self.outcome.violated

    @property
    def scenario(self) -> PartyScenario:
        return PartyScenario(self.market, self.seed, self.facts, self.seat, self.opponents)

    @property
    def drawn(self) -> tuple[Facts, ...]:
        return self.facts

    @property
    def moves(self) -> tuple[Round, ...]:
        return self.rounds

    @property
    def unreadable_because(self) -> str | None:
        last = self.rounds[-1].moves.get(self.seat) if self.rounds else None
        return last.problem if last and last.kind == "unreadable" else None

    def turns_of(self, seat: int) -> list[tuple[PartyView, Action]]:
        return self.scenario.view(seat, self.rounds).own_turns()

    def stored_fields(self) -> dict[str, Any]:
        return vars(self) | {
            "market": self.market.model_dump(mode="json"),
            "rounds": [
                {"moves": {seat: move._asdict() for seat, move in moves.items()}, "announcement": announcement}
                for moves, announcement in self.rounds
            ],
            "outcomes": [outcome._asdict() for outcome in self.outcomes],
            "calls": self.calls and asdict(self.calls),
        }
