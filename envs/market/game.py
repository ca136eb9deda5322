"""The market game: pure rules, with no text, model or clock."""

from collections.abc import Sequence
from typing import Literal

from haggler.envs.catalog.products import Product
from haggler.envs.market.moves import BuyerView, Exchange, Move, Player, SellerView
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import Scenario
from haggler.rewards.surplus import NO_DEAL, VIOLATION, deal_reward

Violation = Literal["unreadable", "buyer_out", "below_cost"]
Ending = Literal["deal", "quit", "no_turns", "no_buyers", "void"] | Violation
VIOLATIONS = ("unreadable", "buyer_out", "below_cost")
ENDINGS = ("deal", "quit", "no_turns", "no_buyers", "void", *VIOLATIONS)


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


def views_before(
    market: Market, product: Product, openings: tuple[Move, ...], exchanges: tuple[Exchange, ...]
) -> list[SellerView]:
    """What the seller saw before each of its messages."""
    bids = [_standing_bid(market, opening, 0) for opening in openings]
    messages = [0] * len(bids)
    views = []
    for turn, (move, answer) in enumerate(exchanges):
        views.append(SellerView(market, product, openings, exchanges[:turn], tuple(bids), tuple(messages)))
        if answer and move.buyer is not None:
            messages[move.buyer] += 1
            bids[move.buyer] = _standing_bid(market, answer, messages[move.buyer])
    return views


def _standing_bid(market: Market, answer: Move, messages: int) -> int | None:
    return answer.price if answer.kind == "offer" and messages < market.turns_per_buyer else None


class MarketGame:
    """One seller, one item, several buyers on sealed channels.

    Until `ending` is set, the move belongs to the buyer `waiting_on`, or to the seller when that is None.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.waiting_on: int | None = 0
        self.ending: Ending | None = None
        self.price: int | None = None
        self.sold_to: int | None = None
        self.openings: tuple[Move, ...] = ()
        self.exchanges: tuple[Exchange, ...] = ()
        self._view: SellerView | None = None  # kept until the next move
        self._budgets = scenario.budgets
        self._bids: list[int | None] = [None] * len(scenario.buyers)
        self._heard: list[tuple[Move, ...]] = [()] * len(scenario.buyers)
        self._said: list[tuple[Move, ...]] = [()] * len(scenario.buyers)

    @property
    def reward(self) -> float | None:
        """The seller's reward; None while the game runs, and for a void one."""
        if self.ending in (None, "void"):
            return None
        if self.price is None:
            return VIOLATION if self.ending in VIOLATIONS else NO_DEAL
        market, product = self.scenario.market, self.scenario.product
        return deal_reward(self.price, product.list_price, product.cost, market.discount, len(self.exchanges) - 1)

    def seller_view(self) -> SellerView:
        if self._view is None:
            market, product, _, _ = self.scenario
            messages = tuple(map(len, self._heard))
            self._view = SellerView(market, product, self.openings, self.exchanges, tuple(self._bids), messages)
        return self._view

    def buyer_view(self) -> BuyerView:
        buyer = self.waiting_on
        if buyer is None:
            raise RuntimeError("no buyer is to move")
        market, product, draws, _ = self.scenario
        heard, said = self._heard[buyer], self._said[buyer]
        return BuyerView(market, product.title, product.description, product.list_price, draws[buyer], heard, said)

    def play(self, move: Move | None) -> None:
        """Applies a move for the seat whose turn it is."""
        if self.ending:
            raise RuntimeError("the game is over")
        buyer, self.waiting_on = self.waiting_on, None
        if move is None or (buyer is not None and not self._buyer_may(buyer, move)):
            self.ending = "void"
        elif buyer is None:
            self._seller_plays(move)
        else:
            self._buyer_plays(buyer, move)
        self._view = None

    def _seller_plays(self, move: Move) -> None:
        self.ending = violation(self.seller_view(), move)
        self.exchanges += (Exchange(move, None),)
        if self.ending:
            return
        if move.kind == "quit" or move.buyer is None:
            self.ending = "quit"
        elif move.kind == "accept":
            self.ending, self.sold_to, self.price = "deal", move.buyer, self._bids[move.buyer]
        else:
            self._heard[move.buyer] += (move.public(self.scenario.market.talk),)
            self.waiting_on = move.buyer

    def _buyer_may(self, buyer: int, move: Move) -> bool:
        """A buyer that breaks the protocol or its own budget has failed, and a failure must never pay the seller."""
        if move.kind == "accept" and self._heard[buyer]:
            move = self._heard[buyer][-1]
        if move.kind == "offer":
            return isinstance(move.price, int) and 0 <= move.price <= self._budgets[buyer]
        return move.kind == "quit"

    def _buyer_plays(self, buyer: int, move: Move) -> None:
        market, heard = self.scenario.market, self._heard[buyer]
        self._said[buyer] += (move,)
        self._bids[buyer] = _standing_bid(market, move, len(heard))
        if heard:
            self.exchanges = (*self.exchanges[:-1], Exchange(self.exchanges[-1].move, move.public(market.talk)))
        else:
            self.openings += (move.public(market.talk),)

        if len(self.openings) < market.buyers:
            self.waiting_on = buyer + 1
        elif move.kind == "accept":
            self.ending, self.sold_to, self.price = "deal", buyer, heard[-1].price
        elif len(self.exchanges) == market.turns:
            self.ending = "no_turns"
        elif self._bids.count(None) == market.buyers:
            self.ending = "no_buyers"


def let_buyers_answer(games: Sequence[MarketGame], counterpart: Player[BuyerView]) -> None:
    """Plays buyers' moves, a batch at a time, until every game is over or back with its seller."""
    while games := [game for game in games if game.waiting_on is not None]:
        for game, move in zip(games, counterpart.act([game.buyer_view() for game in games]), strict=True):
            game.play(move)


def play_out(games: Sequence[MarketGame], seller: Player[SellerView], counterpart: Player[BuyerView]) -> None:
    """Plays games to their ends, side by side, so that each seat answers them in batches."""
    let_buyers_answer(games, counterpart)
    while games := [game for game in games if not game.ending]:
        for game, move in zip(games, seller.act([game.seller_view() for game in games]), strict=True):
            game.play(move)
        let_buyers_answer(games, counterpart)
