"""Buyers who each draw their own traits from the market's `population`."""

import random
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from haggler.envs.engine.core import ROUNDING
from haggler.envs.market.keys import Population
from haggler.envs.market.moves import BuyerView, Move
from haggler.envs.market.scenario import BuyerType, bids_like

if TYPE_CHECKING:
    from haggler.envs.market.rules import Market


class Temper(NamedTuple):
    """A buyer at one message, with its luck already drawn. Prices are in steps; a field may hold many buyers'."""

    budget: Any
    opening: Any
    shade: Any
    reciprocity: Any
    limit: Any  # if the seller has not come down
    hesitates: Any
    leaves: Any

    def answer(self, offer: Any, first_offer: Any, last_bid: Any, list_price: Any, price_steps: Any) -> tuple[Any, Any]:
        """Whether it accepts an offer, and its bid if not, in cents. It takes numbers or arrays alike."""
        conceded = np.maximum(0, np.minimum(first_offer, list_price) - offer) * price_steps / list_price
        limit = np.minimum(self.budget, np.floor(self.limit + self.reciprocity * conceded + ROUNDING))
        step = self.opening + np.floor((limit - self.opening) * self.shade + ROUNDING)
        bid = np.maximum(last_bid, np.floor(list_price * step / price_steps))
        most = np.where(self.hesitates, bid, np.maximum(bid, np.floor(list_price * limit / price_steps)))
        return offer <= most, bid


@lru_cache(maxsize=4096)
def tempers(market: "Market", draw: BuyerType) -> list[Temper]:
    """One for each message that the buyer could hear."""
    rng, traits = random.Random(draw.luck), market.population or Population()
    if traits.logged:
        return _as_logged(market, draw, bids_like(traits.logged, draw.luck, market.price_steps))
    own_opening, pace, shade, leaving, hesitating, bluffing, reciprocity = (
        trait and trait[0] + (trait[1] - trait[0]) * rng.random()
        for name, trait in traits
        if name not in ("logged", "fitted_on")
    )
    opening = market.opening_step if own_opening is None else int(own_opening * draw.budget + ROUNDING)
    poorest, richest = min(band[0] for band in market.budget_steps), max(band[-1] for band in market.budget_steps)
    poverty = (richest - draw.budget) / max(1, richest - poorest)
    shade += bluffing * (poverty - shade)
    found, last = [], market.turns_per_buyer - 1
    for message in range(last + 1):
        progress = pace + (1 - pace) * (1 - reciprocity) * message / last if last else 1
        limit = opening + (draw.budget - opening) * progress
        luck = rng.random() < hesitating, rng.random() < leaving
        found.append(Temper(draw.budget, opening, shade, reciprocity, limit, *luck))
    return found


def _as_logged(market: "Market", draw: BuyerType, bids: list[int]) -> list[Temper]:
    """It accepts any ask within its budget, and leaves when its bids run out, as in a replay."""
    opening, found = min(bids[0], draw.budget), []
    for message in range(1, market.turns_per_buyer + 1):
        shade = min(1, (max(bids[: message + 1]) - opening) / max(1, draw.budget - opening))
        found.append(Temper(draw.budget, opening, shade, 0, draw.budget, False, message >= len(bids)))
    return found


def population_buyer(view: BuyerView) -> Move:
    market, offers = view.market, [move.price or 0 for move in view.heard]
    temper = tempers(market, view.draw)[max(1, min(len(offers), market.turns_per_buyer)) - 1]
    if not offers:
        return Move("offer", price=market.price_of(temper.opening, view.list_price))
    # No buyer pays this much, and a larger number might not fit in a float.
    offer, first_offer = (min(price, view.budget + view.list_price) for price in (offers[-1], offers[0]))
    accepts, bid = temper.answer(offer, first_offer, view.said[-1].price, view.list_price, market.price_steps)
    if accepts:
        return Move("accept")
    return Move("quit") if temper.leaves else Move("offer", price=int(bid))
