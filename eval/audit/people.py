"""A player's dialogues beside people's, in wording, anger and strategy. The gaps follow Kwon et al. (EMNLP 2025)."""

import random
import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.util import find_spec
from itertools import combinations, product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from haggler.agents.roster import require_training_extra
from haggler.configs.errors import InputError
from haggler.envs.duel.dialects import MAX_TALK_CHARACTERS
from haggler.envs.games.multi_issue.casino import Talk, Utterance, as_typed, read_talk
from haggler.eval.playing import counted

Numbers = NDArray[np.float64]
Counts = NDArray[np.int64]
Curves = list[list[Numbers]]  # of anger, by speaker and then by dialogue
Labels = NDArray[np.bool_]  # a row for each message, and a column for each strategy
Scorer = Callable[[Sequence[str]], list[float]]  # anger, from 0 to 1 for each text

MIN_DIALOGUES, MIN_WORDS = 10, 8
MAX_PEOPLE = 1200  # every pair of dialogues is compared; CaSiNo has 1,030
MAX_PEOPLE_FOR_A_MODEL = 300  # about 3,500 messages to score
FLOOR_SAMPLES = 200
ANGER_BATCH = 32
FOLDS = 5
# Chosen by cross-validation on CaSiNo's training split. At this margin it gives as many labels as the annotators did.
PENALTY_C, MARGIN = 3.0, 0.4


class Gap(NamedTuple):
    """`floor` and `floor_95` are the mean and the 95th percentile of the same gap, for as many people."""

    value: float
    floor: float
    floor_95: float


# Gaps, beside how far people lie from each other by chance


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
        within_people, between, _ = self._means(distances)
        return _gap(abs(within_people - between))

    def energy(self, distances: Numbers) -> Gap:
        """2 HM - HH - MM. A group that huddles at the right spot can bring HM to HH, but cannot bring this to 0."""
        within_people, between, within_sample = self._means(distances)
        return _gap(2 * between - within_people - within_sample)

    def _means(self, distances: Numbers) -> tuple[Numbers, Numbers, Numbers]:
        """The mean distances within the people, between the two groups, and within the sample."""
        ours, theirs = self.samples.sum(1), self.others.sum(1)
        from_sample = self.samples @ distances
        return (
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


# Wording, by open lists of English words in place of LIWC

# Model-written. A word counts once, so no word is in two lists.
CATEGORIES = {
    "I": "i me my mine myself",
    "we": "we us our ours ourselves let's",
    "you": "you your yours yourself yourselves",
    "he, she, they": "he him his she her hers they them their theirs himself herself themselves",
    "it, this, that": "it its itself this that these those something anything someone anyone",
    "articles": "a an the",
    "prepositions": "about after around as at before between by during for from in into of off on out over through "
    "to under until up with without",
    "auxiliaries": "am are be been being can could did do does had has have is must shall should was were will would "
    "'d 'll 'm 're 's 've",
    "conjunctions": "although and because but however if or since so than though unless whereas while",
    "negations": "no nor not neither cannot n't",
    "questions": "how what when where which who why",
    "adverbs": "actually again already also even here just now only quite really still then there too very well",
    "quantities": "any both each enough extra few half least less lot lots many more most much some",
    "numbers": "zero one two three four five six seven eight nine ten",
    "all or none": "absolutely all always completely definitely every everyone everything never nobody none nothing",
    "hedges": "guess hopefully may maybe might perhaps possibly probably seem seems suppose",
    "insight": "believe consider feel find know mean realize see think thinking thought understand wonder",
    "politeness": "appreciate hello hey hi kindly please sorry thank thanks welcome",
    "other": "",
}
_PLACES = {word: place for place, words in enumerate(CATEGORIES.values()) for word in words.split()}
_WORD = re.compile(r"let's|n't|'(?:d|ll|m|re|s|ve)\b|[^\W_]+?(?=n't)|[^\W_]+")
_STEMS = {"ca": "can", "wo": "will"}  # of can't and won't
REPLIES_AHEAD = 3


def words_of(text: str) -> list[str]:
    return [_STEMS.get(word, word) for word in _WORD.findall(text.casefold())]


def category_counts(talk: Talk) -> Counts:
    words = ("one" if word.isdigit() else word for said in talk for word in words_of(said.text))
    return np.bincount([_PLACES.get(word, len(CATEGORIES) - 1) for word in words], minlength=len(CATEGORIES))


def repeats(talk: Talk) -> float:
    """The share of messages after the first that, numbers aside, have the very words of an earlier one."""
    distinct = {tuple(word for word in words_of(said.text) if not word.isdigit()) for said in talk}
    return (len(talk) - len(distinct)) / (len(talk) - 1)


def entrainment(talk: Sequence[Utterance]) -> float:
    """nCLiD: lower when a message lies nearer to the partner's next three than messages do to each other.

    Any two different words are 1 apart, so the word mover's distance is the share of words that must be replaced.
    """
    bags = [Counter(words_of(said.text) or [said.text]) for said in talk]
    shares = [{word: count / bag.total() for word, count in bag.items()} for bag in bags]

    def distance(a: int, b: int) -> float:
        return 1 - sum(min(shares[a][word], shares[b][word]) for word in shares[a].keys() & shares[b].keys())

    sides = [[turn for turn, said in enumerate(talk) if said.speaker == speaker] for speaker in (0, 1)]
    replies = [[b for b in sides[1 - said.speaker] if b > a][:REPLIES_AHEAD] for a, said in enumerate(talk)]
    nearest = fmean(min(distance(a, b) for b in later) for a, later in enumerate(replies) if later)
    pairs = [combinations(sides[0], 2), combinations(sides[1], 2), product(*sides)]
    spread = sum(fmean([distance(a, b) for a, b in kind] or [0]) for kind in pairs)
    return nearest / spread if spread > 1e-9 else 0.0  # with no spread, every message is an echo


# Anger


def load_scorer(model: str | None) -> Scorer:
    """With no model, VADER's negative share. It knows no anger as such, so worry and regret count too."""
    if not model:
        from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

        vader = SentimentIntensityAnalyzer()
        vader.lexicon.pop("fire", None)  # bad news anywhere but at a camp site
        return lambda texts: [vader.polarity_scores(text)["neg"] for text in texts]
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
        batches = [texts[start : start + ANGER_BATCH] for start in range(0, len(texts), ANGER_BATCH)]
        for batch in counted(batches, "Scoring anger", len(batches)) if self.model and batches else batches:
            self.scores.update(zip(batch, self.scorer(batch), strict=True))
        return [
            [np.array([self.scores[said.text] for said in talk if said.speaker == speaker]) for talk in talks]
            for speaker in (0, 1)
        ]


def thinned(curves: Curves, played: int) -> Curves:
    """The curves, cut to common lengths. Each keeps the middle message of each equal stretch, and so its shape."""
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


# Strategies, by a classifier that is fitted on the spot to the corpus's own annotations


class Accuracy(NamedTuple):
    f1: Numbers  # by strategy
    exact: float  # the share of messages with every label right

    @property
    def macro_f1(self) -> float:
        return float(self.f1.mean())


class Classifier:
    """Tf-idf of words and pairs of words, with a logistic regression for each strategy."""

    def __init__(self, talks: Sequence[Talk], strategies: Sequence[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression

        texts, truth = annotations(talks, strategies)
        self.words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True, token_pattern=r"\w+|[^\w\s]|$")
        features = self.words.fit_transform(texts)
        self.commonest = np.arange(len(strategies)) == truth.sum(0).argmax()
        self.weights = np.zeros((features.shape[1], len(strategies)))
        self.biases = np.where(truth.all(0), np.inf, -np.inf)  # kept for a strategy with nothing to tell apart
        for column in np.flatnonzero(truth.any(0) & ~truth.all(0)):
            fit = LogisticRegression(C=PENALTY_C, class_weight="balanced", solver="liblinear", random_state=0)
            fit.fit(features, truth[:, column])
            self.weights[:, column], self.biases[column] = fit.coef_[0], fit.intercept_[0]

    def label(self, texts: Sequence[str]) -> Labels:
        """Every message gets its likeliest strategy, and any other that passes the margin."""
        scores = self.words.transform(texts) @ self.weights + self.biases
        return np.asarray((scores > MARGIN) | (scores == scores.max(1, keepdims=True)))


class Labeller:
    """One classifier for each fold of dialogues, so that none labels a dialogue that it was fitted on."""

    def __init__(self, people: Sequence[Talk]) -> None:
        self.annotated = annotated(people)
        self.strategies = sorted({name for talk in self.annotated for said in talk for name in said.strategies})
        self.folds = {talk: place % FOLDS for place, talk in enumerate(self.annotated)}
        self.classifiers = [
            Classifier([talk for talk in self.annotated if self.folds[talk] != fold], self.strategies)
            for fold in range(FOLDS)
        ]
        truths, labels, guesses = [], [], []
        for fold, classifier in enumerate(self.classifiers):
            texts, truth = annotations(self.annotated[fold::FOLDS], self.strategies)
            truths.append(truth)
            labels.append(classifier.label(texts))
            guesses.append(np.broadcast_to(classifier.commonest, truth.shape))
        self.truth = np.concatenate(truths)
        self.accuracy = accuracy(self.truth, np.concatenate(labels))
        self.baseline = accuracy(self.truth, np.concatenate(guesses))

    def counts(self, talks: Sequence[Talk]) -> Counts:
        """How often each dialogue uses each strategy. Those that no classifier has seen take the folds in turn."""
        folds = [self.folds.get(talk, place % FOLDS) for place, talk in enumerate(talks)]
        counts = np.zeros((len(talks), len(self.strategies)), dtype=np.int64)
        for fold in set(folds):
            messages = [(row, said.text) for row, talk in enumerate(talks) if folds[row] == fold for said in talk]
            rows, texts = zip(*messages, strict=True)
            np.add.at(counts, list(rows), self.classifiers[fold].label(texts))
        return counts


def annotated(talks: Sequence[Talk]) -> list[Talk]:
    return list(dict.fromkeys(talk for talk in talks if any(said.strategies for said in talk)))


def annotations(talks: Sequence[Talk], strategies: Sequence[str]) -> tuple[list[str], Labels]:
    messages = [said for talk in talks for said in talk if said.strategies]
    return [said.text for said in messages], np.array([[s in said.strategies for s in strategies] for said in messages])


def accuracy(truth: Labels, labels: Labels) -> Accuracy:
    from sklearn.metrics import f1_score

    f1 = [f1_score(right, given, zero_division=0) for right, given in zip(truth.T, labels.T, strict=True)]
    return Accuracy(np.array(f1), float((truth == labels).all(1).mean()))


# The corpus, and every comparison with it


class Comparison(NamedTuple):
    """A player beside the people. Its arrays hold the player's `played` dialogues first."""

    played: int
    gaps: dict[str, Gap]
    words: Counts
    anger: Curves
    strategies: Counts | None


def readable(talk: Talk) -> Talk | None:
    """A dialogue with each message as a player would read it. None unless both sides speak, and say enough."""
    talk = tuple(said._replace(text=as_typed(said.text)[:MAX_TALK_CHARACTERS]) for said in talk)
    enough = any(said.speaker for said in talk) and sum(len(words_of(said.text)) for said in talk) >= MIN_WORDS
    return talk if enough else None


def read_people(source: Path) -> list[Talk]:
    talks = list(filter(None, map(readable, read_talk(source.expanduser()))))
    if len(talks) < 2 * MIN_DIALOGUES:
        raise InputError(
            f"{source}: {len(talks)} dialogues have talk from both sides; give {2 * MIN_DIALOGUES} or more"
        )
    return talks


class People:
    def __init__(self, talks: Sequence[Talk], anger_model: str | None = None, seed: int = 0) -> None:
        if not all(map(find_spec, ["dtaidistance", "sklearn", "vaderSentiment"])):
            raise InputError('--humans needs the likeness extra: in a clone of Haggler, run pip install ".[likeness]"')
        most = MAX_PEOPLE_FOR_A_MODEL if anger_model else MAX_PEOPLE
        self.corpus, self.seed, self.anger = talks, seed, Anger(anger_model)
        self.talks = random.Random(seed).sample(talks, min(len(talks), most))

    @cached_property
    def labeller(self) -> Labeller | None:
        return Labeller(self.corpus) if len(annotated(self.corpus)) >= FOLDS else None

    def compare(self, dialogues: Sequence[Talk]) -> Comparison:
        """Takes readable dialogues: at most half as many as the people's, so that a floor leaves people over."""
        own = dialogues[: len(self.talks) // 2]
        talks, played = [*own, *self.talks], len(own)
        groups = Groups(played, len(self.talks), self.seed)

        words = np.array([category_counts(talk) for talk in talks])
        distances = mix_distances(words, played, self.seed)
        gaps = {"wording_gap": groups.of_pairs(distances**2), "wording_energy": groups.energy(distances)}

        lengths = common_lengths([len(talk) for talk in talks], played)
        openings = [_opening(talk, length) for talk, length in zip(talks, lengths, strict=True)]
        gaps["entrainment_gap"] = groups.of_means(np.array([entrainment(talk) for talk in openings]))

        anger = self.anger.curves(talks)
        alike = thinned(anger, played)
        gaps["anger_trajectory_gap"] = groups.of_pairs(warping_distances(alike))
        gaps["anger_magnitude_gap"] = groups.of_means(magnitudes(alike))

        strategies = None
        if (labeller := self.labeller) and labeller.accuracy.macro_f1 > labeller.baseline.macro_f1:
            strategies = labeller.counts(talks)
            distances = mix_distances(strategies, played, self.seed)
            gaps |= {"strategy_gap": groups.of_pairs(distances**2), "strategy_energy": groups.energy(distances)}
        return Comparison(played, gaps, words, anger, strategies)


def _opening(talk: Talk, length: int) -> Talk:
    """Replies must follow what they answer, so this cut keeps the start, and at least one reply."""
    return talk[: max(length, [said.speaker for said in talk].index(1) + 1)]
