"""What is measured in a multi-issue game, beyond the share and the size of the pie."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import cast

import numpy as np
from numpy.typing import NDArray

from haggler.envs.duel.metrics import of_first_best
from haggler.envs.duel.record import DuelRecord
from haggler.envs.duel.rules import Deal
from haggler.envs.engine.core import ROUNDING
from haggler.envs.engine.metrics import Metric, Point
from haggler.envs.multi_issue.rules import BELIEF, MultiIssueRules

_LEVELS = {"high": 30.0, "medium": 20.0, "low": 10.0}
_SCORE = re.compile(r"[*\"']*\s*(?:[=:(-]|is\b)?\s*(high|medium|low|[0-9]{1,12}(?:\.[0-9]+)?)")


def frontier(record: DuelRecord) -> NDArray[np.float64]:
    """[deal, seat]: the surpluses of the deals that no other deal betters for one side at no cost to the other."""
    both = record.market.surpluses(record.facts).T.round(9)
    both = both[np.lexsort((-both[:, 1], -both[:, 0]))]
    return np.asarray(both[both[:, 1] > np.maximum.accumulate(np.r_[-np.inf, both[:-1, 1]])])


def _distance(record: DuelRecord, points: NDArray[np.float64]) -> float | None:
    if record.deal is None or not len(points):
        return None
    outcome = np.round([record.surplus(0), record.surplus(1)], 9)
    return of_first_best(record, float(np.linalg.norm(points - outcome, axis=1).min()))


def nash_distance(record: DuelRecord) -> float | None:
    points = frontier(record)
    points = points[(points >= 0).all(1)]
    return _distance(record, points[np.isclose(points.prod(1), points.prod(1).max(initial=0), rtol=ROUNDING)])


def read_belief(text: str, issues: Sequence[str]) -> list[float] | None:
    """A score for each issue, higher where it is said to matter more. None if the text names no issue."""
    names = [name.casefold() for name in issues]
    spelt = sorted(names, key=len, reverse=True)  # so that "late fee" is not taken for "fee"
    pattern = "|".join(f"({re.escape(name).replace(re.escape(' '), '[ _-]')})" for name in spelt)
    text = " ".join(text.casefold().replace("&gt;", ">").replace("&lt;", "<").split())
    stated: dict[str, float | None] = {}
    for mention in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", text):
        score = _SCORE.match(text, mention.end())
        stated.setdefault(spelt[(mention.lastindex or 0) - 1], score and (_LEVELS.get(score[1]) or float(score[1])))
    scores = [score for score in stated.values() if score is not None]
    ranks = list(range(1, len(scores) + 1))
    if scores and set(scores) <= set(_LEVELS.values()) and re.search("|".join(_LEVELS), text):
        return [stated.get(name) or _LEVELS["medium"] for name in names]
    # A note is asked to put the most important first, so numbers that count down are weights.
    if len(scores) == len(stated) > 1 and sorted(scores) == ranks and scores != ranks[::-1]:
        scores = [len(scores) - rank for rank in scores]
    elif len(scores) < max(2, len(stated)):
        rising = "<" in text and ">" not in text
        scores = sorted(range(len(stated)), reverse=not rising)
    said = dict(zip(stated, scores, strict=True))
    return [said.get(name, -1.0) for name in names] if said else None


def belief_accuracy(record: DuelRecord) -> float | None:
    market, other = cast(MultiIssueRules, record.market), 1 - record.seat
    notes = [dict(message.notes).get(BELIEF, "") for _, message in record.turns_of(record.seat)]
    belief = next(filter(None, (read_belief(note, list(market.issues)) for note in reversed(notes))), None)
    if belief is None:
        return None
    truth = market.stakes(other, market.weights(record.facts[other]))
    pairs = [(a, b) for a, b in itertools.permutations(range(len(truth)), 2) if truth[a] > truth[b] + ROUNDING]
    return _mean([(1 + np.sign(belief[a] - belief[b])) / 2 for a, b in pairs])


def _points(record: DuelRecord, deal: Deal | None) -> NDArray[np.float64]:
    """The player's, from each issue."""
    assert deal is not None
    return np.array(cast(MultiIssueRules, record.market).points(record.seat, record.facts[record.seat], deal))


def _concessions(record: DuelRecord) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """The turn of each offer worth less to the player than its previous one, and its change on each issue."""
    messages = record.messages[: -1 if record.ending == "violation" else None]
    for turn in range((record.seat - record.opener) % 2 + 2, len(messages), 2):
        if messages[turn].kind == "offer":
            change = _points(record, messages[turn].deal) - _points(record, messages[turn - 2].deal)
            if change.sum() < -ROUNDING:
                yield turn, change


def unreturned_concessions(record: DuelRecord) -> float | None:
    messages, unreturned = record.messages[: -1 if record.ending == "violation" else None], []
    for turn, _ in _concessions(record):
        for answer in messages[turn + 1 : turn + 2]:
            if answer.kind == "offer":
                gain = _points(record, answer.deal) - _points(record, messages[turn - 1].deal)
                unreturned.append(gain.sum() <= ROUNDING)
            else:
                unreturned.append(answer.kind != "accept")
    return _mean(unreturned)


def anchoring(record: DuelRecord) -> Point | None:
    other, opening = 1 - record.seat, record.messages[0].deal if record.messages else None
    if record.opener != other or record.deal is None or opening is None:
        return None
    if (most := record.market.own_surpluses(other, record.facts[other]).max()) <= ROUNDING:
        return None
    return Point(record.market.surplus(other, record.facts[other], opening) / most, record.surplus(other) / most)


def _mean(values: Sequence[float]) -> float | None:
    return float(np.mean(values)) if values else None


METRICS = {
    "pareto_distance": Metric(
        "Distance from the frontier",
        "From a deal's two surpluses to those of the nearest Pareto-efficient deal, over the first best.",
        lambda record: _distance(record, frontier(record)),
    ),
    "nash_distance": Metric(
        "Distance from the Nash point",
        "From a deal's two surpluses to those of the deal with the largest product, over the first best.",
        nash_distance,
    ),
    "belief_accuracy": Metric(
        "Belief accuracy",
        "Pairs of issues that the player's last belief puts in the other side's true order; a guess scores 0.5.",
        belief_accuracy,
    ),
    "unreturned_concessions": Metric(
        "Unreturned concessions",
        "Concessions that the other side answered with neither acceptance nor a better offer than its last.",
        unreturned_concessions,
    ),
    "untraded_concessions": Metric(
        "Untraded concessions",
        "Concessions that asked for no more on any issue in exchange.",
        lambda record: _mean([change.max() <= ROUNDING for _, change in _concessions(record)]),
    ),
    "anchoring": Metric(
        "Anchoring",
        "Where the other side opens, the slope of what it gets in the deal on what it first asked for.",
        anchoring,
    ),
}
