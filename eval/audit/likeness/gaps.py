"""How far a player's dialogues lie from people's, beside how far people lie from each other by chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

Numbers = NDArray[np.float64]
Counts = NDArray[np.int64]
FLOOR_SAMPLES = 200


class Gap(NamedTuple):
    """`floor` and `floor_95` are the mean and the 95th percentile of the same gap, for as many people."""

    value: float
    floor: float
    floor_95: float


class Means(NamedTuple):
    """The mean distances within the people, between the two groups, and within the sample."""

    within_people: Numbers
    between: Numbers
    within_sample: Numbers


class Groups:
    """The player's dialogues against all the people's, then seeded samples of people against the rest of them.

    Every array that it takes holds the player's dialogues first and the people's after them.
    """

    def __init__(self, played: int, people: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.samples = np.zeros((1 + FLOOR_SAMPLES, played + people))
        self.samples[0, :played] = 1
        for row in self.samples[1:]:
            row[played + rng.choice(people, played, replace=False)] = 1
        self.others = 1 - self.samples
        self.others[:, :played] = 0

    def of_means(self, values: Numbers) -> Gap:
        sample, others = (group @ values / group.sum(1) for group in (self.samples, self.others))
        return _gap(abs(sample - others))

    def of_pairs(self, distances: Numbers) -> Gap:
        """|HH - HM|, as in Kwon et al."""
        means = self._means(distances)
        return _gap(abs(means.within_people - means.between))

    def energy(self, distances: Numbers) -> Gap:
        """2 HM - HH - MM. A group that huddles at the right spot can bring HM to HH, but cannot bring this to 0."""
        means = self._means(distances)
        return _gap(2 * means.between - means.within_people - means.within_sample)

    def _means(self, distances: Numbers) -> Means:
        ours, theirs = self.samples.sum(1), self.others.sum(1)
        from_sample = self.samples @ distances
        return Means(
            (self.others @ distances * self.others).sum(1) / (theirs * (theirs - 1)),
            (from_sample * self.others).sum(1) / (ours * theirs),
            (from_sample * self.samples).sum(1) / (ours * (ours - 1)),
        )


def _gap(values: Numbers) -> Gap:
    return Gap(float(values[0]), float(values[1:].mean()), float(np.quantile(values[1:], 0.95)))


def common_lengths(lengths: Sequence[int] | Counts, played: int) -> Counts:
    """What to cut each dialogue to, so that both groups have one spread of lengths: the shorter at each rank.

    A short dialogue is a noisy sample of its speakers, and so lies far from every other whatever they say.
    """
    groups = np.split(np.asarray(lengths, dtype=np.int64), [played])
    cut = []
    for own, other in (groups, groups[::-1]):
        ranks = (np.argsort(np.argsort(own, kind="stable")) + 0.5) / len(own)
        cut.append(np.minimum(own, np.sort(other)[(ranks * len(other)).astype(int)]))
    return np.concatenate(cut)


def mix_distances(counts: Counts, played: int, seed: int) -> Numbers:
    """Jensen-Shannon distances, in natural logarithms, between rows of counts drawn down to common lengths."""
    rng, lengths = np.random.default_rng(seed), common_lengths(counts.sum(1), played)
    drawn = [rng.multivariate_hypergeometric(row, length) for row, length in zip(counts, lengths, strict=True)]
    # Rounding can take the divergence of two equal mixes below 0, and so its root to nan.
    return np.asarray(np.nan_to_num(squareform(pdist(np.array(drawn), "jensenshannon"))))
