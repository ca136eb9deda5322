"""Labels messages with strategies, by a classifier fitted on the spot to the corpus's own annotations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from haggler.envs.games.multi_issue.casino import Talk
from haggler.eval.audit.likeness.gaps import Counts, Numbers

Labels = NDArray[np.bool_]  # a row for each message, and a column for each strategy
FOLDS = 5
# Chosen by cross-validation on CaSiNo's training split. At this margin it gives as many labels as the annotators did.
PENALTY_C, MARGIN = 3.0, 0.4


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
