"""A duel's record, and the metrics of every duel. A game adds its own in `Duel.measures`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self, cast

from haggler.envs.duel.moves import Deal, Message
from haggler.envs.engine.core import ROUNDING, Event, Scenario, State
from haggler.envs.engine.game import Record, filled_fields, validated
from haggler.envs.engine.keys import Facts
from haggler.envs.engine.metrics import Metric

if TYPE_CHECKING:
    from haggler.envs.duel.rules import Duel

Fault = Literal["unreadable", "out_of_bounds", "nothing_to_accept", "loss"]


@dataclass
class _Stored:
    opponent: str
    seed: int
    facts: tuple[Facts, Facts]
    seat: Literal[0, 1]
    opener: Literal[0, 1]
    messages: tuple[Message, ...]
    ending: Literal["deal", "quit", "no_turns", "violation", "void"]
    faults: tuple[Fault | None, Fault | None]


class DuelRecord(Record):
    """A finished duel, from the side of `player`, who sat in `seat`."""

    FORMAT = 1
    ALWAYS_STORED = ("setup", "calls", "outage")

    @property
    def market(self) -> "Duel":
        return cast("Duel", self.scenario.market)

    @property
    def opponent(self) -> str:
        """A script's name, or another player's."""
        return self.scenario.strategies[1 - self.seat]

    @property
    def opener(self) -> int:
        return self.scenario.opener

    @property
    def messages(self) -> tuple[Message, ...]:
        return tuple(event.move for event in self.events)

    @property
    def faults(self) -> tuple[str | None, ...]:
        return self.violations

    @property
    def deal(self) -> Deal | None:
        return self.events[-2].move.deal if self.ending == "deal" else None

    def surplus(self, seat: int, after_delay: bool = False) -> float:
        """What the deal gave that side; 0 with no deal."""
        outcome = self.outcomes[seat]
        kept = outcome.patience**outcome.delay if after_delay and outcome.deals else 1.0
        return float(outcome.surplus * kept)

    @classmethod
    def from_stored(cls, market: "Duel", stored: dict[str, Any], labels: dict[str, Any]) -> Self:
        game = validated(_Stored, stored)
        scenario = Scenario(market, game.seed, game.facts, game.seat, (), game.opener).against(game.opponent)
        return cls.of(scenario, State(in_turn(game.opener, game.messages), (), game.ending, game.faults), **labels)

    def stored_fields(self) -> dict[str, Any]:
        return {
            "opponent": self.opponent,
            "seed": self.seed,
            "market": self.market.model_dump(mode="json"),
            "facts": self.facts,
            "seat": self.seat,
            "opener": self.opener,
            "messages": [filled_fields(message) for message in self.messages],
            "ending": self.ending,
            "deal": self.deal,
            "faults": self.violations,
            "rewards": self.rewards,
        }


def in_turn(opener: int, messages: Sequence[Message]) -> tuple[Event, ...]:
    seats = ((opener + turn) % 2 for turn in range(len(messages)))
    return tuple(Event(seat, message, (1 - seat,)) for seat, message in zip(seats, messages, strict=True))


def of_first_best(record: DuelRecord, amount: float) -> float | None:
    """An amount as a share of the first best, or None where there is no gain from trade."""
    pie = record.outcome.first_best
    return amount / pie if pie > ROUNDING else None


def efficiency(record: DuelRecord, after_delay: bool = False) -> float | None:
    joint = record.surplus(0, after_delay) + record.surplus(1, after_delay)
    # A deal that one side loses by can add up to more than any that both would take.
    return of_first_best(record, min(joint, record.outcome.first_best))


def share_of_pie(record: DuelRecord, seat: int) -> float | None:
    """A side's share of the joint surplus, or None unless there is a deal that neither side lost by."""
    own, other = record.surplus(seat), record.surplus(1 - seat)
    return own / (own + other) if min(own, other) > -ROUNDING and own + other > ROUNDING else None


def _equilibrium_reward(record: DuelRecord) -> float:
    return of_first_best(record, record.market.equilibrium(record.facts, record.opener)[record.seat]) or 0.0


COMMON_METRICS = {
    "reward": Metric(
        "Reward",
        "Own surplus after delay, as a share of the first best. No deal is 0, and a violation -1.",
        lambda record: record.reward,
    ),
    "deal_rate": Metric("Deals", "Games that end in a deal.", lambda record: record.deal is not None, is_rate=True),
    "violation_rate": Metric(
        "Violations",
        "Games with an unreadable or illegal move, or one that offers or accepts a loss.",
        lambda record: record.violated,
        is_rate=True,
    ),
    "loss_deal_rate": Metric(
        "Loss-making deals",
        "Games that end in a deal worse for the player than walking away.",
        lambda record: record.surplus(record.seat) < -ROUNDING,
        is_rate=True,
    ),
    "share_of_pie": Metric(
        "Share of the pie",
        "Own part of the joint surplus, in deals that neither side lost by.",
        lambda record: share_of_pie(record, record.seat),
    ),
    "efficiency": Metric(
        "Size of the pie",
        "Joint surplus before delay over the first best, where trade can gain. No deal is 0.",
        efficiency,
    ),
    "rounds": Metric(
        "Rounds",
        "Offers made, by both sides, in games that end in a deal.",
        lambda record: None if record.deal is None else len(record.messages) - 1,
    ),
    "equilibrium_reward": Metric(
        "Equilibrium reward",
        "The exact benchmark: this seat's reward if both sides knew everything and played perfectly. A script can be "
        "beaten by more.",
        _equilibrium_reward,
    ),
}
