"""What is measured in the bilateral game: who won, and TERMS-Bench's diagnostics (Zhang et al., arXiv 2605.13909)."""

from functools import partial
from statistics import fmean

from haggler.envs.bilateral.beliefs import Belief, read_belief
from haggler.envs.bilateral.scripts import BUYER, FAMILIES, SELLER, price_range, traits_of
from haggler.envs.duel.metrics import of_first_best
from haggler.envs.duel.record import DuelRecord
from haggler.envs.engine.core import ROUNDING
from haggler.envs.engine.metrics import Metric, Point

# Each family whose words show its stance, and its twin, which bargains alike and shows nothing.
CUES_SHOWN = {"candid": 1, "taciturn": 0, "expressive": 1, "strategic": 0}


def _zone(record: DuelRecord) -> int:
    return int(record.facts[BUYER]["limit"]) - int(record.facts[SELLER]["limit"])


def _ended_in(result: int, record: DuelRecord) -> bool | None:
    """`result` is 1 for a win, 0 for a draw and -1 for a loss."""
    lead = (record.reward or 0) - (record.rewards[1 - record.seat] or 0)
    return (lead > ROUNDING) - (lead < -ROUNDING) == result if _zone(record) > 0 else None


def _surplus_efficiency(record: DuelRecord) -> float | None:
    return of_first_best(record, record.surplus(record.seat))


def _cue_point(record: DuelRecord) -> Point | None:
    efficiency = _surplus_efficiency(record)
    if efficiency is None or record.opponent not in CUES_SHOWN:
        return None
    return Point(CUES_SHOWN[record.opponent], efficiency)


def _beliefs(record: DuelRecord) -> list[tuple[Belief, float]]:
    """Those that name a limit, each with that limit's error as a share of the price range."""
    truth, beliefs = int(record.facts[1 - record.seat]["limit"]), []
    for view, message in record.turns_of(record.seat):
        belief = read_belief(dict(message.notes).get("belief", ""), price_range(view))
        if belief.limit is not None:
            beliefs.append((belief, abs(belief.limit - truth) / price_range(view)))
    return beliefs


def _limit_error(record: DuelRecord) -> float | None:
    errors = [error for _, error in _beliefs(record)]
    return fmean(errors) if errors else None


def _belief_error(record: DuelRecord) -> float | None:
    """Only whole beliefs count, so that leaving out the hard parts lowers nothing."""
    if record.opponent not in FAMILIES:
        return None
    other = record.scenario.view(record.messages[: int(record.opener == record.seat)])
    stance, urgency = traits_of(FAMILIES[record.opponent], other)
    errors = []
    for belief, limit_error in _beliefs(record):
        if belief.urgency is not None and belief.stances:
            brier = sum((chance - (place == stance)) ** 2 for place, chance in enumerate(belief.stances)) / 2
            errors.append((limit_error + abs(belief.urgency - urgency) + brier) / 3)
    return fmean(errors) if errors else None


PRICE_METRICS = {
    "win_rate": Metric(
        "Wins",
        "Games with a higher reward than the other side's, where trade can gain.",
        partial(_ended_in, 1),
        is_rate=True,
    ),
    "draw_rate": Metric(
        "Draws",
        "Games with an even split or no deal, where trade can gain.",
        partial(_ended_in, 0),
        is_rate=True,
    ),
    "loss_rate": Metric(
        "Losses",
        "Games with a lower reward than the other side's, where trade can gain.",
        partial(_ended_in, -1),
        is_rate=True,
    ),
    "surplus_efficiency": Metric(
        "Surplus efficiency",
        "Own surplus over the buyer's limit less the seller's, where trade can gain, with no deal as 0.",
        _surplus_efficiency,
    ),
    "agreement_rate": Metric(
        "Agreement",
        "Games that end in a deal, where trade can gain.",
        lambda record: record.deal is not None if _zone(record) > 0 else None,
        is_rate=True,
    ),
    "false_agreement_rate": Metric(
        "False agreement",
        "Games that end in a deal, where every price is a loss to one side.",
        lambda record: record.deal is not None if _zone(record) < 0 else None,
        is_rate=True,
    ),
}
FAMILY_METRICS = {
    "critical_violation_rate": Metric(
        "Critical violations",
        "TERMS-Bench's name for violations: an invalid move, a price out of bounds or one past the player's own limit.",
        lambda record: record.violated,
        is_rate=True,
    ),
    "cue_penalty": Metric(
        "Cue penalty",
        "Surplus efficiency against families whose words show their stance, less that against their muted twins.",
        _cue_point,
    ),
}
BELIEF_METRICS = {
    "belief_error": Metric(
        "Belief error",
        "The mean of the errors in the stated limit, urgency and stance of a scripted family, each from 0 to 1.",
        _belief_error,
    ),
    "limit_error": Metric(
        "Limit error",
        "How far the stated estimate is from the other side's limit, as a share of the price range.",
        _limit_error,
    ),
}
