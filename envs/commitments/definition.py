"""The commitments game, joined to its scripts and metrics."""

from collections.abc import Callable
from functools import partial
from typing import cast

import numpy as np

from haggler.envs.commitments.goals import Array, Goals
from haggler.envs.commitments.rules import NO, YES, CommitmentsRules
from haggler.envs.commitments.solver import ESTIMATES, MAX_EXACT_COMMITMENTS, exact_values, proposals
from haggler.envs.engine.core import ROUNDING, Script
from haggler.envs.engine.metrics import Metric
from haggler.envs.multiparty.definition import Multiparty
from haggler.envs.multiparty.record import PartyRecord
from haggler.envs.multiparty.rules import Action, PartyView

Estimate = Callable[[Goals, Array], Array]  # each player's value of each state


class Commitments(CommitmentsRules, Multiparty):
    """Parties trade binding commitments, two at a time, and are paid by the goals that these meet."""

    HAS_DIALOGUE = True

    @property
    def is_small(self) -> bool:
        """Whether it can be solved exactly."""
        return len(self.seats) * self.width <= MAX_EXACT_COMMITMENTS

    def scripts(self) -> dict[str, Script]:
        scripts: dict[str, Script] = {name: partial(_follow, estimate) for name, estimate in ESTIMATES.items()}
        return scripts | {"random": _random} | ({"optimal": partial(_follow, None)} if self.is_small else {})

    def metrics(self) -> dict[str, Metric]:
        common = super().metrics()
        metrics = common | {
            "reward": common["reward"]._replace(about="Payoff, as a share of all that the seat could gain or lose."),
            "deal_rate": common["deal_rate"]._replace(about="Games with at least one commitment."),
            "efficiency": common["efficiency"]._replace(
                about="All payoffs, over those of the goals that pay on the whole."
            ),
            "payoff": Metric("Payoff", "The gain over no negotiation.", lambda record: record.outcome.surplus),
        }
        distance = Metric(
            "Distance from exact", "All parties' gaps from their payoffs under perfect play.", distance_from_exact
        )
        return metrics | ({"distance": distance} if self.is_small else {})


def distance_from_exact(record: PartyRecord) -> float | None:
    market = cast(CommitmentsRules, record.market)
    exact = exact_values(market.goals_of(record.facts[0]), market.proposers, market.max_changes)[0, 0]
    return float(np.abs(exact - [o.surplus for o in record.outcomes]).sum()) if record.ending == "finished" else None


def _follow(estimate: Estimate | None, view: PartyView) -> Action:
    """Plays by an estimate, or with None by the exact values. It expects its partner to judge as it does."""
    market = cast(CommitmentsRules, view.market)
    goals, (state, turn, pending) = market.goals_of(view.facts), market.position(view.rounds)

    def values(states: Array) -> Array:
        if estimate is None:
            numbers = (states @ 2 ** np.arange(len(state))).astype(int)
            return np.asarray(exact_values(goals, market.proposers, market.max_changes)[turn + 1, numbers])
        return goals.payoffs(states) if turn + 1 == len(market.proposers) else estimate(goals, states)

    refused = values(state)
    if pending:
        agreed = np.maximum(state, np.isin(range(len(state)), pending.commitments))
        return Action(YES if values(agreed)[view.seat] >= refused[view.seat] - ROUNDING else NO)
    options, rows = proposals(view.seat, goals.players, goals.actions, market.max_changes)
    new = np.flatnonzero(rows @ state == 0)
    after, partners = values(state + rows[new]), [options[option].partner for option in new]
    accepted = after[range(len(new)), partners] >= refused[partners] - ROUNDING
    best = np.where(accepted, after[:, view.seat], -np.inf).round(9).argmax()
    return Action(market.in_words(view.seat, options[new[best]].commitments))


def _random(view: PartyView) -> Action:
    market = cast(CommitmentsRules, view.market)
    proposing = [move for move in market.moves() if market.proposal(view.seat, move)]
    return Action(
        view.chance(len(view.rounds)).choice([YES, NO] if market.position(view.rounds).pending else proposing)
    )
