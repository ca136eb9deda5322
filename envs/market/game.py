"""The market as a game: pure rules, with no text, model or clock."""

from typing import Any, cast

from haggler.configs import user_code
from haggler.envs.engine.core import Event, Failure, Game
from haggler.envs.market.moves import BuyerView, Exchange, Move, SellerView, standing_bid
from haggler.envs.market.record import Episode
from haggler.envs.market.scenario import SELLER, Scenario
from haggler.envs.market.violations import VIOLATIONS, Ending, violation
from haggler.rewards.outcome import Outcome
from haggler.rewards.surplus import reward_for


class MarketGame(Game):
    """One seller, one item, several buyers on sealed channels.

    Until `ending` is set, the move belongs to the buyer `waiting_on`, or to the seller when that is None.
    """

    scenario: Scenario
    ending: Ending | None
    learner = SELLER

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.waiting_on: int | None = 0
        self.ending = None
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
        return reward_for(self.outcome(SELLER)) if self.ending else None

    @property
    def events(self) -> tuple[Event, ...]:
        answers = [iter(said) for said in self._said]
        events = [Event(buyer + 1, next(answers[buyer]), (SELLER,)) for buyer in range(len(self.openings))]
        for move, answer in self.exchanges:
            addressed = move.buyer is not None and 0 <= move.buyer < len(answers)
            events.append(Event(SELLER, move, (move.buyer + 1,) if move.buyer is not None and addressed else ()))
            if answer and move.buyer is not None:
                events.append(Event(move.buyer + 1, next(answers[move.buyer]), (SELLER,)))
        return tuple(events)

    def to_move(self) -> tuple[int, ...]:
        if self.ending:
            return ()
        return (SELLER,) if self.waiting_on is None else (self.waiting_on + 1,)

    def view(self, seat: int) -> Any:
        market, product, draws, _ = self.scenario
        if seat != SELLER:
            heard, said = self._heard[seat - 1], self._said[seat - 1]
            return BuyerView(
                market, product.title, product.description, product.list_price, draws[seat - 1], heard, said
            )
        if self._view is None:
            messages = tuple(map(len, self._heard))
            self._view = SellerView(market, product, self.openings, self.exchanges, tuple(self._bids), messages)
        return self._view

    def outcome(self, seat: int) -> Outcome:
        market, product, _, _ = self.scenario
        price, cost, broken = self.price or 0, product.cost, self.ending in VIOLATIONS
        if seat == SELLER:
            dealt, surplus, stake = self.sold_to is not None, price - cost, product.list_price - cost
        else:
            budget = self._budgets[seat - 1]
            dealt, surplus, stake = self.sold_to == seat - 1, budget - price, max(0, budget - cost)
        return Outcome(
            surplus=surplus if dealt else 0,
            stake=stake,
            deals=int(dealt),
            patience=market.discount,
            delay=len(self.exchanges) - 1,
            violated=broken and seat == SELLER,
            spoiled=broken and seat != SELLER,
            void=self.ending == "void",
            messages=len(self.exchanges if seat == SELLER else self._said[seat - 1]),
            joint_surplus=0 if self.sold_to is None else self._budgets[self.sold_to] - cost,
            first_best=max(0, max(self._budgets) - cost),
        )

    def record(self, player: str = "") -> Episode:
        if not self.ending:
            raise RuntimeError("the game is not over")
        market, product, buyers, seed = self.scenario
        if self.opponent and user_code.is_code(self.opponent):  # the strategies that the buyers drew did not play
            market = market.model_copy(update={"counterpart": ((self.opponent, 1.0),)})
            buyers = tuple(buyer._replace(strategy=self.opponent) for buyer in buyers)
        moves, deal = (self.openings, self.exchanges), (self.price, self.sold_to)
        return Episode(
            player, seed, market, product, buyers, *moves, self.ending, *deal, self.reward, failure=self.failure
        )

    def seller_view(self) -> SellerView:
        return cast(SellerView, self.view(SELLER))

    def buyer_view(self) -> BuyerView:
        if self.waiting_on is None:
            raise RuntimeError("no buyer is to move")
        return cast(BuyerView, self.view(self.waiting_on + 1))

    def play(self, move: Move | Failure | None) -> None:
        """Applies a move for the seat whose turn it is."""
        self.apply(SELLER if self.waiting_on is None else self.waiting_on + 1, move)

    def void(self, failure: Failure) -> None:
        super().void(failure)
        self.waiting_on = None

    def _advance(self, seat: int, move: Move) -> None:
        self.waiting_on = None
        if seat == SELLER:
            self._seller_plays(move)
        elif self._buyer_may(seat - 1, move):
            self._buyer_plays(seat - 1, move)
        else:
            self.void(Failure.BROKEN_RULE)
        self._view = None

    def _seller_plays(self, move: Move) -> None:
        self.ending = violation(self._view or self.view(SELLER), move)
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
        self._bids[buyer] = standing_bid(market, move, len(heard))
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
