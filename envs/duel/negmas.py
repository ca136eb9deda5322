"""NegMAS's negotiators, as scripts of a two-sided game: `negmas:NAME`.

NegMAS is under the AGPL, so it is an optional extra. Only this module imports it, and only when a negotiator is named.
"""

import inspect
import math
import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from haggler.configs.errors import InputError, suggest
from haggler.envs.duel.moves import DuelView, Message, deals_of
from haggler.envs.engine.core import ROUNDING, Script
from haggler.envs.engine.seeds import derive_seed

PREFIX = "negmas:"
MAX_DEALS = 20_000
MAX_WAITING = 512  # games whose negotiators are kept between moves
# These need parts, or a controller, that a name cannot give.
_NOT_WHOLE = ("Meta", "Controlled", "UtilBased", "LimitedOutcomes", "SAO")

_lock = threading.Lock()  # NegMAS draws from the process's own random numbers
_waiting: dict[tuple[Any, ...], "_Negotiation"] = {}


def negmas_script(name: str) -> Script:
    """Without NegMAS only a move fails, so that records and adapters which name a negotiator still open."""
    if find_spec("negmas"):
        _negotiator_class(name)
    return partial(_move, name)


def _move(name: str, view: DuelView) -> Message:
    if view.market.own_surpluses(view.seat, view.facts).max() <= ROUNDING:
        return Message("quit")  # it has nothing to gain, which NegMAS's utilities cannot express
    game = name, view.market, view.seat, view.luck, tuple(view.facts.items())
    offers = tuple(message.deal for message in view.messages)
    with _lock:
        # A script has no memory, so a game that was not kept is played again from its start, to the same effect.
        negotiation = _waiting.pop((game, offers[:-1]), None) or _Negotiation(name, view)
        move = negotiation.answer(view)
        if move.kind == "offer":
            _waiting[game, (*offers, move.deal)] = negotiation
        if len(_waiting) > MAX_WAITING:
            del _waiting[next(iter(_waiting))]
    return move


class _Negotiation:
    """One game in NegMAS's own alternating-offers mechanism, in which a stand-in repeats the other side's offers."""

    def __init__(self, name: str, view: DuelView) -> None:
        negotiator_class = _negotiator_class(name)
        from negmas.sao import SAOMechanism, SAONegotiator

        with _seeded(view.luck):
            utility = utility_function(view)
            self.mechanism = SAOMechanism(
                outcome_space=utility.outcome_space, n_steps=view.market.turns, one_offer_per_step=True
            )
            self.negotiator, self.stand_in = negotiator_class(), SAONegotiator()
            opens = len(view.messages) % 2 == 0
            for side in (self.negotiator, self.stand_in) if opens else (self.stand_in, self.negotiator):
                self.mechanism.add(side, ufun=utility if side is self.negotiator else None)

    def answer(self, view: DuelView) -> Message:
        from negmas.sao import ResponseType, SAOResponse

        state = self.mechanism.state
        for turn in range(state.step, len(view.messages) + 1):
            given = {}
            if (len(view.messages) - turn) % 2:
                given[self.stand_in.id] = SAOResponse(ResponseType.REJECT_OFFER, view.messages[turn].deal)
            with _seeded(derive_seed(view.luck, turn)):
                state = self.mechanism.step(given)
        if state.agreement is not None:
            return Message("accept") if state.agreement == view.standing else Message("quit")
        if state.broken or state.current_proposer != self.negotiator.id:
            return Message("quit")
        return Message("offer", tuple(map(int, state.current_offer)))


def utility_function(view: DuelView) -> Any:
    """That side's surplus, scaled to run from 0 to 1, as NegMAS expects. No deal is its reserved value."""
    from negmas.outcomes import make_issue, make_os
    from negmas.preferences import MappingUtilityFunction

    market, deals = view.market, deals_of(view.market)
    if not len(deals) == math.prod(len(term.values) for term in market.terms) <= MAX_DEALS:
        raise InputError(f"{market.name}: NegMAS needs every mix of terms to be a deal, and at most {MAX_DEALS:,}")
    surpluses = market.own_surpluses(view.seat, view.facts)
    worst = min(0.0, surpluses.min())
    span = surpluses.max() - worst
    space = make_os([make_issue(list(term.values), term.name) for term in market.terms])
    utilities = dict(zip(deals, ((surpluses - worst) / span).tolist(), strict=True))
    return MappingUtilityFunction(utilities, outcome_space=space, reserved_value=float(-worst / span))


@cache
def _negotiator_class(name: str) -> Any:
    """Those written in Python. NegMAS's others start a Java process."""
    if not find_spec("negmas"):
        raise InputError(f'{name} needs NegMAS, which is AGPL: in a clone of Haggler, run pip install ".[negmas]"')
    from negmas.genius import gboa_negotiators
    from negmas.sao import negotiators

    classes = {
        PREFIX + title: getattr(module, title)
        for module in (negotiators, gboa_negotiators)
        for title in module.__all__
        if inspect.isclass(getattr(module, title)) and not any(word in title for word in _NOT_WHOLE)
    }
    if name not in classes:
        known = ", ".join(sorted(title.removeprefix(PREFIX) for title in classes))
        raise InputError(f"{name}: no such negotiator{suggest(name, classes) or '.'} NegMAS has {known}")
    return classes[name]


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Makes NegMAS's luck the game's own, and leaves the process's random numbers as they were."""
    states = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed % 2**32)
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])
