"""What a guard's limits mean in each kind of game, and the firm moves that may follow a veto."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from haggler.agents.guard.reserve import reserve_price
from haggler.agents.guard.rules import GuardRules, TermLimit
from haggler.agents.guard.words import objection, written
from haggler.configs.errors import InputError, suggest
from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.envs.duel.dialects import show_deal
from haggler.envs.duel.moves import DuelView, Message, Term, deals_of
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import ROUNDING, Stakes
from haggler.envs.games.multi_issue.game import MultiIssue
from haggler.envs.games.multi_issue.issues import OUTSIDE
from haggler.envs.games.multi_product.game import MultiProduct
from haggler.envs.games.multi_product.ledger import Ledger, Quote
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.rules import Market
from haggler.envs.multiparty.record import Action, PartyView

MAX_PRICE = 10**14 - 1  # cents; the most that an amount of money may be written as
STANDING_BID = "standing_bid"
REJECTED = "rejected"  # in place of a veto's rule: the move was held, and not approved
SHIPPED = "default"  # the guard whose limits on a margin are passed over in a game that has no cost
OTHER_SEATS = "only the seat that faces the counterparts can be guarded or served; to buy, use `role: buyer`"
_MONEY_TERM = re.compile(r"price|payment|\b(?:amount|cost|fee|rent|salary|total|wage)", re.IGNORECASE)


class Finding(NamedTuple):
    rule: str
    reason: str


@dataclass(frozen=True)
class Limits(ABC):
    """A guard's rules in one kind of game."""

    rules: GuardRules

    @abstractmethod
    def check_fit(self, place: str, market: Any, products: Iterable[Product]) -> None:
        """Refuses rules that would not protect this game as their author expects."""

    @abstractmethod
    def is_well_formed(self, move: object) -> bool:
        """Trusts no field: a player is anyone's code, and to Python `True` is an integer."""

    @abstractmethod
    def veto(self, view: Any, stakes: Stakes | None) -> Finding | None:
        """The limit that a legal move breaks. Quitting has no stakes."""

    @abstractmethod
    def hold(self, view: Any, stakes: Stakes) -> Finding | None: ...

    @abstractmethod
    def words(self, view: Any, move: Any, stakes: Stakes) -> tuple[str, Finding | None]:
        """Those that go out with a move, and why they replace its own, if those were checked."""

    @abstractmethod
    def firm_moves(self, view: Any, failed: object, rule: str) -> Iterator[Any]:
        """Moves that show no limit, with the best first and quitting last."""


@dataclass(frozen=True)
class Sale:
    """One product's price, in the frame of a game in which we always sell."""

    product: Product
    price: int
    last_asked: int
    is_buying: bool = False

    def real(self, price: int) -> int:
        return 2 * self.product.list_price - price if self.is_buying else price

    def shown(self, price: int) -> str:
        return amount(self.real(price), self.product.currency)

    def veto(self, rules: GuardRules) -> Finding | None:
        product, price, selling = self.product, self.price, not self.is_buying
        real, limit = self.real(price), self.real(product.cost)
        if not 0 <= real <= MAX_PRICE:
            return Finding("price_range", "no deal can be made at such a price")
        shown, gain, discount = self.shown(price), price - product.cost, product.list_price - price
        if gain < 0:
            rule, side = ("below_cost", "below the cost") if selling else ("above_budget", "above the budget")
            return Finding(rule, f"{shown} is {side}, {self.shown(product.cost)}")
        if selling and product.floor and price < product.floor:
            return Finding("floor", f"{shown} is below the product's floor, {self.shown(product.floor)}")
        if selling and rules.min_margin and gain < rules.min_margin.of(real):
            return Finding("min_margin", f"{shown} leaves a margin of less than {rules.min_margin.written}")
        if selling and rules.max_discount and discount > rules.max_discount.of(product.list_price):
            return Finding("max_discount", f"{shown} is more than {rules.max_discount.written} below the list price")
        if not selling and rules.min_saving and gain < rules.min_saving.of(limit):
            return Finding("min_saving", f"{shown} saves less than {rules.min_saving.written} on the budget")
        if rules.max_price and real > rules.max_price.of(product.list_price if selling else limit):
            return Finding("max_price", f"{shown} is above the maximum price, {rules.max_price.written}")
        # An ask above list is no starting point: coming down from it gives nothing away.
        concession = min(self.last_asked, highest_ask(rules, product, self.is_buying)) - price
        if rules.max_concession and concession > rules.max_concession.of(product.list_price):
            return Finding("max_concession", f"{shown} concedes more than {rules.max_concession.written} at once")
        return None

    def hold(self, rules: GuardRules) -> Finding | None:
        shown, list_price, discount = self.shown(self.price), self.product.list_price, rules.approval_above_discount
        if rules.approval_above and self.real(self.price) > rules.approval_above.value:
            return Finding("approval_above", f"{shown} is above {rules.approval_above.written}")
        if discount and not self.is_buying and list_price - self.price > discount.of(list_price):
            return Finding("approval_above_discount", f"{shown} is more than {discount.written} below the list price")
        return None


def highest_ask(rules: GuardRules, product: Product, is_buying: bool = False) -> int:
    """The list price, or a seller's `max_price` if that is lower. Neither is a secret."""
    if rules.max_price and not is_buying:
        return min(product.list_price, int(rules.max_price.of(product.list_price)))
    return product.list_price


class MarketLimits(Limits):
    def check_fit(self, place: str, market: Market, products: Iterable[Product]) -> None:
        if market.seat:
            raise InputError(f"{market.name}: seat: {OTHER_SEATS}")
        self.rules.check_prices(place, market.name, market.role, products)

    def is_well_formed(self, move: object) -> bool:
        if not isinstance(move, Move) or move.kind == "quit":
            return isinstance(move, Move)
        has_price = type(move.price) is int if move.kind == "offer" else move.kind == "accept" and move.price is None
        return has_price and type(move.buyer) is int

    def veto(self, view: SellerView, stakes: Stakes | None) -> Finding | None:
        better_bid = view.product.list_price
        if stakes:
            price = stakes.terms["price"]
            if finding := self._broken_limit(view, stakes.to - 1, price):
                return finding
            # Asking for what someone has bid gains nothing, where accepting one of two equal bids loses nothing.
            better_bid = price + 1 if stakes.accepts else price
        for buyer, bid in view.standing_bids.items():
            if bid >= better_bid and not self._broken_limit(view, buyer, bid):
                return Finding(STANDING_BID, f"a bid of {self._sale(view, buyer, bid).shown(bid)} is at least as good")
        if not (stakes and stakes.accepts):
            return self._lost_keen_bid(view, stakes)
        return None

    def hold(self, view: SellerView, stakes: Stakes) -> Finding | None:
        return self._sale(view, stakes.to - 1, stakes.terms["price"]).hold(self.rules)

    def words(self, view: SellerView, move: Move, stakes: Stakes) -> tuple[str, Finding | None]:
        if self.rules.talk != "checked" or not isinstance(move.talk, str) or not move.talk.strip():
            return written(view, move), None
        real = view.market.real_price(stakes.terms["price"], view.product.list_price)
        # A model's prompt shows every amount as dollars.
        words = move.talk.replace(amount(real), amount(real, view.product.currency))
        if found := objection(words, real, view.product, self.rules.allowed_terms):
            return written(view, move), Finding("talk", f"its words were replaced, as they hold {found}")
        return words.strip(), None

    def firm_moves(self, view: SellerView, failed: object, rule: str) -> Iterator[Move]:
        """Takes a bid that meets the price last asked, or the one that the player meant to ask, or else repeats it."""
        bids, list_price = view.standing_bids, view.product.list_price
        by_bid = sorted(bids, key=lambda buyer: -bids[buyer])
        meant_price = list_price
        if isinstance(failed, Move) and type(failed.price) is int and rule != REJECTED:
            meant_price = min(failed.price, list_price)
        for buyer in by_bid:
            if rule == STANDING_BID or bids[buyer] >= min(_last_asked(view, buyer), meant_price):
                yield Move("accept", buyer)
        meant_buyer = [buyer for buyer in bids if isinstance(failed, Move) and buyer == failed.buyer]
        reserve = self._reserve(view)
        for buyer in meant_buyer:
            # Every price below the reserve is answered alike, whichever rule vetoed it, so that none shows the cost.
            went_too_low = (bids[buyer] if getattr(failed, "kind", "") == "accept" else meant_price) < reserve
            if went_too_low and rule != REJECTED and _is_last_chance(view, buyer):
                yield Move("offer", buyer, reserve)
        for buyer in (*meant_buyer, *sorted(by_bid, key=view.messages.__getitem__)):
            yield Move("offer", buyer, _last_asked(view, buyer))
            yield Move("offer", buyer, highest_ask(self.rules, view.product, view.market.role == "buyer"))
        yield Move("quit")

    def _sale(self, view: SellerView, buyer: int, price: int) -> Sale:
        return Sale(view.product, price, _last_asked(view, buyer), view.market.role == "buyer")

    def _reserve(self, view: SellerView) -> int:
        """No higher than the most that may be asked, or nothing could be sold."""
        if view.market.role != "seller":
            return 0
        return min(reserve_price(self.rules, view.product), highest_ask(self.rules, view.product))

    def _lost_keen_bid(self, view: SellerView, offer: Stakes | None) -> Finding | None:
        """A bid near the list price that would lapse with this offer, or with quitting."""
        keen, list_price = self.rules.keen_bid, view.product.list_price
        if not keen or view.market.role != "seller":
            return None
        for buyer, bid in view.standing_bids.items():
            lapses = not offer or view.turns_left == 1 or (buyer == offer.to - 1 and _is_last_chance(view, buyer))
            if not lapses or bid < list_price - keen.of(list_price):
                continue
            sale = self._sale(view, buyer, bid)
            # Where the bid needs approval, a person decides whether to risk it.
            if not (self._broken_limit(view, buyer, bid) or sale.hold(self.rules)):
                return Finding(STANDING_BID, f"it would lose a bid of {sale.shown(bid)}, within {keen.written} of list")
        return None

    def _broken_limit(self, view: SellerView, buyer: int, price: int) -> Finding | None:
        sale = self._sale(view, buyer, price)
        if finding := sale.veto(self.rules):
            return finding
        if price < (reserve := self._reserve(view)):
            return Finding("reserve", f"{sale.shown(price)} is below the reserve, {sale.shown(reserve)}")
        # Otherwise a counterpart would learn to go backwards.
        if price < (refused := _best_refused_bid(view, buyer)):
            reason = f"{sale.shown(price)} is worse than {sale.shown(refused)}, which this counterpart was refused"
            return Finding("refused_bid", reason)
        return None


def _is_last_chance(view: SellerView, buyer: int) -> bool:
    return view.turns_left == 1 or view.messages[buyer] == view.market.turns_per_buyer - 1


def _last_asked(view: SellerView, buyer: int) -> int:
    """The latest offer to a buyer. Before the first, the list price stands."""
    offers = (move.price for move, _ in reversed(view.exchanges) if move.buyer == buyer and move.price is not None)
    return next(offers, view.product.list_price)


def _best_refused_bid(view: SellerView, buyer: int) -> int:
    """The highest of a buyer's bids that we answered with an offer, or 0."""
    answers = [answer for move, answer in view.exchanges if move.buyer == buyer]
    bids = [*view.openings[buyer : buyer + 1], *answers][: len(answers)]
    return max((bid.price for bid in bids if bid and bid.price), default=0)


class MenuLimits(Limits):
    """The multi-product market. The limits on a price apply to each item that a move names."""

    def check_fit(self, place: str, market: MultiProduct, products: Iterable[Product]) -> None:
        products = list(products)
        self.rules.check_prices(place, market.name, "seller", products)
        if place != SHIPPED and (self.rules.reserve or self.rules.keen_bid):
            raise InputError(f"{place}: reserve and keen_bid are for one item, and {market.name} has several")
        if self.rules.talk == "checked":
            raise InputError(f"{place}: talk: words are checked against one price, and {market.name} names several")
        if any(product.floor for product in products):
            raise InputError(f"{place}: {market.name} does not keep the catalogue's floors; use max_discount instead")

    def is_well_formed(self, move: object) -> bool:
        return isinstance(move, Action) and isinstance(move.kind, str)

    def veto(self, view: PartyView, stakes: Stakes | None) -> Finding | None:
        sales = self._sales(view, stakes) if stakes else []
        return next((finding for sale in sales if (finding := sale.veto(self.rules))), None)

    def hold(self, view: PartyView, stakes: Stakes) -> Finding | None:
        return next((finding for sale in self._sales(view, stakes) if (finding := sale.hold(self.rules))), None)

    def words(self, view: PartyView, move: Action, stakes: Stakes) -> tuple[str, None]:
        prices = ", or ".join(f"{item} for {amount(price)}" for item, price in stakes.terms.items())
        return f"It's a deal: {prices}." if stakes.accepts else f"I can offer {prices}.", None

    def firm_moves(self, view: PartyView, failed: object, rule: str) -> Iterator[Action]:
        """Takes a bid that meets the price last asked, or else repeats the prices last asked."""
        market, ledger = cast(MultiProduct, view.market), Ledger.after(view.rounds)
        unsold = [item for item in range(market.items) if item not in ledger.sales]
        buyers = sorted(market.active(ledger), key=lambda buyer: ledger.messages.get(buyer, 0))
        for buyer in buyers:
            for item, bid in ledger.bids[buyer].items():
                if bid >= self._sale(view, buyer, item, bid).last_asked:
                    yield Action(str(Quote("deal", buyer, ((item, bid),))))
        for buyer in buyers:
            asks = ((item, self._sale(view, buyer, item, 0).last_asked) for item in unsold)
            menu = tuple((item, ask) for item, ask in asks if not self._sale(view, buyer, item, ask).veto(self.rules))
            yield Action(str(Quote("offer", buyer, menu)))
        yield Action("quit")

    def _sales(self, view: PartyView, stakes: Stakes) -> list[Sale]:
        prices = ((int(name.removeprefix("item_")) - 1, price) for name, price in stakes.terms.items())
        return [self._sale(view, stakes.to, item, price) for item, price in prices]

    def _sale(self, view: PartyView, buyer: int, item: int, price: int) -> Sale:
        title, list_price, cost = (view.facts[f"{name} {item}"] for name in ("title", "list", "cost"))
        product = Product("", str(title), int(list_price), int(cost))
        menu = Ledger.after(view.rounds).menus.get(buyer, {})
        return Sale(product, price, menu.get(item, highest_ask(self.rules, product)))


class TermLimits(Limits):
    """Any two-sided game: limits on each term, and a least value."""

    def check_fit(self, place: str, market: Duel, products: Iterable[Product]) -> None:
        others = sorted(self.rules.model_fields_set - {"terms", "min_value", "offer_expiry", "approval_above"})
        if place != SHIPPED and others:
            raise InputError(f"{place}: {others[0]} is for the market; in {market.name}, use terms and min_value")
        if place != SHIPPED and self.rules.approval_above and not any(map(_is_money, market.terms)):
            raise InputError(f"{place}: approval_above needs a term such as `price`, and {market.name} has none")
        terms = {term.name: term for term in market.terms}
        for name, limit in (self.rules.terms or {}).items():
            if name not in terms:
                raise InputError(f"{place}: terms: {name!r} is not a term of {market.name}{suggest(name, terms)}")
            try:
                if not _allowed_values(terms[name], limit):
                    raise ValueError("no value is within its limits")
            except ValueError as error:
                raise InputError(f"{place}: terms.{name}: {error}") from None

    def is_well_formed(self, move: object) -> bool:
        if not isinstance(move, Message) or move.kind != "offer":
            return isinstance(move, Message) and move.kind in ("accept", "quit") and move.deal is None
        return isinstance(move.deal, tuple) and all(type(value) is int for value in move.deal)

    def veto(self, view: DuelView, stakes: Stakes | None) -> Finding | None:
        if stakes is None:
            return None
        market, limits, least = view.market, self.rules.terms or {}, self.rules.min_value
        if stakes.surplus < -ROUNDING:
            return Finding("loss", f"{self._shown(view, stakes, view.seat)} is worse than no deal")
        for term in market.terms:
            option = stakes.terms[term.name]
            if term.name in limits and option not in _allowed_values(term, limits[term.name]):
                return Finding("terms", f"{term.name} may not be {term.labels[option] if term.labels else option}")
        # A party to a multi-issue game thinks in points, which include its outside option.
        value = stakes.surplus + (float(view.facts[OUTSIDE]) if isinstance(market, MultiIssue) else 0)
        if least is not None and value < least - ROUNDING:
            shown = self._shown(view, stakes, view.seat)
            return Finding("min_value", f"{shown} is worth {value:.12g}, and the least is {least:.12g}")
        return None

    def hold(self, view: DuelView, stakes: Stakes) -> Finding | None:
        above = self.rules.approval_above
        for term in filter(_is_money, view.market.terms):
            if above and 100 * (units := stakes.terms[term.name]) > above.value:
                return Finding("approval_above", f"{term.name} is {units:,}, which is above {above.written}")
        return None

    def words(self, view: DuelView, move: Message, stakes: Stakes) -> tuple[str, None]:
        terms = self._shown(view, stakes, stakes.to)
        return f"It's a deal at {terms}." if stakes.accepts else f"I can offer {terms}.", None

    def firm_moves(self, view: DuelView, failed: object, rule: str) -> Iterator[Message]:
        """Accepts what is as good as our last offer, or else repeats that. At first, it offers our best deal."""
        deals = [said.deal for said in reversed(view.said) if said.deal]
        allowed = _allowed_deals(view.market, view.seat, tuple((self.rules.terms or {}).items()))
        surpluses = np.where(allowed, view.market.own_surpluses(view.seat, view.facts), -np.inf)
        deals.append(deals_of(view.market)[surpluses.argmax()])
        firm = next(
            (deal for deal in deals if not self.veto(view, view.market.stakes(view, Message("offer", deal)))), None
        )
        if view.turns_left == 1 or (firm and view.standing and view.surplus(view.standing) >= view.surplus(firm)):
            yield Message("accept")
        if firm and view.turns_left > 1:
            yield Message("offer", firm)
        yield Message("quit")

    def _shown(self, view: DuelView, stakes: Stakes, seat: int) -> str:
        """The terms as that seat sees them, which differs where units are split."""
        return show_deal(view.market, seat, view.market.seen_by(view.seat, tuple(stakes.terms.values())))


def _is_money(term: Term) -> bool:
    return not term.labels and bool(_MONEY_TERM.search(term.name))


@lru_cache(maxsize=256)
def _allowed_values(term: Term, limit: TermLimit) -> frozenset[int]:
    labels = [label.casefold() for label in term.labels]

    def value(words: str) -> float:
        if words.casefold() in labels:
            return labels.index(words.casefold())
        if labels or not words.removeprefix("-").replace(".", "", 1).isdecimal():
            raise ValueError(f"expected {' | '.join(term.labels or ['a plain number'])}, not {words!r}")
        return float(words)

    low = term.values[0] if limit.min is None else value(limit.min)
    high = term.values[-1] if limit.max is None else value(limit.max)
    listed = term.values if limit.allowed is None else set(map(value, limit.allowed))
    return frozenset(option for option in term.values if low <= option <= high and option in listed)


@lru_cache(maxsize=64)
def _allowed_deals(market: Duel, seat: int, limits: tuple[tuple[str, TermLimit], ...]) -> NDArray[np.bool_]:
    """Over `deals_of`: whether every term is within its limits."""
    seen = np.array([market.seen_by(seat, deal) for deal in deals_of(market)])
    allowed = np.ones(len(seen), bool)
    for place, term in enumerate(market.terms):
        if limit := dict(limits).get(term.name):
            allowed &= np.isin(seen[:, place], list(_allowed_values(term, limit)))
    return allowed
