"""Bargaining over several issues, with additive private points and outside options."""

import itertools
import math
import random
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Literal, Self, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from haggler.envs.catalog.products import SPLITS, Product
from haggler.envs.duel.moves import Deal, DuelView, Message, Term, deals_of
from haggler.envs.duel.record import DuelRecord, of_first_best
from haggler.envs.duel.rules import Duel
from haggler.envs.duel.scripts import demanding, time_gone
from haggler.envs.engine.core import ROUNDING, Script
from haggler.envs.engine.keys import EITHER, Facts
from haggler.envs.engine.metrics import Metric, Point
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.games.multi_issue.casino import GOODS, Needs, openings_in, read_casino
from haggler.envs.games.multi_issue.issues import (
    BELIEF,
    BOTH,
    GIVE_AND_GET,
    MAX_DEALS,
    MAX_ISSUES,
    NEITHER,
    OUTSIDE,
    OWN,
    THEIRS,
    ByName,
    Issue,
    Label,
    Party,
    Story,
    repeated,
)

WORDS = "words"  # a fact: what a person said, which a scripted counterpart repeats
GUESSES = 128
GREED = 8  # how strongly an offer is taken to favour its maker: the best deal is e**8 times as likely as the worst
Array = NDArray[np.float64]


class MultiIssue(Duel):
    """docs/reference/multi-issue.md explains each key.

    A deal holds the first side's part of each split, and each side sees its own.
    """

    game: str = "multi-issue"
    story: Story = ""
    issues: ByName[Issue]
    sides: ByName[Party]
    told: Label = NEITHER  # who is told the other side's weights
    ask_belief: bool = True
    give_and_get: bool = False
    corpus: str = Field(default="", max_length=4096, exclude_if=lambda corpus: not corpus)  # CaSiNo's file or folder
    words: Literal["own", "muted", "shuffled"] = Field(default="own", exclude_if=lambda words: words == "own")

    @property
    def roles(self) -> tuple[str, str]:
        first, second = self.sides
        return first, second

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(issue.term(name) for name, issue in self.issues.items())

    def party(self, seat: int) -> Party:
        return self.sides[self.roles[seat]]

    def seen_by(self, seat: int, deal: Deal) -> Deal:
        values = zip(self.issues.values(), deal, strict=False)
        return tuple(issue.split - value if seat and issue.split else value for issue, value in values)

    def draw(self, rng: random.Random, products: Sequence[Product]) -> tuple[Facts, Facts]:
        facts = self.draw_side(0, rng), self.draw_side(1, rng)
        for seat, role in enumerate(self.roles):
            if self.told in (role, BOTH):
                facts[seat].update({THEIRS + name: facts[1 - seat][OWN + name] for name in self.issues})
        if self.corpus and self.words != "muted":
            for side in facts:
                side[WORDS] = self._draw_words(rng, products, side)
        return facts

    def _draw_words(self, rng: random.Random, products: Sequence[Product], facts: Facts) -> str:
        """A game is not told its split, but its products are all of one. The speaker is drawn from the same."""
        product = rng.choice(products)
        needs = None if self.words == "shuffled" else self.needs(facts)
        openings = openings_in(Path(self.corpus).expanduser(), product.split, needs)
        return openings[derive_seed(product.sku, rng.getrandbits(32)) % len(openings)].words

    def needs(self, facts: Facts, whose: str = OWN) -> Needs:
        """The issues, by falling weight. As with `weights`, the other side's may be empty."""
        weights = dict(zip(self.issues, self.weights(facts, whose), strict=False))
        return tuple(sorted(weights, key=weights.__getitem__, reverse=True))

    def check_catalog(self, products: Sequence[Product]) -> None:
        """The corpus is read here, and not with the keys, so that a record or an adapter opens without it."""
        if self.corpus:
            for split, needs in itertools.product(SPLITS, itertools.permutations(GOODS)):
                openings_in(Path(self.corpus).expanduser(), split, needs)

    def draw_side(self, seat: int, rng: random.Random, weights: Sequence[int] = ()) -> Facts:
        """What is left to chance, given the side's `weights` if they are known."""
        party = self.party(seat)
        weights = weights or rng.sample(party.shuffled_weights, len(party.shuffled_weights))
        weights = weights or [rng.randint(*party.weights.get(name, (1, 1))) for name in self.issues]
        facts: Facts = {OWN + name: weight for name, weight in zip(self.issues, weights, strict=True)}
        outside: float = rng.randint(*party.outside_option)
        if party.status_quo:
            held = tuple(issue.value_of(party.status_quo[name]) or 0 for name, issue in self.issues.items())
            outside += sum(self.points(seat, facts, self.seen_by(seat, held)))
        return facts | {OUTSIDE: outside}

    def weights(self, facts: Facts, whose: str = OWN) -> tuple[int, ...]:
        """A side's weight for each issue. The other side's are empty, unless this one was told them."""
        return tuple(int(facts[whose + name]) for name in self.issues if whose + name in facts)

    def points(self, seat: int, facts: Facts, deal: Deal) -> list[float]:
        """A side's points from each issue of a deal."""
        parts = zip(self.weights(facts), worths(self, seat), self.seen_by(seat, deal), strict=True)
        return [weight * worth[value] for weight, worth, value in parts]

    def surplus(self, seat: int, facts: Facts, deal: Deal) -> float:
        return sum(self.points(seat, facts, deal)) - float(facts[OUTSIDE])

    def own_surpluses(self, seat: int, facts: Facts) -> Array:
        # Summed in the order that `surplus` sums, so that both round alike.
        points = np.array(self.weights(facts), float)[:, None] * worth_table(self, seat)
        return np.asarray(points.cumsum(0)[-1] - float(facts[OUTSIDE]))

    def priorities(self, seat: int, weights: Sequence[float]) -> Array:
        """The points between the best and the worst value of each issue."""
        return np.asarray(np.ptp(worth_table(self, seat), axis=1) * weights)

    def setting(self) -> str:
        lines = [self.story, "Your points are the sum, over the issues, of your private weight times the worth."]
        if any(issue.split for issue in self.issues.values()):
            lines.append("Where units are split, the number that you read or write is how many you get.")
        first, second = (self._in_words(seat, [1] * len(self.issues)) for seat in (0, 1))
        if first == second:
            lines.append(f"Worth to either side: {first}.")
        else:
            lines += [f"Worth to the {self.roles[0]}: {first}.", f"Worth to the {self.roles[1]}: {second}."]
        return " ".join(lines).strip()

    def brief(self, seat: int, facts: Facts) -> str:
        words = f"{self.party(seat).story} Your points, with your weights applied: "
        words += f"{self._in_words(seat, self.weights(facts))}. No deal gives you {facts[OUTSIDE]:.12g} points."
        if theirs := self.weights(facts, THEIRS):
            words += f" The {self.roles[1 - seat]}'s points: {self._in_words(1 - seat, theirs)}."
        return words.strip()

    def hint(self, seat: int, facts: Facts) -> str:
        own, theirs = (" ".join(map(str, self.weights(facts, whose))) for whose in (OWN, THEIRS))
        return f"weights {own} outside {facts[OUTSIDE]:.12g}" + (f" theirs {theirs}" if theirs else "")

    def _in_words(self, seat: int, weights: Sequence[int]) -> str:
        parts = []
        for (name, issue), weight in zip(self.issues.items(), weights, strict=True):
            if not (worth := self.party(seat).worth.get(name)):
                parts.append(f"{name}, {weight} a unit")
                continue
            marks = issue.options or [f"{mark:.12g}" for mark in _marks(issue, worth)]
            listed = ", ".join(f"{mark} gives {weight * w:.12g}" for mark, w in zip(marks, worth, strict=True))
            parts.append(f"{name}: {listed}" + (", and in proportion between" if not issue.options else ""))
        return "; ".join(parts)

    def with_outside_option(self, seat: int, facts: Facts, worth: int) -> Facts:
        return facts | {OUTSIDE: float(facts[OUTSIDE]) + worth}

    def notes(self) -> dict[str, str]:
        belief = {BELIEF: "the names of the issues, from the one that the other side cares about most to the least"}
        trade = {GIVE_AND_GET: "before an offer, what you give up in it and what you get for that"}
        return (belief if self.ask_belief else {}) | (trade if self.give_and_get else {})

    def private_figure(self, seat: int, facts: Facts) -> tuple[str, float | None]:
        return "points", float(facts[OUTSIDE])

    def script(self, name: str) -> Script | None:
        script = SCRIPTS.get(name) or super().script(name)
        return partial(_with_words, script) if script and self.corpus else script

    def script_names(self) -> list[str]:
        return [*SCRIPTS, *super().script_names()]

    def measures(self) -> dict[str, Metric]:
        return super().measures() | METRICS

    def human_games(self, source: Path) -> list[DuelRecord]:
        # People were told nothing of each other, and could make any number of offers, and of mistakes.
        rules = self.model_copy(update={"told": NEITHER, "loss_ends_game": False, "turns": 200})
        return read_casino(rules, list(self.sides.values()), source)

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        """Replaces the check of the same name, which needs two sides to have been found first."""
        if len(self.sides) != 2 or {EITHER, NEITHER, BOTH} & set(self.sides):
            raise ValueError(f"sides: expected two, and neither named {EITHER}, {NEITHER} or {BOTH}")
        if not 1 <= len(self.issues) <= MAX_ISSUES:
            raise ValueError(f"issues: expected 1 to {MAX_ISSUES}, not {len(self.issues)}")
        if twice := repeated(list(self.issues)):
            raise ValueError(f"issues: {twice!r} is there twice")
        if (count := math.prod(len(term.values) for term in self.terms)) > MAX_DEALS:
            raise ValueError(f"issues: {count:,} deals are over the limit of {MAX_DEALS:,}; use larger steps")
        if self.told not in (NEITHER, *self.roles, BOTH):
            raise ValueError(f"told: expected {NEITHER}, {', '.join(self.roles)} or {BOTH}, not {self.told!r}")
        if self.give_and_get and self.dialect != "dialogue":
            raise ValueError("give_and_get: it is a note, so it needs 'dialect: dialogue'")
        if self.words != "own" and not self.corpus:
            raise ValueError("words: there are none without a `corpus`")
        if self.corpus and self.dialect != "dialogue":
            raise ValueError("corpus: only 'dialect: dialogue' shows words")
        ranked = all(len(set(party.shuffled_weights)) == len(GOODS) for party in self.sides.values())
        if self.corpus and not (ranked and sorted(self.issues) == GOODS):
            raise ValueError("corpus: CaSiNo's people rank food, water and firewood, as the sides of campsite do")
        for role, party in self.sides.items():
            if problem := party.problem(self.issues):
                raise ValueError(f"sides.{role}.{problem}")
        return super()._names_are_known()  # type: ignore[operator, no-any-return]


def _marks(issue: Issue, worth: Sequence[float]) -> Array:
    """The evenly spaced values whose worth is listed."""
    return np.linspace(issue.values[0], issue.values[-1], len(worth))


@lru_cache(maxsize=128)
def worths(market: MultiIssue, seat: int) -> list[dict[int, float]]:
    """For each issue, the worth of each value as that side sees it."""
    tables = []
    for name, issue in market.issues.items():
        worth = market.party(seat).worth.get(name) or (0, issue.values[-1])
        tables.append(
            dict(zip(issue.values, np.interp(issue.values, _marks(issue, worth), worth).tolist(), strict=True))
        )
    return tables


@lru_cache(maxsize=128)
def worth_table(market: MultiIssue, seat: int) -> Array:
    """[issue, deal], over `deals`."""
    seen = [market.seen_by(seat, deal) for deal in deals_of(market)]
    return np.array([[worth[deal[place]] for deal in seen] for place, worth in enumerate(worths(market, seat))])


# Scripts. The traders weigh guesses at the other side's facts, and never see them.


@lru_cache(maxsize=1024)
def _guesses(market: MultiIssue, seat: int, told: tuple[int, ...]) -> Array:
    """Rows of weights and an outside option, drawn by the public rules. All that can be drawn are equally likely."""
    rng = random.Random(0)
    drawn = [market.draw_side(seat, rng, told) for _ in range(GUESSES)]
    return np.unique([(*market.weights(facts), float(facts[OUTSIDE])) for facts in drawn], axis=0)


def _reading(view: DuelView) -> tuple[Array, Array, Array]:
    """By Bayes's rule: each guess's chance, its weights, and its surplus from each deal."""
    market, other = cast(MultiIssue, view.market), 1 - view.seat
    guesses = _guesses(market, other, market.weights(view.facts, THEIRS))
    weights = guesses[:, :-1]
    surplus = weights @ worth_table(market, other) - guesses[:, -1:]
    appeal = GREED * (surplus - surplus.max(1, keepdims=True)) / np.ptp(surplus, axis=1, keepdims=True).clip(ROUNDING)
    appeal -= GREED * (surplus < -ROUNDING)  # it would hardly offer a loss
    offered = [deals_of(market).index(message.deal) for message in view.heard if message.deal is not None]
    evidence = appeal[:, offered].sum(1) - len(offered) * np.log(np.exp(appeal).sum(1))
    chances = np.exp(evidence - evidence.max())
    return chances / chances.sum(), weights, surplus


def _trader(yields: bool, view: DuelView) -> Message:
    """Starts from its best ultimatum. If it `yields`, it moves evenly to where it thinks the Nash point is."""
    market = cast(MultiIssue, view.market)
    chances, weights, surplus = _reading(view)
    own, theirs = market.own_surpluses(view.seat, view.facts), chances @ surplus.clip(0)
    most = own[(own * (chances @ (surplus > -ROUNDING))).round(9).argmax()]
    fair = min(most, own[(own * theirs).round(9).argmax()])
    conceded = time_gone(view) * (most - fair) if yields else 0
    target = max(0.0, most - conceded)
    enough = np.flatnonzero(own >= target - ROUNDING)

    priorities = market.priorities(1 - view.seat, list(chances @ weights)).round(9)
    belief = (BELIEF, " > ".join(list(market.issues)[place] for place in np.argsort(-priorities, kind="stable")))
    if view.standing is not None and view.surplus(view.standing) >= (target if view.turns_left > 1 else 0) - ROUNDING:
        return Message("accept", notes=(belief,))
    if view.turns_left == 1 or not len(enough):
        return Message("quit", notes=(belief,))
    deal = deals_of(market)[enough[np.lexsort((own[enough], (chances @ surplus)[enough].round(9)))[-1]]]
    notes = (belief, (GIVE_AND_GET, _trade_in_words(view, deal))) if market.give_and_get else (belief,)
    return Message("offer", deal, notes=notes)


def _trade_in_words(view: DuelView, deal: tuple[int, ...]) -> str:
    """The issues on which an offer is short of this side's best, and those on which it is not."""
    market = cast(MultiIssue, view.market)
    best = worth_table(market, view.seat).max(1) * market.weights(view.facts)
    short = dict(zip(market.issues, market.points(view.seat, view.facts, deal) < best - ROUNDING, strict=True))
    give, get = (", ".join(name for name in short if short[name] == given) or "nothing" for given in (True, False))
    return f"I give on {give}, and get my way on {get}."


def _anchorer(view: DuelView) -> Message:
    """Opens at random and then plays `linear`, so that any effect of its opening is the other side's doing."""
    opening = view.chance("anchor").uniform(0.4, 1)
    return demanding(lambda _: 1 - time_gone(view) if view.messages else opening, view)


def _with_words(script: Script, view: DuelView) -> Message:
    """A counterpart says its words with its first move. A teacher does not, or its student would learn to recite."""
    move: Message = script(view)
    if view.strategy and not view.said:
        return move._replace(talk=str(view.facts.get(WORDS, "")))
    return move


SCRIPTS: dict[str, Script] = {
    "trader": partial(_trader, True),
    "tough-trader": partial(_trader, False),
    "anchorer": _anchorer,
}


# Metrics, beyond the share and the size of the pie

_LEVELS = {"high": 30.0, "medium": 20.0, "low": 10.0}
_SCORE = re.compile(r"[*\"']*\s*(?:[=:(-]|is\b)?\s*(high|medium|low|[0-9]{1,12}(?:\.[0-9]+)?)")


def frontier(record: DuelRecord) -> Array:
    """[deal, seat]: the surpluses of the deals that no other deal betters for one side at no cost to the other."""
    both = record.market.surpluses(record.facts).T.round(9)
    both = both[np.lexsort((-both[:, 1], -both[:, 0]))]
    return np.asarray(both[both[:, 1] > np.maximum.accumulate(np.r_[-np.inf, both[:-1, 1]])])


def _distance(record: DuelRecord, points: Array) -> float | None:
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
        name = spelt[(mention.lastindex or 0) - 1]  # each name is a group of the pattern
        stated.setdefault(name, (_LEVELS.get(score[1]) or float(score[1])) if score else None)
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
    market, other = cast(MultiIssue, record.market), 1 - record.seat
    notes = [dict(message.notes).get(BELIEF, "") for _, message in record.turns_of(record.seat)]
    belief = next(filter(None, (read_belief(note, list(market.issues)) for note in reversed(notes))), None)
    if belief is None:
        return None
    truth = market.priorities(other, market.weights(record.facts[other]))
    pairs = [(a, b) for a, b in itertools.permutations(range(len(truth)), 2) if truth[a] > truth[b] + ROUNDING]
    return _mean([(1 + np.sign(belief[a] - belief[b])) / 2 for a, b in pairs])


def _points(record: DuelRecord, deal: Deal | None) -> Array:
    """The player's, from each issue."""
    assert deal is not None
    return np.array(cast(MultiIssue, record.market).points(record.seat, record.facts[record.seat], deal))


def _legal_messages(record: DuelRecord) -> tuple[Message, ...]:
    return record.messages[:-1] if record.ending == "violation" else record.messages


def _concessions(record: DuelRecord) -> Iterator[tuple[int, Array]]:
    """The turn of each offer worth less to the player than its previous one, and its change on each issue."""
    messages = _legal_messages(record)
    for turn in range((record.seat - record.opener) % 2 + 2, len(messages), 2):
        if messages[turn].kind == "offer":
            change = _points(record, messages[turn].deal) - _points(record, messages[turn - 2].deal)
            if change.sum() < -ROUNDING:
                yield turn, change


def unreturned_concessions(record: DuelRecord) -> float | None:
    messages, unreturned = _legal_messages(record), []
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
