"""Parties trade binding commitments, two at a time, and are paid by the goals that these meet.

The game is that of Benac et al. (arXiv 2603.14066).
"""

import math
import random
import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Annotated, Literal, NamedTuple, Self, cast

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from haggler.configs.errors import suggest
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Scenario, Script
from haggler.envs.engine.keys import Facts, Real, Weight, Whole
from haggler.envs.engine.metrics import Metric
from haggler.envs.games.commitments.goals import (
    ESTIMATES,
    Array,
    Goal,
    Goals,
    Payoffs,
    Proposal,
    draw_goals,
    draw_poison_pill,
    exact_values,
    goals_in,
    is_solvable,
    proposals,
    subsets,
)
from haggler.envs.games.multi_issue.issues import ByName, Story, as_words, repeated
from haggler.envs.multiparty.record import Action, Agreement, PartyRecord, PartyView, Round
from haggler.envs.multiparty.rules import Multiparty

Estimate = Callable[[Goals, Array], Array]  # each player's value of each state
PASS, YES, NO = "pass", "yes", "no"
MAX_PLAYERS, MAX_ACTIONS, MAX_GOALS, MAX_MOVES = 26, 12, 100, 20_000
_PROPOSAL = re.compile(r"(?:give (.+?))?(?:(?:^| )get (.+))?")
_NAME = re.compile(r"(?!(give|get)$)\w[\w-]{0,39}", re.IGNORECASE)
Word = Annotated[str, BeforeValidator(as_words)]
Words = Annotated[
    tuple[Word, ...], BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
]


class WrittenGoal(BaseModel):
    """A goal in a user's market file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    needs: ByName[Words]  # actions, by party
    values: ByName[Annotated[Real, Field(ge=-(10**12), le=10**12)]]  # by party; 0 for one left out
    all_or_nothing: bool = False


class Position(NamedTuple):
    state: Array
    turn: int  # how many proposals have been settled
    pending: Proposal | None  # one that waits for its partner's answer


class Commitments(Multiparty):
    """Everyone knows everything, and hears every move. docs/reference/commitments.md explains each key."""

    HAS_DIALOGUE = True
    MAY_LOSE = True

    game: str = "commitments"
    counterpart: tuple[tuple[str, Weight], ...] = Field(default=(("myopic", 1.0),), min_length=1)
    teacher: str = "myopic"
    talk: bool = True
    passes: Whole = Field(default=3, ge=1, le=15)
    max_changes: Whole = Field(default=2, ge=1, le=MAX_ACTIONS)
    # A game that the user wrote.
    story: Story = ""
    parties: ByName[Words] | None = None
    goals: ByName[WrittenGoal] | None = None
    order: Annotated[tuple[Word, ...], Field(max_length=MAX_PLAYERS)] = ()
    # Or else, the generator's.
    players: Whole = Field(default=4, ge=2, le=MAX_PLAYERS)
    actions: Whole = Field(default=2, ge=1, le=MAX_ACTIONS)
    goal_count: Whole = Field(default=6, ge=1, le=MAX_GOALS)
    payoffs: Payoffs = "balanced"
    preferences: Literal["adversarial", "cooperative"] = "adversarial"
    all_or_nothing: Annotated[Real, Field(ge=0, le=1)] = 0.3
    dimensions: Whole = Field(default=5, ge=1, le=1000)
    zipf: Annotated[Real, Field(gt=1, le=100)] = 1.6
    poison_pill: bool = False

    @property
    def action_names(self) -> dict[str, tuple[str, ...]]:
        """By party, in the order of the seats."""
        numbers = tuple(str(action + 1) for action in range(self.actions))
        return self.parties or {chr(ord("A") + player): numbers for player in range(self.players)}

    @property
    def seats(self) -> tuple[str, ...]:
        return tuple(self.action_names)

    @property
    def width(self) -> int:
        """The most actions that any party has."""
        return max(map(len, self.action_names.values()))

    @property
    def proposers(self) -> tuple[int, ...]:
        """For each turn. A drawn game's seats are alike, so their own order is as good as a shuffled one."""
        return tuple(map(self.seats.index, self.order or self.seats)) * self.passes

    def draw(self, rng: random.Random, products: Sequence[Product]) -> list[Facts]:
        goals = self._written_goals() or self._drawn_goals(rng)
        return [{"goals": Goals(goals, self.width).to_text()} for _ in self.seats]

    def goals_of(self, facts: Facts) -> Goals:
        return goals_in(str(facts["goals"]))

    def position(self, rounds: Sequence[Round]) -> Position:
        state, turn, pending = np.zeros(len(self.seats) * self.width), 0, None
        for seat, move in (pair for past in rounds for pair in past.moves.items()):
            proposal = pending or self.proposal(seat, move.kind)
            if proposal and not pending and proposal.partner != seat:
                pending = proposal
                continue
            if proposal and (not pending or move.kind == YES):
                state[list(proposal.commitments)] = 1
            pending = None
            turn += 1
        return Position(state, turn, pending)

    def proposal(self, seat: int, move: str) -> Proposal | None:
        """What a move proposes; None if that seat cannot propose it."""
        return _proposals(self, seat).get(move)

    def in_words(self, seat: int, commitments: Sequence[int]) -> str:
        """The move that proposes these."""
        named = [divmod(commitment, self.width) for commitment in commitments]
        partner = next((player for player, _ in named if player != seat), None)
        own, theirs = (
            [self.action_names[self.seats[player]][action] for player, action in named if player == whose]
            for whose in (seat, partner)
        )
        return _worded(own, "" if partner is None else self.seats[partner], theirs)

    def to_move(self, rounds: Sequence[Round]) -> Sequence[int]:
        _, turn, pending = self.position(rounds)
        return [pending.partner] if pending else self.proposers[turn : turn + 1]

    def moves(self) -> Sequence[str]:
        return _moves(self)

    def move_named(self, seat: int, words: str) -> str | None:
        """Actions may come in any order, and may be written as the goals write them, with their party."""
        parts = _parts(words)
        return _spellings(self, seat).get(parts) or _by_parts(self).get(parts)

    def examples(self) -> Sequence[str]:
        """Those that serve every seat. Each has a proposal of its own in its brief."""
        return PASS, YES, NO, "..."

    def is_legal(self, view: PartyView, move: str) -> bool:
        """To repeat a commitment does no harm, and is allowed."""
        return move in (YES, NO) if self.position(view.rounds).pending else move in _proposals(self, view.seat)

    def deals(self, facts: Sequence[Facts], rounds: Sequence[Round]) -> list[Agreement]:
        state = self.position(rounds).state
        return [Agreement(dict(enumerate(self.goals_of(facts[0]).payoffs(state).tolist())))] if state.any() else []

    def stake(self, seat: int, facts: Sequence[Facts]) -> float:
        """All that a seat could gain or else lose, whichever is more, so that a reward lies between -1 and 1."""
        values = self.goals_of(facts[0]).values[:, seat]
        return float(max(values.clip(min=0).sum(), -values.clip(max=0).sum()))

    def first_best(self, facts: Sequence[Facts]) -> float:
        """A bound: every goal that pays on the whole is met, and no other is touched."""
        return float(self.goals_of(facts[0]).values.sum(1).clip(min=0).sum())

    def setting(self) -> str:
        actions = "; ".join(f"{party}: {', '.join(names) or 'none'}" for party, names in self.action_names.items())
        return (
            f"{self.story} Parties commit to actions, and no commitment can be undone. The actions are {actions}. At "
            "the end each goal pays each party its value, times the fraction of its needs that are met. A goal marked "
            f"`all` pays only if all are. They propose in the order {', '.join(self.order or self.seats)}, "
            f'{self.passes} times over. "give ACTIONS get PARTY ACTIONS" proposes up to {self.max_changes} commitments '
            'of your own and as many of one partner, who answers "yes" or "no". Either half may be left out, and '
            '"give" alone binds at once. You may also "pass". Any other move scores -1.'
        ).strip()

    def brief(self, seat: int, facts: Facts) -> str:
        lines = [f"Goals, with their values to {' '.join(self.seats)}:"]
        for number, goal in enumerate(self.goals_of(facts).goals):
            name = f"{list(self.goals)[number]}, " if self.goals else ""
            values = " ".join(f"{value:.12g}" for value in goal.values)
            lines.append(f"{name}{'all ' if goal.all_or_nothing else ''}{self.listed(goal.needs)}: {values}")
        return "\n".join([*lines, f'A proposal of yours might be "{list(_proposals(self, seat))[-1]}".'])

    def describe(self, view: PartyView, move: Action) -> str:
        if move.kind in (PASS, YES, NO):
            return {PASS: "passes", YES: "agrees", NO: "declines"}[move.kind]
        if not (proposal := self.proposal(view.seat, move.kind)):
            return super().describe(view, move)
        commitments = self.listed(proposal.commitments)
        if proposal.partner == view.seat:
            return f"commits to {commitments}"
        return f"proposes to {self.seats[proposal.partner]} that they commit to {commitments}"

    def describe_deals(self, record: PartyRecord) -> str:
        rounds = record.rounds[:-1] if record.ending == "violation" else record.rounds
        return f"Commitments made: {self.listed(np.flatnonzero(self.position(rounds).state).tolist())}."

    def hidden(self, scenario: Scenario) -> tuple[str, ...]:
        goals = self.brief(0, scenario.facts[0]).rpartition("\n")[0]  # without its example of a proposal
        return (f"Nothing is hidden. {goals}",) * len(self.seats)

    def question(self, view: PartyView) -> str:
        state, turn, pending = self.position(view.rounds)
        made = self.listed(np.flatnonzero(state).tolist()) or "none"
        return f"Made: {made}. T{len(self.proposers) - turn}. {'Yes or no?' if pending else 'Propose.'}"

    def listed(self, commitments: Sequence[int]) -> str:
        named = ((self.seats[commitment // self.width], commitment % self.width) for commitment in commitments)
        dot = "." if self.parties else ""
        return " ".join(f"{party}{dot}{self.action_names[party][action]}" for party, action in named)

    @property
    def is_small(self) -> bool:
        """Whether it can be solved exactly."""
        return is_solvable(len(self.seats), self.width, len(self.proposers), self.max_changes)

    def scripts(self) -> dict[str, Script]:
        scripts: dict[str, Script] = {name: partial(_follow, estimate) for name, estimate in ESTIMATES.items()}
        return scripts | {"random": _random} | ({"optimal": partial(_follow, None)} if self.is_small else {})

    def metrics(self) -> dict[str, Metric]:
        common = super().metrics()
        metrics = common | {
            "reward": common["reward"]._replace(about="Payoff, as a share of all that the seat could gain or lose."),
            "deal_rate": common["deal_rate"]._replace(about="Games with at least one commitment."),
            "violation_rate": common["violation_rate"]._replace(
                about="Games with an unreadable move, or one out of place. A loss is no violation."
            ),
            "efficiency": common["efficiency"]._replace(
                about="All payoffs, over those of the goals that pay on the whole."
            ),
            "payoff": Metric("Payoff", "The gain over no negotiation.", lambda record: record.outcome.surplus),
        }
        distance = Metric(
            "Distance from exact", "All parties' gaps from their payoffs under perfect play.", distance_from_exact
        )
        return metrics | ({"distance": distance} if self.is_small else {})

    def _written_goals(self) -> list[Goal]:
        def number(party: str, action: str) -> int:
            return self.seats.index(party) * self.width + self.action_names[party].index(action)

        return [
            Goal(
                tuple(sorted({number(party, action) for party, actions in goal.needs.items() for action in actions})),
                tuple(goal.values.get(party, 0) for party in self.seats),
                goal.all_or_nothing,
            )
            for goal in (self.goals or {}).values()
        ]

    def _drawn_goals(self, rng: random.Random) -> list[Goal]:
        pill = draw_poison_pill(rng, self.players, self.actions) if self.poison_pill else []
        size = self.players * self.actions
        free = sorted(set(range(size)).difference(*(goal.needs for goal in pill)))
        drawn = draw_goals(
            rng,
            self.players,
            free,
            self.goal_count,
            largest=int(0.6 * size),
            dimensions=self.dimensions,
            cooperative=self.preferences == "cooperative",
            payoffs=self.payoffs,
            all_or_nothing=self.all_or_nothing,
            zipf=self.zipf,
        )
        return rng.sample(drawn + pill, len(drawn + pill))

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        """Replaces the check of the same name, which lists the moves, and so needs these to have passed."""
        if (self.parties is None) != (self.goals is None):
            raise ValueError("give both parties and goals, or neither for a drawn game")
        if self.parties is not None and not (2 <= len(self.parties) <= MAX_PLAYERS and 0 < self.width <= MAX_ACTIONS):
            raise ValueError(f"parties: expected 2 to {MAX_PLAYERS}, each with at most {MAX_ACTIONS} actions")
        for names in (self.seats, *self.action_names.values()):
            if wrong := repeated(names) or next((name for name in names if not _NAME.fullmatch(name)), None):
                raise ValueError(f"parties: {wrong!r}: a name is one word, other than give and get, and is there once")
        if self.goals is not None and not 1 <= len(self.goals) <= MAX_GOALS:
            raise ValueError(f"goals: expected 1 to {MAX_GOALS}")
        _check_known("order", self.order, self.seats)
        for name, goal in (self.goals or {}).items():
            _check_known(f"goals.{name}", [*goal.needs, *goal.values], self.seats)
            for party, actions in goal.needs.items():
                _check_known(f"goals.{name}.needs.{party}", actions, self.action_names[party])
            if not any(goal.needs.values()):
                raise ValueError(f"goals.{name}.needs: expected at least one action")
        if self.poison_pill and (self.parties or self.actions < 2):
            raise ValueError("poison_pill: it needs a drawn game with 2 actions or more")
        counts = {
            names: sum(math.comb(len(names), n) for n in range(self.max_changes + 1))
            for names in self.action_names.values()
        }
        if sum(counts.values()) * len(self.seats) * max(counts.values()) > MAX_MOVES:
            raise ValueError(
                f"there are over {MAX_MOVES:,} proposals; lower max_changes, or give parties the same names of actions"
            )
        return super()._names_are_known()  # type: ignore[operator, no-any-return]


def _check_known(key: str, names: Sequence[str], known: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in known]:
        raise ValueError(f"{key}: {unknown[0]!r} is not one of {', '.join(known)}{suggest(unknown[0], known)}")


def _worded(own: Sequence[str], partner: str, theirs: Sequence[str]) -> str:
    words = []
    if own:
        words += ["give", *own]
    if theirs:
        words += ["get", partner, *theirs]
    return " ".join(words) or PASS


def _parts(move: str) -> object:
    match = _PROPOSAL.fullmatch(move.casefold().replace(",", "")) if 0 < len(move) < 2000 else None
    return tuple(tuple(sorted((part or "").split())) for part in match.groups()) if match else move


@lru_cache(maxsize=256)
def _proposals(market: Commitments, seat: int) -> dict[str, Proposal]:
    def choices(player: int) -> list[tuple[int, ...]]:
        first = player * market.width
        return subsets(range(first, first + len(market.action_names[market.seats[player]])), market.max_changes)

    others = [(other, theirs) for other in range(len(market.seats)) if other != seat for theirs in choices(other)[1:]]
    found = (Proposal(partner, own + theirs) for own in choices(seat) for partner, theirs in [(seat, ()), *others])
    return {market.in_words(seat, proposal.commitments): proposal for proposal in found}


@lru_cache(maxsize=16)
def _moves(market: Commitments) -> tuple[str, ...]:
    return *dict.fromkeys(move for seat in range(len(market.seats)) for move in _proposals(market, seat)), YES, NO


@lru_cache(maxsize=16)
def _by_parts(market: Commitments) -> dict[object, str]:
    return {_parts(move): move for move in _moves(market)}


@lru_cache(maxsize=64)
def _spellings(market: Commitments, seat: int) -> dict[object, str]:
    """A seat's own proposals, with either half in either notation."""
    found: dict[object, str] = {}
    for move, (_, commitments) in _proposals(market, seat).items():
        own, theirs = ([c for c in commitments if (c // market.width == seat) == mine] for mine in (True, False))
        gives = (market.in_words(seat, own), f"give {market.listed(own)}") if own else ("",)
        gets = (market.in_words(seat, theirs), f"get {market.listed(theirs)}") if theirs else ("",)
        found |= {_parts(f"{give} {get}".strip()): move for give in gives for get in gets if give or get}
    return found


def distance_from_exact(record: PartyRecord) -> float | None:
    market = cast(Commitments, record.market)
    if record.ending != "finished":
        return None
    start = market.position([]).state
    exact = exact_values(market.goals_of(record.facts[0]), market.proposers, market.max_changes, 0, start)
    return float(np.abs(exact - [outcome.surplus for outcome in record.outcomes]).sum())


def _follow(estimate: Estimate | None, view: PartyView) -> Action:
    """Plays by an estimate, or with None by the exact values. It expects its partner to judge as it does."""
    market = cast(Commitments, view.market)
    goals = market.goals_of(view.facts)
    state, turn, pending = market.position(view.rounds)

    def values(states: Array) -> Array:
        if estimate is None:
            return exact_values(goals, market.proposers, market.max_changes, turn + 1, states)
        return goals.payoffs(states) if turn + 1 == len(market.proposers) else estimate(goals, states)

    refused = values(state)
    if pending:
        agreed = np.maximum(state, np.isin(range(len(state)), pending.commitments))
        return Action(YES if values(agreed)[view.seat] >= refused[view.seat] - goals.tolerance else NO)
    options, rows = proposals(view.seat, goals.players, goals.actions, market.max_changes)
    # A state has places for as many actions as any party has, and the others' spare places cannot be proposed.
    spare = [action >= len(names) for names in market.action_names.values() for action in range(market.width)]
    new = np.flatnonzero(rows @ (state + spare) == 0)
    after, partners = values(state + rows[new]), [options[option].partner for option in new]
    accepted = after[range(len(new)), partners] >= refused[partners] - goals.tolerance
    own = np.where(accepted, after[:, view.seat], -np.inf)
    best = np.argmax(own >= own.max() - goals.tolerance)  # the first of equals
    return Action(market.in_words(view.seat, options[new[best]].commitments))


def _random(view: PartyView) -> Action:
    market = cast(Commitments, view.market)
    if market.position(view.rounds).pending:
        moves = [YES, NO]
    else:
        moves = [move for move in market.moves() if market.proposal(view.seat, move)]
    return Action(view.chance(len(view.rounds)).choice(moves))
