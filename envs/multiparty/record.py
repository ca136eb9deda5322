"""The record of a finished game of any number of seats."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from pydantic import PlainValidator

from haggler.envs.engine.core import Calls, Failure, Record
from haggler.envs.engine.forgiving import count_forgiven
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

    @property
    def forgiven(self) -> int:
        own = (past.moves[self.seat] for past in self.rounds if self.seat in past.moves)
        return count_forgiven(own, getattr(self.market.dialect_for("dialogue"), "tags", ()))

    def turns_of(self, seat: int) -> list[tuple[PartyView, Action]]:
        own = (number for number, past in enumerate(self.rounds) if seat in past.moves)
        return [(self.scenario.view(seat, self.rounds[:number]), self.rounds[number].moves[seat]) for number in own]

    def stored_fields(self) -> dict[str, Any]:
        return vars(self) | {
            "market": self.market.model_dump(mode="json"),
            "rounds": [
                {"moves": {seat: move._asdict() for seat, move in moves.items()}, "announcement": announcement}
                for moves, announcement in self.rounds
            ],
            "outcomes": [
                {key: value for key, value in outcome._asdict().items() if value or key != "may_lose"}
                for outcome in self.outcomes
            ],
            "calls": self.calls and asdict(self.calls),
        }
