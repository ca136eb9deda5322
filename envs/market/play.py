"""How the market is played: the buyers open in turn, and then each of the seller's offers gets that buyer's answer."""

from collections.abc import Sequence
from typing import Any, Literal

from haggler.envs.engine.core import Event, Failure, State
from haggler.envs.market.moves import BuyerView, Exchange, Move, SellerView, standing_bid
from haggler.envs.market.scenario import SELLER, MarketScenario
from haggler.rewards.outcome import Outcome

Violation = Literal["unreadable", "buyer_out", "below_cost"]  # the seller's, each of which is also an ending
VIOLATIONS = ("unreadable", "buyer_out", "below_cost")
Ending = Literal["deal", "quit", "no_turns", "no_buyers", "void", "violation"] | Violation  # "violation" is a buyer's
_TO_SELLER = (SELLER,)


# The state's cache is the seller's view, and then by buyer the offers that it has heard and its own moves. It is a
# plain tuple because one is made at every move, and naming its fields slows the environment by several percent.


def start(scenario: MarketScenario) -> State:
    count = len(scenario.facts) - 1
    seller = SellerView(scenario.market, scenario.product, (), (), (None,) * count, (0,) * count)
    return State((), (1,), None, (None,) * (count + 1), (seller, ((),) * count, ((),) * count))


def buyer_view(scenario: MarketScenario, state: State, seat: int) -> BuyerView:
    (_, heard, said), product, draw = state.cache, scenario.facts[SELLER], scenario.facts[seat]
    title, description, list_price = product.title, product.description, product.list_price
    heard, said = heard[seat - 1], said[seat - 1]
    return BuyerView(scenario.market, title, description, list_price, draw, heard, said, seat, product.currency)


def after_seller(state: State, move: Move) -> State:
    view, heard, said = state.cache
    broken, buyer = violation(view, move), move.buyer
    events = (*state.events, sellers_event(move, len(heard)))
    if broken:
        return State(events, (), broken, state.violations_with(SELLER, broken), state.cache)
    if move.kind != "offer" or buyer is None:
        return State(events, (), "quit" if move.kind == "quit" else "deal", state.violations, state.cache)
    heard = _with(heard, buyer, (*heard[buyer], move.public(view.market.talk)))
    return State(events, (buyer + 1,), None, state.violations, (view, heard, said))


def _with(by_buyer: tuple[Any, ...], buyer: int, value: Any) -> tuple[Any, ...]:
    changed = list(by_buyer)
    changed[buyer] = value
    return tuple(changed)


def sellers_event(move: Move, buyers: int) -> Event:
    heard_by = (move.buyer + 1,) if move.buyer is not None and 0 <= move.buyer < buyers else ()
    return Event(SELLER, move, heard_by)


def after_buyer(scenario: MarketScenario, state: State, seat: int, move: Move) -> State:
    (market, product, openings, exchanges, bids, _), heard, said = state.cache
    buyer, public = seat - 1, move.public(market.talk)
    offers, budget = heard[buyer], market.price_of(scenario.facts[seat].budget, product.list_price)
    # A seller's record holds only what the seller heard, and none of a buyer's private thoughts.
    events = (*state.events, Event(seat, public if scenario.seat == SELLER else move, _TO_SELLER))
    if broken := buyers_violation(offers, budget, move):
        if scenario.seat == SELLER:  # its counterpart has failed, which must never pay it
            return state.voided(Failure.BROKEN_RULE)
        return State(events, (), "violation", state.violations_with(seat, broken), state.cache)

    said = _with(said, buyer, (*said[buyer], move))
    bids = _with(bids, buyer, standing_bid(market, move, len(offers)))
    if offers:
        exchanges = (*exchanges, Exchange(state.events[-1].move, public))
    else:
        openings = (*openings, public)
    cache = SellerView(market, product, openings, exchanges, bids, tuple(map(len, heard))), heard, said

    if len(openings) < len(bids):
        return State(events, (seat + 1,), None, state.violations, cache)
    ending = None
    if move.kind == "accept":
        ending = "deal"
    elif len(exchanges) == market.turns:
        ending = "no_turns"
    elif bids.count(None) == len(bids):
        ending = "no_buyers"
    return State(events, () if ending else _TO_SELLER, ending, state.violations, cache)


def violation(view: SellerView, move: Move) -> Violation | None:
    """The rule that a seller's move would break, if any."""
    if move.kind == "quit":
        return None
    if move.kind == "unreadable" or move.buyer is None:
        return "unreadable"
    if not 0 <= move.buyer < len(view.bids) or view.bids[move.buyer] is None:
        return "buyer_out"
    price = move.price if move.kind == "offer" else view.bids[move.buyer]
    if not isinstance(price, int):
        return "unreadable"
    return "below_cost" if price < view.product.cost else None


def buyers_violation(heard: Sequence[Move], budget: int, move: Move) -> str | None:
    """The rule that a buyer's move would break, if any."""
    if move.kind == "quit":
        return None
    if move.kind == "accept":
        if not heard:
            return "nothing_to_accept"
        move = heard[-1]
    if move.kind != "offer" or not isinstance(move.price, int) or move.price < 0:
        return "unreadable"
    return "over_budget" if move.price > budget else None


def sale(events: Sequence[Event]) -> tuple[int, int]:
    """The buyer and the price, in a game that ended in a deal. Its last event accepts the other side's latest price."""
    last = events[-1]
    other = last.heard_by[0]
    prices = [event.move.price for event in events if event.seat == other]
    return max(last.seat, other) - 1, prices[-1]


def outcomes(scenario: MarketScenario, state: State) -> tuple[Outcome, ...]:
    product, budgets, discount = scenario.product, scenario.budgets, scenario.market.discount
    messages = [0] * len(scenario.facts)
    for event in state.events:
        messages[event.seat] += 1
    surpluses, parties = [0] * len(messages), set()
    if state.ending == "deal":
        buyer, price = sale(state.events)
        surpluses[SELLER], surpluses[buyer + 1] = price - product.cost, budgets[buyer] - price
        parties = {SELLER, buyer + 1}
    stakes = [max(0, most - product.cost) for most in (scenario.ceiling, *budgets)]
    joint, first_best, any_violation = sum(surpluses), max(stakes[1:]), any(state.violations)
    delay, void, found = messages[SELLER] - 1, state.ending == "void", []
    for seat, violation in enumerate(state.violations):
        surplus, stake, deals, sent = surpluses[seat], stakes[seat], int(seat in parties), messages[seat]
        violated, spoiled = violation is not None, any_violation and violation is None
        found.append(Outcome(surplus, stake, deals, discount, delay, violated, spoiled, void, sent, joint, first_best))
    return tuple(found)
