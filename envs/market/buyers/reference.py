"""The reference buyers. They ignore words, so the market can be solved exactly and no prompt can trick them."""

from functools import lru_cache

from haggler.envs.market.moves import BuyerView, Move
from haggler.envs.market.scenario import BuyerType

_ACCEPT = Move("accept")


def limit_and_bid(draw: BuyerType, opening: int, message: int) -> tuple[int, int]:
    """The most a buyer pays on the seller's `message`-th message to it, and its bid otherwise, in price steps."""
    pace = draw.pace[min(message, len(draw.pace) - 1)]
    concession = (draw.budget - opening) * pace // 100
    return opening + concession, opening + concession * draw.shade // 100


def reference_buyer(view: BuyerView) -> Move:
    market, heard, list_price = view.market, view.heard, view.list_price
    bid = market.opening_step
    if heard:
        limit, bid = limit_and_bid(view.draw, bid, len(heard) - 1)
        offer = heard[-1].price
        if offer is not None and offer <= market.price_of(limit, list_price):
            return _ACCEPT
    return _bid(market.price_of(bid, list_price))


@lru_cache(maxsize=1024)  # finding a move is quicker than making one
def _bid(price: int) -> Move:
    return Move("offer", None, price)
