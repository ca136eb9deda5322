"""The metrics of a batch of games, and the signs in them that training has collapsed."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from statistics import fmean

from haggler.eval.stats.tally import scores
from haggler.train.rollout import Trajectory

PATIENCE = 10  # batches of games in a row for which a sign of collapse must last before it raises a warning
SIGNS: dict[str, tuple[Callable[[float], bool], str]] = {
    "zero_variance_groups": (lambda share: share > 0.95, "nearly every group ties, so outcomes give no gradient"),
    "entropy": (lambda entropy: entropy < 0.02, "the model has stopped exploring"),
    "violation_rate": (lambda rate: rate > 0.5, "most games end in a violation"),
    "deal_rate": (lambda rate: rate < 0.05, "the model hardly ever closes a deal"),
    "void_rate": (
        lambda rate: rate > 0.5,
        "most games are void: a context is too short, or the buyers' model keeps failing",
    ),
}


def game_metrics(rows: Sequence[Trajectory]) -> dict[str, float]:
    records = [row.record for row in rows if row.record]
    metrics = {name: estimate.value for name, estimate in scores(records).items() if estimate.value is not None}
    metrics["void_rate"] = fmean(row.failed for row in rows)
    metrics["entropy"] = fmean([decision.entropy for row in rows for decision in row.decisions] or [0.0])
    metrics["texts_cut_rate"] = sum(row.cut_short for row in rows) / max(1, sum(len(row.replies) for row in rows))
    groups = defaultdict(list)
    for record in records:
        groups[record.seed, record.seat].append(record.reward)
    if ties := [len(set(rewards)) == 1 for rewards in groups.values() if len(rewards) > 1]:
        metrics["zero_variance_groups"] = fmean(ties)
    return metrics


class CollapseWatch:
    def __init__(self) -> None:
        self._recent: dict[str, deque[bool]] = {name: deque(maxlen=PATIENCE) for name in SIGNS}

    def warnings(self, figures: dict[str, float]) -> list[str]:
        """The warnings that this batch raises. A sign is reported once, and again only after it has cleared."""
        warnings = []
        for name, (is_bad, meaning) in SIGNS.items():
            recent = self._recent[name]
            reported = sum(recent) == PATIENCE
            recent.append(name in figures and is_bad(figures[name]))
            if sum(recent) == PATIENCE and not reported:
                warnings.append(f"{meaning} ({name} is {figures[name]:.2f}, and has been bad for {PATIENCE} batches)")
        return warnings
