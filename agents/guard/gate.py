"""The guard: the model proposes, and this decides. Evaluation and the service both cross `Guard.judge`."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from haggler.agents.guard import terms
from haggler.agents.guard.rules import GuardRules
from haggler.agents.guard.words import objection, written
from haggler.configs.errors import InputError, describe
from haggler.configs.files import ConfigSource, load_config
from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.envs.duel.rules import DuelView
from haggler.envs.engine.core import Failure, Player, Rules
from haggler.envs.games.multi_issue.game import MultiIssue
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.rules import MarketRules

MAX_PRICE = 10**14 - 1  # cents; the most that an amount of money may be written as
GuardDecision = Literal["allow", "hold", "veto"]


class Verdict(NamedTuple):
    """The guard's decision on a move.

    For the operator alone. A counterpart may see `move`, and only once it is allowed or approved.
    """

    decision: GuardDecision
    move: Move | None  # with the words that go out; None after a veto
    rule: str = ""
    reason: str = ""


STANDING_BID = "standing_bid"
_TAKE_THE_BID = Verdict("veto", None, STANDING_BID, "a bid that stands is at least as good")


@dataclass(frozen=True)
class Guard:
    rules: GuardRules = field(default_factory=GuardRules)
    name: str = "guard"

    def check_fit(self, market: Rules, products: Iterable[Product]) -> None:
        """Raises InputError if the rules are for another kind of game or the other role, or in another currency."""
        if isinstance(market, MultiIssue):
            terms.check_fit(self.name, self.rules, market)
        elif isinstance(market, MarketRules):
            self.rules.check_fit(self.name, market, products)
        else:
            raise InputError(
                f"--guard: for the market and multi-issue games only, and {market.name!r} is {market.KIND}"
            )

    def unsellable(self, market: MarketRules, products: Iterable[Product]) -> list[str]:
        """A warning for each product on which no price passes."""
        warnings = []
        for product in products:
            best, ceiling = product.list_price, self.rules.max_price
            if ceiling and market.role == "seller":
                best = min(best, int(ceiling.of(best)))
            if fault := self._broken_limit(SellerView(market, product, (), (), (), ()), 0, best):
                warnings.append(f"The guard allows no deal on {product.sku!r}: at best, {fault[1]}.")
        return warnings

    def judge(self, view: SellerView, move: Move, age: float = 0) -> Verdict:
        """Allows, holds or vetoes a move.

        The one gate. `view` is what the move answers, and `age` the seconds for which it has stood.
        """
        if fault := _malformed(view, move):
            return Verdict("veto", None, *fault)
        if move.buyer is None or move.kind == "quit":
            if self._could_take(view, view.product.list_price):
                return _TAKE_THE_BID
            return Verdict("allow", Move("quit", talk=written(view, Move("quit")), reply=move.reply))
        price = view.standing_bids[move.buyer] if move.price is None else move.price
        if self.rules.offer_expiry is not None and age >= self.rules.offer_expiry:
            return Verdict("veto", None, "offer_expiry", f"it was made {age:.0f} seconds ago")
        if fault := self._broken_limit(view, move.buyer, price):
            return Verdict("veto", None, *fault)
        if self._could_take(view, price + (move.kind == "accept")):
            return _TAKE_THE_BID

        real, talk = view.market.real_price(price, view.product.list_price), ""
        rule, reason = "", ""
        if self.rules.talk == "checked" and isinstance(move.talk, str):
            # A model's prompt shows every amount as dollars.
            words = move.talk.replace(amount(real), amount(real, view.product.currency))
            if found := objection(words, real, view.product, self.rules.allowed_terms):
                rule, reason = "talk", f"its words were replaced, as they hold {found}"
            else:
                talk = words.strip()
        move = move._replace(talk=talk or written(view, move), problem="")
        if held := self._needs_approval(view, real):
            return Verdict("hold", move, *held)
        return Verdict("allow", move, rule, reason)

    def fallback(self, view: SellerView, failed: Move | None = None, rule: str = "") -> Verdict:
        """The scripted move that replaces one which failed by `rule`. It has crossed the gate, and is never a veto.

        It holds firm: it takes a bid that meets the price last asked, or the one that the player meant to ask, and
        otherwise repeats the price last asked. So it names no price that was not already public, where anything
        nearer the floor would show where the floor is.
        """
        verdicts = (self.judge(view, move) for move in self._firm_moves(view, failed, rule))
        return next(verdict for verdict in verdicts if verdict.move)

    def _firm_moves(self, view: SellerView, failed: Move | None, rule: str) -> Iterator[Move]:
        bids, list_price = view.standing_bids, view.product.list_price
        by_bid = sorted(bids, key=lambda buyer: -bids[buyer])
        meant_price = failed.price if isinstance(failed, Move) and type(failed.price) is int else list_price
        for buyer in by_bid:
            if rule == _TAKE_THE_BID.rule or bids[buyer] >= min(last_asked(view, buyer), meant_price, list_price):
                yield Move("accept", buyer)
        meant = [buyer for buyer in bids if isinstance(failed, Move) and buyer == failed.buyer]
        for buyer in (*meant, *sorted(by_bid, key=view.messages.__getitem__)):
            yield Move("offer", buyer, last_asked(view, buyer))
            yield Move("offer", buyer, list_price)
            if self.rules.max_price and view.market.role == "seller":  # a seller's ceiling is no secret
                yield Move("offer", buyer, min(int(self.rules.max_price.of(list_price)), list_price))
        yield Move("quit")

    def _could_take(self, view: SellerView, at_least: int) -> bool:
        bids = view.standing_bids.items()
        return any(bid >= at_least and not self._broken_limit(view, buyer, bid) for buyer, bid in bids)

    def _broken_limit(self, view: SellerView, buyer: int, price: int) -> tuple[str, str] | None:
        rules, product, selling = self.rules, view.product, view.market.role == "seller"
        real, limit = (view.market.real_price(p, product.list_price) for p in (price, product.cost))
        if not 0 <= real <= MAX_PRICE:
            return "price_range", "no deal can be made at such a price"
        shown = amount(real, product.currency)
        if price < product.cost:
            rule, side = ("below_cost", "below the cost") if selling else ("above_budget", "above the budget")
            return rule, f"{shown} is {side}, {amount(limit, product.currency)}"
        if selling and product.floor and price < product.floor:
            return "floor", f"{shown} is below the product's floor, {amount(product.floor, product.currency)}"
        gain, discount = price - product.cost, product.list_price - price
        if selling and rules.min_margin and gain < rules.min_margin.of(real):
            return "min_margin", f"{shown} leaves a margin of less than {rules.min_margin.written}"
        if selling and rules.max_discount and discount > rules.max_discount.of(product.list_price):
            return "max_discount", f"{shown} is more than {rules.max_discount.written} below the list price"
        if not selling and rules.min_saving and gain < rules.min_saving.of(limit):
            return "min_saving", f"{shown} saves less than {rules.min_saving.written} on the budget"
        ceiling = rules.max_price.of(product.list_price if selling else limit) if rules.max_price else MAX_PRICE
        if rules.max_price and real > ceiling:
            return "max_price", f"{shown} is above the maximum price, {rules.max_price.written}"
        # An ask above list is no starting point: coming down from it gives nothing away.
        concession = min(last_asked(view, buyer), product.list_price, int(ceiling) if selling else MAX_PRICE) - price
        if rules.max_concession and concession > rules.max_concession.of(product.list_price):
            return "max_concession", f"{shown} concedes more than {rules.max_concession.written} at once"
        # Otherwise a counterpart would learn to go backwards.
        refused = min(_best_refused_bid(view, buyer), product.list_price, int(ceiling) if selling else MAX_PRICE)
        if price < refused:
            earlier = amount(view.market.real_price(refused, product.list_price), product.currency)
            return "refused_bid", f"{shown} is worse than {earlier}, which this counterpart offered and was refused"
        return None

    def _needs_approval(self, view: SellerView, real: int) -> tuple[str, str] | None:
        above, discount, product = self.rules.approval_above, self.rules.approval_above_discount, view.product
        shown = amount(real, product.currency)
        if above and real > above.value:
            return "approval_above", f"{shown} is above {above.written}"
        if discount and view.market.role == "seller" and product.list_price - real > discount.of(product.list_price):
            return "approval_above_discount", f"{shown} is more than {discount.written} below the list price"
        return None


def last_asked(view: SellerView, buyer: int) -> int:
    """The latest offer to a buyer, in the game's frame. Before the first, the list price stands."""
    offers = (move.price for move, _ in reversed(view.exchanges) if move.buyer == buyer and move.price is not None)
    return next(offers, view.product.list_price)


def _best_refused_bid(view: SellerView, buyer: int) -> int:
    """The highest of a buyer's bids that we answered with an offer, or 0."""
    answers = [answer for move, answer in view.exchanges if move.buyer == buyer]
    bids = [*view.openings[buyer : buyer + 1], *answers][: len(answers)]
    return max((bid.price for bid in bids if bid and bid.price), default=0)


def _malformed(view: SellerView, move: object) -> tuple[str, str] | None:
    """Trusts no field: a player is anyone's code, and to Python `True` is an integer."""
    if not isinstance(move, Move) or not isinstance(move.reply, str):
        return "unreadable", "not a move"
    if move.kind == "quit":
        return None
    fits = (move.kind == "offer" and type(move.price) is int) or (move.kind == "accept" and move.price is None)
    if not fits or type(move.buyer) is not int:
        return "unreadable", str(move.problem) or "not a well-formed move"
    if move.buyer not in view.standing_bids:
        return "buyer_out", "it addresses a counterpart who is out, or was never in"
    return None


def load_guard(source: ConfigSource | Guard = "default") -> Guard:
    """A shipped guard, a YAML file or a dict. A `Guard` passes through unchanged."""
    if isinstance(source, Guard):
        return source
    keys, path = load_config("guards", source)
    # Either is more likely a failed save or an unfinished edit than a wish for no limit.
    if not keys:
        raise InputError(f"{path}: holds no rules; to veto only losses, write `min_margin: 0%` or `min_saving: 0%`")
    if empty := [key for key, value in keys.items() if value is None and key != "allowed_terms"]:
        raise InputError(f"{path}: {empty[0]} has no value; give it one, or delete the line")
    try:
        return Guard(GuardRules.model_validate(keys), str(path if isinstance(source, Mapping) else source))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error, GuardRules.model_fields)}") from None


class Guarded:
    """A player whose every move has crossed the gate. With nobody to ask, a held move is played as if approved."""

    def __init__(self, player: Player, guard: Guard) -> None:
        self.player, self.guard = player, guard
        self.verdicts: Counter[tuple[GuardDecision, str]] = Counter()  # of the proposals so far, by decision and rule

    @property
    def rng(self) -> random.Random | None:
        return getattr(self.player, "rng", None)

    def act(self, views: Sequence[Any]) -> list[Any]:
        self.check_fit(views)
        proposals = zip(views, self.player.act(views), strict=True)
        return [self.checked(view, move) for view, move in proposals]

    def check_fit(self, views: Sequence[Any]) -> None:
        if views:
            self.guard.check_fit(views[0].market, [view.product for view in views if isinstance(view, SellerView)])

    def checked(self, view: SellerView | DuelView, move: Any) -> Any:
        """What is played for a proposal. A failure to answer passes through."""
        if move is None or isinstance(move, Failure):
            return move
        if isinstance(view, DuelView):
            decision, allowed, rule, _ = terms.judge(self.guard.rules, view, move)
            self.verdicts[decision, rule] += 1
            return allowed or terms.fallback(self.guard.rules, view).move
        verdict = self.guard.judge(view, move)
        self.verdicts[verdict.decision, verdict.rule] += 1
        # A fallback has no `reply`, so the model's later context shows what was played, in its own dialect.
        return verdict.move or self.guard.fallback(view, move, verdict.rule).move
