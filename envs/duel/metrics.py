"""The metrics of every duel. A game adds its own in `Duel.measures`."""

from haggler.envs.duel.record import DuelRecord
from haggler.envs.engine.core import ROUNDING
from haggler.envs.engine.metrics import Metric


def of_first_best(record: DuelRecord, amount: float) -> float | None:
    """An amount as a share of the first best, or None where there is no gain from trade."""
    pie = record.market.first_best(record.facts)
    return amount / pie if pie > ROUNDING else None


def efficiency(record: DuelRecord, after_delay: bool = False) -> float | None:
    joint = record.surplus(0, after_delay) + record.surplus(1, after_delay)
    # A deal that one side loses by can add up to more than any that both would take.
    return of_first_best(record, min(joint, record.market.first_best(record.facts)))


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
