"""The market as arrays. Each buyer is a channel, whose moves are an offer at each price level, accept, and quit."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from haggler.agents.qnet.encoding import Array, Encoder, Positions, Sizes, ramps
from haggler.envs.market.moves import Move, SellerView
from haggler.rewards.surplus import NO_DEAL, VIOLATION, deal_rewards

# What the seller knows of one buyer, with the game's own facts repeated. Prices are in cents.
_GAME = ("list_price", "cost", "turns_left", "patience", "kept")  # `kept` is what delay has left of a reward
_STATE = ("present", "still_in", "heard", "may_hear")
_PRICES = ("opening", "bid", "bid_before", "first_ask", "ask", "ask_before")
CHANNEL = np.dtype([(name, np.float64) for name in (*_GAME, *_STATE, *_PRICES)])
COARSE = 5  # how many numbers describe a move for the value after a refusal
COST_STEPS = 20  # there is a reserve for each twentieth of the list price that the cost may be
# The value of a price below the reserve. It is less than quitting, so that whoever learns from the values keeps it too.
BELOW_RESERVE = -0.1


def channels_of(views: Sequence[SellerView]) -> Array:
    """[game, buyer] of `CHANNEL`."""
    channels = np.zeros((len(views), max(len(view.bids) for view in views)), CHANNEL)
    for row, view in zip(channels, views, strict=True):
        market, product = view.market, view.product
        kept = market.discount ** len(view.exchanges)
        game = product.list_price, product.cost, view.turns_left, market.discount, kept
        row[list(_GAME)] = game
        for buyer, opening in enumerate(view.openings):
            theirs = [(move, answer) for move, answer in view.exchanges if move.buyer == buyer]
            answers = [opening, *(answer for _, answer in theirs if answer)]
            bids = [answer.price for answer in answers if answer.price is not None] or [0]
            asks = [min(move.price or 0, product.list_price) for move, _ in theirs] or [0]
            heard, standing = view.messages[buyer], view.bids[buyer]
            state = 1, standing is not None, heard, market.turns_per_buyer - heard
            bid = bids[-1] if standing is None else standing
            prices = bids[0], bid, _last_but_one(bids), asks[0], asks[-1], _last_but_one(asks)
            row[buyer] = (*game, *state, *prices)
    return channels


def _last_but_one(prices: list[int]) -> int:
    return prices[-2] if len(prices) > 1 else 0


class MarketEncoder(Encoder):
    def __init__(self, levels: int, reserves: Sequence[Sequence[int]] = ()) -> None:
        """Offers are at `levels` equal steps up to the list price. `reserves` are levels, by buyers and cost."""
        self.levels, self.reserves = levels, np.array(reserves)
        features = _features(np.ones((1, 1), CHANNEL)).shape[-1]
        self.sizes = Sizes(features, COARSE + levels, COARSE, scaled=False)

    def encode(self, views: Sequence[SellerView]) -> Positions:
        return self.positions(channels_of(views), self.levels)

    def move(self, view: SellerView, channel: int, column: int) -> Move:
        if column <= self.levels:
            return Move("offer", channel, view.product.list_price * (self.levels - column) // self.levels)
        return Move("accept", channel) if column == self.levels + 1 else Move("quit")

    def encode_replies(self, views: Sequence[SellerView]) -> Positions:
        return self.positions(channels_of(views), 100)

    def by_reply(self, view: SellerView, values: Array) -> Array:
        theirs = values[: view.market.buyers]
        return np.concatenate([theirs[:, :-2].ravel(), theirs[:, -2], [NO_DEAL]])

    def never_played(self, view: SellerView) -> Array:
        offers = ~np.isin(np.arange(100, -1, -1), 100 * np.arange(self.levels + 1) // self.levels)
        return self.by_reply(view, np.tile([*offers, False, False], (view.market.buyers, 1)))

    def positions(self, channels: Array, steps: int) -> Positions:
        """With offers at `steps` equal steps, from the list price down to 0."""
        game, still_in = channels[:, :1, None], channels["still_in"] > 0
        offers = np.broadcast_to(offer_prices(game["list_price"], steps), (*channels.shape, steps + 1))
        prices = np.concatenate([offers, channels["bid"][..., None], offers[..., :1]], -1)
        legal = (prices >= game["cost"]) & still_in[..., None]
        gains = np.where(legal, deal_rewards(prices, game["list_price"], game["cost"]) * game["kept"], VIOLATION)
        if self.reserves.size:
            gains[legal & (prices < self._reserve(channels)[:, None, None])] = BELOW_RESERVE
        gains[..., -1] = np.where(still_in, NO_DEAL, VIOLATION)
        certain = np.broadcast_to(np.arange(steps + 3) > steps, gains.shape)
        someone_left = (channels["may_hear"] > 1) | (still_in.sum(1, keepdims=True) > 1)
        goes_on = (channels["turns_left"] > 1) & someone_left
        basis, present = _basis(self.levels, steps), channels["present"] > 0
        return Positions(_features(channels), present, basis, gains.astype(np.float32), certain, goes_on)

    def _reserve(self, channels: Array) -> Array:
        """Of each game, in cents."""
        list_price, cost = channels["list_price"][:, 0], channels["cost"][:, 0]
        buyers = channels["present"].sum(1).astype(int).clip(max=len(self.reserves))
        cost_step = np.rint(cost * COST_STEPS / list_price).astype(int).clip(max=COST_STEPS)
        return np.asarray(np.floor(list_price * self.reserves[buyers - 1, cost_step] / self.levels))


def offer_prices(list_price: Array, steps: int) -> Array:
    return np.asarray(np.floor(list_price * np.arange(steps, -1, -1) / steps))


def _features(channels: Array) -> Array:
    def share(name: str) -> Array:
        # To a hundredth, as `compact` shows it. The odd cents would only tell the products apart.
        return np.asarray((channels[name] / channels["list_price"]).round(2))

    bid, bid_before = share("bid"), share("bid_before")
    chances = np.minimum(channels["may_hear"], channels["turns_left"])
    return np.concatenate(
        [
            ramps(bid, 0.1, 1.1, 20),
            ramps(bid_before, 0, 1, 20),
            ramps(share("opening"), 0, 1, 10),
            ramps(bid - bid_before, 0, 0.4, 8),
            ramps(share("cost"), 0, 1, 10),
            ramps(share("ask"), 0.2, 1, 8),
            ramps(share("ask_before"), 0.2, 1, 4),
            ramps(share("first_ask"), 0.2, 1, 4),
            ramps(channels["turns_left"], 1, 11, 10),
            ramps(np.log(channels["turns_left"].clip(min=1)), 2, 5, 1),
            ramps(channels["heard"], 0, 4, 4),
            ramps(chances * channels["still_in"], 0, 4, 4),
            ramps(channels["may_hear"], 0, 12, 1),
            ramps(channels["may_hear"], 0, 1, 1),
            ramps(1 - channels["patience"], 0, 0.5, 2),
            ramps(1 - channels["kept"], 0, 1, 1),
        ],
        -1,
    )


@cache
def _basis(levels: int, steps: int) -> Array:
    """An offer between levels counts as the higher, which a buyer whose limits lie on levels takes as often."""
    level = np.array([*(math.ceil(step * levels / steps) for step in range(steps, -1, -1)), 0, 0])
    coarse = ramps(levels - level, 0, levels, COARSE - 1) / 4
    fine = ramps(levels - level, 0, levels, levels)
    return np.concatenate([np.ones((steps + 3, 1), np.float32), coarse, fine], 1)[None]
