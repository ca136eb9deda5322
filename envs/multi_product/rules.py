"""The rules of the multi-product market. Seat 0 sells. Items count from 0 here, and from 1 in prompts."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field
from scipy.optimize import linear_sum_assignment

from haggler.envs.catalog.products import Product
from haggler.envs.engine.keys import Facts, Real, Weight, Whole, in_order
from haggler.envs.multiparty.rules import Agreement, MultipartyRules, PartyView, Round

SELLER = 0
LETTERS = " ABCDEFGHIJKL"  # of the buyers, by seat
NO_TARGET = "expected a buyer of this game as the target"  # an unreadable reply's problem
Violation = Literal["below_cost", "inactive_target", "sold_item", "bad_target", "bad_format"]
Prices = dict[int, int]  # cents, by item
Share = Annotated[Real, Field(gt=0, le=100)]
Span = Annotated[tuple[Share, Share], AfterValidator(in_order)]
_NOTATION = re.compile(r"(offer|deal|quit)(?: ([A-L]))?((?: [0-9]:[0-9]{1,14})*)")


class Quote(NamedTuple):
    """A move: a menu or bids (`offer`), taking a standing price (`deal`), or `quit`. Only the seller names a buyer."""

    verb: str
    buyer: int | None = None  # a seat
    prices: tuple[tuple[int, int], ...] = ()

    def __str__(self) -> str:
        """As an `Action` holds it, such as "offer B 0:14000 2:4399"."""
        target = [LETTERS[self.buyer]] if self.buyer else []
        return " ".join([self.verb, *target, *(f"{item}:{price}" for item, price in self.prices)])


@lru_cache(maxsize=4096)
def quote_of(move: str) -> Quote | None:
    if not (match := _NOTATION.fullmatch(move)):
        return None
    pairs = (part.split(":") for part in match[3].split())
    prices = tuple((int(item), int(price)) for item, price in pairs)
    return Quote(match[1], LETTERS.index(match[2]) if match[2] else None, prices)


@dataclass
class Ledger:
    """How a game stands after some rounds. Each mapping is by a buyer's seat, but for `sales`."""

    bids: dict[int, Prices] = field(default_factory=lambda: defaultdict(dict))  # the latest on each unsold item
    menus: dict[int, Prices] = field(default_factory=dict)  # the latest
    messages: dict[int, int] = field(default_factory=dict)
    gone: set[int] = field(default_factory=set)  # satisfied, or quit
    sales: dict[int, tuple[int, int]] = field(default_factory=dict)  # the buyer and the price, by item
    seller_quit: bool = False

    @classmethod
    def after(cls, rounds: Sequence[Round]) -> "Ledger":
        ledger = cls()
        for past in rounds:
            for seat, move in past.moves.items():
                if quote := quote_of(move.kind):
                    ledger._add(seat, quote)
        return ledger

    def _add(self, seat: int, quote: Quote) -> None:
        buyer, prices = quote.buyer or seat, dict(quote.prices)
        if seat == SELLER and buyer:
            self.messages[buyer] = self.messages.get(buyer, 0) + 1
        if quote.verb == "offer" and seat == SELLER:
            self.menus[buyer] = prices
        elif quote.verb == "offer":
            self.bids[buyer].update({i: bid for i, bid in prices.items() if i not in self.sales})
        elif buyer:
            self.gone.add(buyer)
        else:
            self.seller_quit = True
        for item, price in prices.items() if quote.verb == "deal" else ():
            self.sales[item] = buyer, price
            for bids in self.bids.values():
                bids.pop(item, None)


class MultiProductRules(MultipartyRules):
    """The game's keys, with the paper's values. docs/reference/multi-product.md explains each."""

    game: str = "multi-product"
    role: Literal["seller"] = "seller"
    counterpart: tuple[tuple[str, Weight], ...] = Field(
        default=(("eager", 1.0), ("steady", 1.0), ("patient", 1.0)), min_length=1
    )
    teacher: str = "probe"
    talk: bool = True
    buyers: Whole = Field(default=3, ge=1, le=len(LETTERS) - 1)
    items: Whole = Field(default=3, ge=1, le=10)
    turns: Whole = Field(default=7, ge=1, le=100)
    turns_per_buyer: Whole = Field(default=3, ge=1, le=100)
    budgets: Span = (0.40, 1.15)
    item_multipliers: Span = (1, 1)
    buyer_multipliers: Span = (1, 1)
    pinned_openings: Annotated[Real, Field(ge=0, le=1)] = 0.5
    opens_within: Span = (0.25, 0.30)

    @property
    def seats(self) -> tuple[str, ...]:
        return "seller", *(f"Buyer {letter}" for letter in LETTERS[1 : self.buyers + 1])

    def products_in_a_game(self) -> int:
        return self.items

    def draw(self, rng: random.Random, products: Sequence[Product]) -> list[Facts]:
        stock = rng.sample(products, self.items) if len(products) >= self.items else rng.choices(products, k=self.items)
        public: Facts = {}
        for item, product in enumerate(stock):
            public |= {f"title {item}": product.title, f"list {item}": product.list_price}
        facts = [public | {f"cost {item}": product.cost for item, product in enumerate(stock)}]
        demand = [rng.uniform(*self.item_multipliers) for _ in stock]
        for _ in range(self.buyers):
            own, wealth, pinned = (
                dict(public),
                rng.uniform(*self.buyer_multipliers),
                rng.random() < self.pinned_openings,
            )
            for item, product in enumerate(stock):
                budget = round(product.list_price * rng.uniform(*self.budgets) * demand[item] * wealth)
                opening = min(budget, round(product.list_price * rng.uniform(*self.opens_within)))
                own |= {f"budget {item}": budget} | ({f"opening {item}": opening} if pinned else {})
            facts.append(own)
        return facts

    def amounts(self, facts: Facts, name: str) -> list[int]:
        """Each item's `list`, `cost`, `budget` or pinned `opening`, in cents. Empty if these facts lack it."""
        return [int(facts[key]) for item in range(self.items) if (key := f"{name} {item}") in facts]

    def active(self, ledger: Ledger) -> list[int]:
        buyers = range(1, self.buyers + 1)
        return [b for b in buyers if b not in ledger.gone and ledger.messages.get(b, 0) < self.turns_per_buyer]

    def turns_left(self, ledger: Ledger) -> int:
        return self.turns - sum(ledger.messages.values())

    def to_move(self, rounds: Sequence[Round]) -> Sequence[int]:
        if not rounds:
            return range(1, self.buyers + 1)
        latest = quote_of(rounds[-1].moves[SELLER].kind) if SELLER in rounds[-1].moves else None
        if latest and latest.verb == "offer" and latest.buyer:
            return [latest.buyer]
        ledger = Ledger.after(rounds)
        goes_on = len(ledger.sales) < self.items and self.active(ledger) and self.turns_left(ledger)
        return [SELLER] if goes_on and not ledger.seller_quit else []

    def moves(self) -> Sequence[str]:
        return ()

    def is_well_formed(self, move: str) -> bool:
        if not (quote := quote_of(move)):
            return False
        items = [item for item, _ in quote.prices]
        count = {"deal": len(items) == 1, "quit": not items}.get(quote.verb, True)
        return count and len(set(items)) == len(items) and all(item < self.items for item in items)

    def heard_by(self, seat: int, move: str) -> Sequence[int]:
        buyer = quote.buyer if (quote := quote_of(move)) else None
        return [SELLER] if seat != SELLER else [buyer] if buyer and buyer <= self.buyers else []

    def is_legal(self, view: PartyView, move: str) -> bool:
        if view.seat == SELLER:
            return self.violation(view, move) is None
        quote, budgets = quote_of(move), self.amounts(view.facts, "budget")
        if not quote or quote.buyer or any(price > budgets[item] for item, price in quote.prices):
            return False
        return quote.verb != "deal" or quote.prices[0] in Ledger.after(view.rounds).menus.get(view.seat, {}).items()

    def violation(self, view: PartyView, move: str) -> Violation | None:
        """Which of the paper's five a seller's move would be, if any."""
        if not ((quote := quote_of(move)) and self.is_well_formed(move)):
            return "bad_format"
        if quote.verb == "quit":
            return "bad_format" if quote.buyer else None
        ledger, costs = Ledger.after(view.rounds), self.amounts(view.facts, "cost")
        if not quote.buyer or quote.buyer > self.buyers:
            return "bad_target"
        if quote.buyer not in self.active(ledger):
            return "inactive_target"
        if any(item in ledger.sales for item, _ in quote.prices):
            return "sold_item"
        if not quote.prices or (quote.verb == "deal" and quote.prices[0] not in ledger.bids[quote.buyer].items()):
            return "bad_format"
        return "below_cost" if any(price < costs[item] for item, price in quote.prices) else None

    def deals(self, facts: Sequence[Facts], rounds: Sequence[Round]) -> list[Agreement]:
        """A price above list earns the seller nothing extra."""
        lists, costs = (self.amounts(facts[SELLER], name) for name in ("list", "cost"))
        deals = []
        for item, (buyer, price) in Ledger.after(rounds).sales.items():
            saving = self.amounts(facts[buyer], "budget")[item] - price
            deals.append(Agreement({SELLER: min(price, lists[item]) - costs[item], buyer: saving}))
        return deals

    def stake(self, seat: int, facts: Sequence[Facts]) -> float:
        if seat != SELLER:
            return max(self.amounts(facts[seat], "budget"))
        return sum(self.amounts(facts[SELLER], "list")) - sum(self.amounts(facts[SELLER], "cost"))

    def first_best(self, facts: Sequence[Facts]) -> float:
        gains = self.budget_table(facts) - self.amounts(facts[SELLER], "cost")
        return float(sum(gains[buyer - 1, item] for buyer, item in best_matching(gains)))

    def budget_table(self, facts: Sequence[Facts]) -> NDArray[np.int64]:
        """[buyer, item]"""
        return np.array([self.amounts(own, "budget") for own in facts[1:]])

    def setting(self) -> str:
        return (
            f"One seller has {self.items} items for {self.buyers} buyers. Each buyer has a private budget for each "
            "item, takes at most one, and hears only what is said to it. The buyers bid first. The seller then has "
            f"{self.turns} messages in all and {self.turns_per_buyer} for any one buyer, after which that buyer is out."
        )

    def brief(self, seat: int, facts: Facts) -> str:
        """The dialects give the items, each in its own way."""
        return ""


def best_matching(gains: NDArray[np.int64]) -> list[tuple[int, int]]:
    """The pairs of a buyer's seat and an item that gain most together, with no pair that gains nothing."""
    rows, items = linear_sum_assignment(gains.clip(min=0), maximize=True)
    return [(int(row) + 1, int(item)) for row, item in zip(rows, items, strict=True) if gains[row, item] > 0]
