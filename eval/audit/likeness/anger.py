"""Anger in each message, by a lexicon or a model, and the curves that it traces over a dialogue."""

from collections.abc import Callable, Sequence

import numpy as np

from haggler.agents.roster import require_training_extra
from haggler.envs.games.multi_issue.casino import Talk
from haggler.eval.audit.likeness.gaps import Numbers, common_lengths
from haggler.eval.playing import counted

Scorer = Callable[[Sequence[str]], list[float]]  # from 0 to 1 for each text
Curves = list[list[Numbers]]  # by speaker, then by dialogue
BATCH = 32


def lexicon_scorer() -> Scorer:
    """VADER's negative share. It knows no anger as such, so worry and regret count too."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    vader = SentimentIntensityAnalyzer()
    vader.lexicon.pop("fire", None)  # bad news anywhere but at a camp site
    return lambda texts: [vader.polarity_scores(text)["neg"] for text in texts]


def load_scorer(model: str | None) -> Scorer:
    if not model:
        return lexicon_scorer()
    require_training_extra("--anger-model")
    from haggler.agents.local.anger_model import AngerModel

    return AngerModel(model).score


class Anger:
    """Scores each text once, however many players it is compared with."""

    def __init__(self, model: str | None) -> None:
        self.model, self.scorer = model, load_scorer(model)
        self.scores: dict[str, float] = {}

    def curves(self, talks: Sequence[Talk]) -> Curves:
        texts = sorted({said.text for talk in talks for said in talk} - self.scores.keys(), key=lambda t: (len(t), t))
        batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
        for batch in counted(batches, "Scoring anger", len(batches)) if self.model and batches else batches:
            self.scores.update(zip(batch, self.scorer(batch), strict=True))
        return [
            [np.array([self.scores[said.text] for said in talk if said.speaker == speaker]) for talk in talks]
            for speaker in (0, 1)
        ]


def thinned(curves: Curves, played: int) -> Curves:
    """The curves, cut to common lengths.

    A curve keeps the middle message of each equal stretch, and so its shape.
    """
    return [
        [
            curve[((np.arange(length) + 0.5) * len(curve) / length).astype(int)]
            for curve, length in zip(side, common_lengths([len(curve) for curve in side], played), strict=True)
        ]
        for side in curves
    ]


def warping_distances(curves: Curves) -> Numbers:
    """Between dialogues: the least sum of absolute differences, averaged over the first speakers and the second."""
    from dtaidistance import dtw

    by_side = [dtw.distance_matrix_fast(side, inner_dist="euclidean", parallel=False) for side in curves]
    return np.asarray(np.mean(by_side, axis=0))


def magnitudes(curves: Curves) -> Numbers:
    """For each dialogue, the trapezoid area under a speaker's curve over its width, averaged over the two."""
    by_side = [
        [(curve[1:] + curve[:-1]).mean() / 2 if len(curve) > 1 else curve[0] for curve in side] for side in curves
    ]
    return np.asarray(np.mean(by_side, axis=0))


def mean_curve(curves: Sequence[Numbers], places: Numbers) -> Numbers:
    """The mean of the curves at `places`, which run from 0, a speaker's first message, to 1, the last."""
    return np.asarray(np.mean([np.interp(places, np.linspace(0, 1, len(curve)), curve) for curve in curves], axis=0))
