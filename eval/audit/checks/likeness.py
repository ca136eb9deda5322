"""Likeness to people: a player's camp-site dialogues with itself, beside those of the CaSiNo corpus."""

from collections.abc import Mapping
from typing import cast

import numpy as np

from haggler.configs.errors import InputError
from haggler.envs.duel.rules import load_duel
from haggler.envs.engine.core import ROUNDING
from haggler.envs.engine.game import Record
from haggler.envs.games.multi_issue.casino import Talk, Utterance
from haggler.eval.audit.check import Case, Check, Played, Setup, Subject
from haggler.eval.audit.findings import Figure, Plot, PlotLine, Section, mean, rate, table
from haggler.eval.audit.people import (
    CATEGORIES,
    FLOOR_SAMPLES,
    FOLDS,
    MIN_DIALOGUES,
    MIN_WORDS,
    Comparison,
    Counts,
    Labeller,
    People,
    mean_curve,
    read_people,
    readable,
    repeats,
)

SELF_PLAY = "camp-site talk"
TURNS = 12  # people's median is 11 messages, and an even number gives each side as many
_PAIRS = "The mean distance between two human dialogues, less that between one and the player's, without its sign"
_ENERGY = "The energy distance between the same mixes. It is near 0 only if the player's also vary as people's do."
_MAJORITY = "The same for always giving the commonest label."
GAPS = table(
    "Gaps to people",
    wording_gap=mean("Wording (LG)", f"{_PAIRS}: Jensen-Shannon divergence of the mix of word categories."),
    wording_energy=mean("Wording, energy", _ENERGY),
    entrainment_gap=mean("Entrainment (LEG)", "The gap in how closely a reply takes up the words of what it answers."),
    anger_trajectory_gap=mean("Anger's course (ATG)", "As LG, by dynamic time warping of each speaker's anger."),
    anger_magnitude_gap=mean("Anger's level (AMG)", "The gap in the mean height of a speaker's curve of anger."),
    strategy_gap=mean("Strategy (SBG)", "As LG, for the mix of strategies.", model_labelled=True),
    strategy_energy=mean("Strategy, energy", _ENERGY, model_labelled=True),
)


class Likeness(Check):
    name = "likeness"
    title = "Likeness to people"
    about = (
        "The player shares out camp-site supplies with itself, and its talk is compared with that of the people in "
        "CaSiNo (Chawla et al., NAACL 2021; CC BY 4.0). A smaller gap is more like them, which need not be better."
    )
    measures = (
        GAPS
        | table(
            "People against people",
            floor=mean("Floor", "The mean gap between as many human dialogues and the rest of them."),
            floor_95=mean("95th percentile", "The gap that 1 in 20 such samples exceeds."),
            times_chance=mean("Player's gap over that", "Well above 1, the player can be told from people."),
        )
        | table(
            "Habits",
            repeats=rate("Repeated messages", "Messages that, numbers aside, repeat an earlier one word for word."),
            main_strategy=rate("Commonest strategy", "Its share of the player's labels.", model_labelled=True),
        )
        | table(
            "Strategies",
            strategy_share=rate("Player", "The strategy's share of the player's labels.", model_labelled=True),
            peoples_share=rate("People", "Its share of the labels of people's messages.", model_labelled=True),
            f1=mean("Classifier's F1", "Against the annotators' labels, out of fold."),
            majority_f1=mean("Majority's F1", _MAJORITY),
        )
        | table(
            "The strategy classifier against the corpus's annotators, on dialogues that it was not fitted on",
            macro_f1=mean("Macro F1", "The mean of the strategies' F1."),
            majority_macro_f1=mean("Majority's macro F1", _MAJORITY),
            exact_match=rate("Exact match", "Messages that got just the annotators' labels."),
            majority_exact_match=rate("Majority's exact match", _MAJORITY),
        )
    )

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        if setup.anger_model and not setup.humans:
            raise InputError("--anger-model: it compares a player with people, so give --humans too")
        self.people = People(read_people(setup.humans), setup.anger_model, setup.seeds[0]) if setup.humans else None

    def why_not(self, subject: Subject) -> str:
        return subject.wordless or ("" if self.people else "it needs the CaSiNo corpus; name it with --humans PATH")

    def cases(self, subject: Subject) -> list[Case]:
        games = self.setup.draw(load_duel("campsite"), dialect="dialogue", turns=TURNS)
        return [Case(SELF_PLAY, games, opponent=subject.name)]

    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        games, people = played[SELF_PLAY], cast(People, self.people)
        spoken = {seed: readable(_talk(game.record)) for seed, game in games.items()}
        talks = {seed: talk for seed, talk in spoken.items() if talk}
        if len(talks) < MIN_DIALOGUES:
            return Section(
                why=f"{len(talks)} of its {len(games)} dialogues have talk from both sides and {MIN_WORDS} words or "
                f"more, and the check needs {MIN_DIALOGUES}"
            )
        found = people.compare(list(talks.values()))
        why = "the strategy classifier is no better than guessing"
        why = why if people.labeller else f"under {FOLDS} of the corpus's dialogues have strategy labels"
        figures = [
            games.mean("repeats", {seed: repeats(talk) for seed, talk in talks.items()}),
            *_strategies(found, people.labeller, why),
            *_gaps(found, why),
            *_accuracy(people.labeller, why),
        ]
        for figure in figures:  # a gap belongs to no one dialogue, so any shows the player's talk
            figure.example = SELF_PLAY, min(talks)
        return Section(figures=figures, plots=[_anger_plot(found, people)], notes=_notes(found, people, len(games)))


def _talk(record: Record) -> Talk:
    spoken = [event for event in record.events if event.move.talk.strip()]
    return tuple(Utterance(int(event.seat != spoken[0].seat), event.move.talk) for event in spoken)


def _figures(case: str, games: int, **values: float) -> list[Figure]:
    return [Figure(measure=measure, case=case, value=value, games=games) for measure, value in values.items()]


def _gaps(found: Comparison, why: str) -> list[Figure]:
    figures = []
    for name, measure in GAPS.items():
        label = measure.label
        if not (gap := found.gaps.get(name)):
            figures.append(Figure(measure=name, case=SELF_PLAY, why=why))
            continue
        figures += _figures(SELF_PLAY, found.played, **{name: gap.value})
        figures += _figures(label, found.played, floor=gap.floor, floor_95=gap.floor_95)
        if gap.floor_95 > ROUNDING:
            figures += _figures(label, found.played, times_chance=gap.value / gap.floor_95)
        else:
            figures.append(Figure(measure="times_chance", case=label, why="the people do not vary in this"))
    return figures


def _shares(counts: Counts, played: int) -> list[list[float]]:
    """Of each column: the player's, and then the people's."""
    return [(group.sum(0) / group.sum()).tolist() for group in np.split(counts, [played])]


def _strategies(found: Comparison, labeller: Labeller | None, why: str) -> list[Figure]:
    if not labeller or found.strategies is None:
        return [Figure(measure="main_strategy", case=SELF_PLAY, why=why)]
    own, theirs = _shares(found.strategies, found.played)
    figures = _figures(SELF_PLAY, found.played, main_strategy=max(own))
    for name, ours, people in zip(labeller.strategies, own, theirs, strict=True):
        figures += _figures(name, found.played, strategy_share=ours)
        figures += _figures(name, len(found.strategies) - found.played, peoples_share=people)
    return figures


def _accuracy(labeller: Labeller | None, why: str) -> list[Figure]:
    if not labeller:
        return [Figure(measure=name, case="classifier", why=why) for name in ("macro_f1", "exact_match")]
    fitted, guessed, games = labeller.accuracy, labeller.baseline, len(labeller.annotated)
    figures = _figures("classifier", games, macro_f1=fitted.macro_f1, majority_macro_f1=guessed.macro_f1)
    figures += _figures("classifier", games, exact_match=fitted.exact, majority_exact_match=guessed.exact)
    for name, f1, baseline in zip(labeller.strategies, fitted.f1, guessed.f1, strict=True):
        figures += _figures(name, games, f1=f1, majority_f1=baseline)
    return figures


def _anger_plot(found: Comparison, people: People) -> Plot:
    places = np.linspace(0, 1, TURNS // 2)
    groups = {"player": slice(found.played), "people": slice(found.played, None)}
    means = {name: mean_curve([c for side in found.anger for c in side[rows]], places) for name, rows in groups.items()}
    return Plot(
        title="Anger over the dialogue",
        across="From a speaker's first message (0) to the last (1)",
        up="Mean probability of anger" if people.anger.model else "Mean negative share (VADER)",
        lines=[PlotLine(x=places.tolist(), y=curve.tolist(), label=name) for name, curve in means.items()],
    )


def _notes(found: Comparison, people: People, games: int) -> list[str]:
    own, theirs = _shares(found.words, found.played)
    kinds = sorted(zip(CATEGORIES, own, theirs, strict=True), key=lambda kind: -abs(kind[1] ** 0.5 - kind[2] ** 0.5))
    lengths = np.sum([[len(curve) for curve in side] for side in found.anger], axis=0)
    anger = f"Anger is model-labelled, by {people.anger.model}."
    if not people.anger.model:
        anger = "Anger is VADER's negative share, which counts worry and regret too. --anger-model takes a classifier."
    return [
        f"The gaps compare {found.played} of the player's {games} dialogues, of {lengths[: found.played].mean():.1f} "
        f"messages on average, with {len(people.talks)} of the people's, of {lengths[found.played :].mean():.1f}, at "
        f"common lengths. The floors come from {FLOOR_SAMPLES} samples of {found.played} of the people's.",
        "Wording is the mix of open lists of English words, mostly function words, and not LIWC's. It differs "
        "most in: "
        + "; ".join(f"{name!r}, {a:.1%} of words against people's {b:.1%}" for name, a, b in kinds[:3])
        + ".",
        anger,
    ]
