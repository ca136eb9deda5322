"""A duel as pure rules, with no text, model or clock."""

import random
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from haggler.envs.catalog.products import Product
from haggler.envs.duel.rules import EITHER, ROUNDING, Deal, Duel, DuelView, Facts, Message, patience
from haggler.envs.market.scenario import derive_seed
from haggler.rewards.surplus import NO_DEAL, VIOLATION, share_reward

Fault = Literal["unreadable", "out_of_bounds", "nothing_to_accept", "loss"]
DuelEnding = Literal["deal", "quit", "no_turns", "violation", "void"]


class Side(Protocol):
    def act(self, views: Sequence[DuelView]) -> Sequence[Message | None]:
        """One message for each view, in order. None reports a failure such as an outage, and voids that game."""


class DuelScenario(NamedTuple):
    market: Duel
    seed: int
    facts: tuple[Facts, Facts]
    seat: int  # the learner's
    opener: int
    strategy: str  # the counterpart's, if it is scripted

    def view(self, messages: Sequence[Message]) -> DuelView:
        """What the side to move knows after these messages."""
        seat = self.seat_at(len(messages))
        known = tuple(
            message if self.seat_at(turn) == seat else message.public(self.market.talk)
            for turn, message in enumerate(messages)
        )
        strategy = "" if seat == self.seat else self.strategy
        return DuelView(self.market, seat, dict(self.facts[seat]), known, derive_seed(self.seed, seat), strategy)

    def seat_at(self, turn: int) -> int:
        return (self.opener + turn) % 2


def draw_duel(market: Duel, products: Sequence[Product], seed: int) -> DuelScenario:
    """A seed gives the same facts whatever the role, the opener and the counterpart."""
    rng = random.Random(seed)
    seat, opener = (int(rng.random() * 2) for _ in range(2))
    names, weights = zip(*market.counterpart, strict=True)
    strategy = rng.choices(names, weights)[0]
    seat = seat if market.role == EITHER else market.roles.index(market.role)
    opener = opener if market.opener == EITHER else market.roles.index(market.opener)
    return DuelScenario(market, seed, market.draw(rng, products), seat, opener, strategy)


def fault(view: DuelView, message: Message) -> Fault | None:
    """The rule that a message would break, if any."""
    if message.kind in ("quit", "unreadable"):
        return None if message.kind == "quit" else "unreadable"
    deal, terms = view.standing if message.kind == "accept" else message.deal, view.market.terms
    if deal is None:
        return "nothing_to_accept" if message.kind == "accept" else "unreadable"
    if len(deal) != len(terms) or any(value not in term.values for value, term in zip(deal, terms, strict=True)):
        return "out_of_bounds"
    return "loss" if view.surplus(deal) < -ROUNDING else None


class DuelGame:
    def __init__(self, scenario: DuelScenario) -> None:
        self.scenario = scenario
        self.messages: tuple[Message, ...] = ()
        self.faults: list[Fault | None] = [None, None]  # each seat's first
        self.ending: DuelEnding | None = None
        self.deal: Deal | None = None

    @property
    def learner_to_move(self) -> bool:
        return self.scenario.seat_at(len(self.messages)) == self.scenario.seat

    def view(self) -> DuelView:
        return self.scenario.view(self.messages)

    def play(self, message: Message | None) -> None:
        if self.ending:
            raise RuntimeError("the game is over")
        if message is None:
            self.ending = "void"
            return
        view, market = self.view(), self.scenario.market
        broken = fault(view, message)
        self.messages += (message,)
        self.faults[view.seat] = self.faults[view.seat] or broken
        if message.kind == "accept" and broken in (None, "loss"):
            self.ending, self.deal = "deal", view.standing
        elif broken and (broken != "loss" or market.loss_ends_game):
            self.ending = "violation"
        elif message.kind == "quit":
            self.ending = "quit"
        elif len(self.messages) == market.turns:
            self.ending = "no_turns"

    def reward(self, seat: int) -> float | None:
        """None while the game runs, and for a void one. The other side's fault never pays: it is worth no deal."""
        if self.ending in (None, "void"):
            return None
        if self.faults[seat]:
            return VIOLATION
        if self.deal is None or self.faults[1 - seat]:
            return NO_DEAL
        market, facts = self.scenario.market, self.scenario.facts
        surplus, delay = market.surplus(seat, facts[seat], self.deal), len(self.messages) - 2
        return share_reward(surplus, market.first_best(facts), patience(facts[seat]), delay)


def let_counterpart_answer(games: Sequence[DuelGame], counterpart: Side) -> None:
    _ask(counterpart, [game for game in games if not game.ending and not game.learner_to_move])


def play_duels(games: Sequence[DuelGame], learner: Side, counterpart: Side) -> None:
    """Plays games to their ends, side by side, so that each side answers them in batches."""
    let_counterpart_answer(games, counterpart)
    while games := [game for game in games if not game.ending]:
        _ask(learner, games)
        let_counterpart_answer(games, counterpart)


def _ask(side: Side, games: Sequence[DuelGame]) -> None:
    if games:
        for game, message in zip(games, side.act([game.view() for game in games]), strict=True):
            game.play(message)
