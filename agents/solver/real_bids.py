"""The solver's move against any counterpart. It knows only reference buyers, and real bids fall anywhere."""

from functools import lru_cache
from itertools import permutations, product

from haggler.agents.solver.induction import solve
from haggler.envs.market.buyers.scripted import limit_and_bid
from haggler.envs.market.keys import Budgets
from haggler.envs.market.moves import Exchange, Move, SellerView
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import BuyerType


def solver_move(view: SellerView, reads_bids: bool) -> Move:
    """Exact where reference buyers could have brought the game here, and otherwise from the nearest such game."""
    if _as_assumed(view):
        return solve(view.market, view.product, reads_bids).best_move(view)[0]
    bids, list_price = view.standing_bids, view.product.list_price
    seats = sorted(bids, key=lambda buyer: -bids[buyer])[: view.market.buyers]
    if not seats:
        return Move("quit")
    if bids[seats[0]] >= list_price:
        return Move("accept", seats[0])
    smaller = _among(view, seats)
    move = solve(smaller.market, view.product, reads_bids).best_move(smaller)[0]
    best, step = bids[seats[0]], view.market.price_of(1, list_price)
    if move.price is not None and move.price > best:
        buyer = seats[move.buyer or 0]
        asked = [earlier.price or 0 for earlier, _ in view.exchanges if earlier.buyer == buyer]
        price = min([move.price, *(price for price in asked if price >= view.product.cost)])
        last_chance = min(view.turns_left, view.market.turns_per_buyer - view.messages[buyer]) == 1
        # A reference buyer would take such an offer in the end. A real one may not, and its bid would be lost.
        refused_before = last_chance and buyer == seats[0] and price in asked and _stood_still(view, buyer)
        worth_taking = best > view.product.cost and (price - best <= step or refused_before)
        return Move("accept", seats[0]) if worth_taking or price <= best else Move("offer", buyer, price)
    # The solver learns nothing from an opening bid, so it would take a high one that shows a budget higher still.
    if not view.messages[seats[0]] and min(view.turns_left, view.market.turns_per_buyer) > 1:
        return Move("offer", seats[0], list_price)
    return Move("accept", seats[0])


def _stood_still(view: SellerView, buyer: int) -> bool:
    bids = [view.openings[buyer], *(answer for move, answer in view.exchanges if move.buyer == buyer and answer)]
    return len(bids) > 1 and (bids[-1].price or 0) <= (bids[-2].price or 0)


@lru_cache(maxsize=256)
def market_of(market: Market, buyers: int, turns: int) -> Market:
    """The market with another number of buyers. Bands are dealt one each, so they merge into one range."""
    ends = [end for band in market.budgets.ranges for end in band]
    budgets = Budgets(uniform=(min(ends), max(ends)))
    turns = min(turns, buyers * market.turns_per_buyer)
    return market.model_copy(update={"buyers": buyers, "turns": turns, "budgets": budgets})


def _among(view: SellerView, seats: list[int]) -> SellerView:
    """The same game with only these buyers in it, and as many turns left."""
    exchanges = tuple(
        Exchange(move._replace(buyer=seats.index(move.buyer)), answer)
        for move, answer in view.exchanges
        if move.buyer is not None and move.buyer in seats
    )
    return SellerView(
        market_of(view.market, len(seats), len(exchanges) + view.turns_left),
        view.product,
        tuple(view.openings[seat] for seat in seats),
        exchanges,
        tuple(view.bids[seat] for seat in seats),
        tuple(view.messages[seat] for seat in seats),
    )


def _as_assumed(view: SellerView) -> bool:
    market, list_price = view.market, view.product.list_price
    if len(view.bids) != market.buyers:
        return False
    bands = []
    for buyer, opening in enumerate(view.openings):
        history = tuple((move.price, answer and answer.price) for move, answer in view.exchanges if move.buyer == buyer)
        gone_early = view.bids[buyer] is None and len(history) < market.turns_per_buyer
        if gone_early or opening.price != market.price_of(market.opening_step, list_price):
            return False
        bands.append(_possible_bands(market, list_price, history))
    if not market.budgets.bands:
        return all(bands)
    return any(all(map(frozenset.__contains__, bands, dealt)) for dealt in permutations(range(market.buyers)))


@lru_cache(maxsize=4096)
def _possible_bands(market: Market, list_price: int, history: tuple[tuple[int, int | None], ...]) -> frozenset[int]:
    """The budget bands in which some reference buyer would have refused each of these offers with that bid."""

    def fits(draw: BuyerType) -> bool:
        for message, (asked, answered) in enumerate(history):
            limit, bid = limit_and_bid(draw, opening, message)
            if market.price_of(bid, list_price) != answered or asked <= market.price_of(limit, list_price):
                return False
        return True

    opening = market.opening_step
    return frozenset(
        band
        for band, budgets in enumerate(market.budget_steps)
        if any(fits(BuyerType(*draw)) for draw in product(budgets, market.paces, market.shades))
    )
