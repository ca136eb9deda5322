"""The rules of the multi-product market. docs/reference/multi-product.md explains each key."""

import random
from collections.abc import Sequence
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, model_validator

from haggler.envs.catalog.money import dollars
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import UNREADABLE_DEED, Scenario, Script, Stakes
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.game import Game
from haggler.envs.engine.keys import Facts, Real, Weight, Whole, in_order
from haggler.envs.engine.metrics import Metric
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.turns import play_out
from haggler.envs.games.multi_product.dialects import DIALECTS, BuyerDialogue
from haggler.envs.games.multi_product.ledger import LETTERS, NO_TARGET, SELLER, Ledger, Violation, quote_of
from haggler.envs.games.multi_product.metrics import METRICS, best_matching
from haggler.envs.games.multi_product.scripts import PACES, SELLER_NAMES, script_named
from haggler.envs.multiparty.record import Action, Agreement, PartyRecord, PartyView, Round
from haggler.envs.multiparty.rules import Multiparty

Share = Annotated[Real, Field(gt=0, le=100)]
Span = Annotated[tuple[Share, Share], AfterValidator(in_order)]


class MultiProduct(Multiparty):
    """One seller offers price menus to several buyers, each of whom takes at most one item."""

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
            own = dict(public)
            wealth = rng.uniform(*self.buyer_multipliers)
            pinned = rng.random() < self.pinned_openings
            for item, product in enumerate(stock):
                budget = round(product.list_price * rng.uniform(*self.budgets) * demand[item] * wealth)
                opening = min(budget, round(product.list_price * rng.uniform(*self.opens_within)))
                own[f"budget {item}"] = budget
                if pinned:
                    own[f"opening {item}"] = opening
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
        if seat != SELLER:
            return [SELLER]
        quote = quote_of(move)
        return [quote.buyer] if quote and quote.buyer and quote.buyer <= self.buyers else []

    def is_legal(self, view: PartyView, move: str) -> bool:
        if view.seat == SELLER:
            return self._sellers_violation(view, move) is None
        quote, budgets = quote_of(move), self.amounts(view.facts, "budget")
        if not quote or quote.buyer or any(price > budgets[item] for item, price in quote.prices):
            return False
        return quote.verb != "deal" or quote.prices[0] in Ledger.after(view.rounds).menus.get(view.seat, {}).items()

    def violation(self, view: PartyView, move: Action) -> str | None:
        if view.seat != SELLER:
            return super().violation(view, move)
        return "bad_target" if move.problem == NO_TARGET else self._sellers_violation(view, move.kind)

    def stakes(self, view: PartyView, move: Action) -> Stakes | None:
        quote = quote_of(move.kind)
        if not (quote and quote.prices and self.is_well_formed(move.kind)):
            return None
        if view.seat == SELLER:
            costs = self.amounts(view.facts, "cost")
            gains = [price - costs[item] for item, price in quote.prices]
        else:
            budgets = self.amounts(view.facts, "budget")
            gains = [budgets[item] - price for item, price in quote.prices]
        terms = {f"item_{item + 1}": price for item, price in quote.prices}
        return Stakes(terms, min(gains), quote.buyer or SELLER, accepts=quote.verb == "deal")

    def describe(self, view: PartyView, move: Action) -> str:
        if not (quote := quote_of(move.kind)):
            return UNREADABLE_DEED
        prices = ", ".join(f"{dollars(price)} for item_{item + 1}" for item, price in quote.prices)
        if quote.verb == "quit":
            return "quits" if view.seat == SELLER else "leaves"
        if view.seat == SELLER:
            buyer = f"Buyer {LETTERS[quote.buyer or 0]}"
            return f"asks {buyer} {prices}" if quote.verb == "offer" else f"accepts {buyer}'s bid of {prices}"
        return f"accepts {prices}" if quote.verb == "deal" else f"bids {prices or 'nothing new'}"

    def describe_deals(self, record: PartyRecord) -> str:
        sales = Ledger.after(record.rounds).sales.items()
        sold = (f"item_{item + 1} to {self.seats[buyer]} for {dollars(price)}" for item, (buyer, price) in sales)
        return f"Sold {', '.join(sold)}."

    def describe_amount(self, scenario: Scenario, surplus: float) -> str:
        return dollars(round(surplus))

    def hidden(self, scenario: Scenario) -> tuple[str, ...]:
        def limits(facts: Facts, name: str) -> str:
            parts = (
                f"{dollars(facts[f'{name} {item}'])} for item_{item + 1} (list {dollars(facts[f'list {item}'])})"
                for item in range(self.items)
            )
            return f"A {name} of {', '.join(parts)}."

        return limits(scenario.facts[SELLER], "cost"), *(limits(facts, "budget") for facts in scenario.facts[1:])

    def _sellers_violation(self, view: PartyView, move: str) -> Violation | None:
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

    @property
    def sound_script(self) -> str:
        """Evaluations and training turn the rules to a buyer's role, to seat a model there."""
        return self.teacher if self.role == "seller" else self.sound_counterpart

    @property
    def sound_counterpart(self) -> str:
        return "steady"

    def dialect_for(self, name: str | None = None) -> Dialect:
        return DIALECTS[name or self.dialect]

    def dialect_in(self, seat: int, name: str | None = None) -> Dialect:
        """A buyer always speaks in dialogue."""
        return self.dialect_for(name) if seat == SELLER else BuyerDialogue()

    def script(self, name: str) -> Script | None:
        return script_named(name)

    def script_names(self) -> list[str]:
        return [*SELLER_NAMES, *PACES]

    def metrics(self) -> dict[str, Metric]:
        common = super().metrics()
        reward = common["reward"]._replace(about="Margin, as a share of all items' at list price. A violation is -1.")
        return common | {"reward": reward} | METRICS

    def task_in_words(self) -> str:
        return f"sell {self.items} items to {self.buyers} buyers in {self.turns} messages"

    def longest_game(self, product: Product) -> list[PartyView]:
        game = self.model_copy(update={"budgets": (0.5, 0.5), "item_multipliers": (1, 1), "buyer_multipliers": (1, 1)})
        played = Game(game.draw_scenario([product], seed=0).seated(SELLER))
        play_out([played], ScriptedSide("fixed:100"), ScriptedSide("patient"))
        return [view for view, _ in played.record().turns_of(SELLER)]

    @model_validator(mode="after")
    def _scripts_fit_their_seats(self) -> Self:
        if sellers := [name for name, _ in self.counterpart if script_named(name) and name not in (*PACES, "random")]:
            raise ValueError(f"counterpart: {sellers[0]} sells; the buyers' scripts are {', '.join(PACES)}")
        if self.teacher in PACES:
            raise ValueError(f"teacher: {self.teacher} buys; the seller's scripts are {', '.join(SELLER_NAMES)}")
        return self
