"""The guard: the model proposes, and this decides. Evaluation and the service both cross `Guard.judge`."""

import logging
import random
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from haggler.agents.guard.games import (
    OTHER_SEATS,
    REJECTED,
    Limits,
    MarketLimits,
    MenuLimits,
    Sale,
    TermLimits,
    highest_ask,
)
from haggler.agents.guard.reserve import with_cost_hidden
from haggler.agents.guard.rules import GuardRules
from haggler.agents.guard.words import encodable
from haggler.configs.errors import InputError, describe
from haggler.configs.files import ConfigSource, load_config
from haggler.envs.catalog.products import Product
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import Failure, Player, Rules, Stakes
from haggler.envs.engine.game import Veto
from haggler.envs.games.multi_product.game import MultiProduct
from haggler.envs.market.moves import SellerView
from haggler.envs.market.rules import Market
from haggler.envs.talk import FAREWELL

GuardDecision = Literal["allow", "hold", "veto"]
_LOSSES = ("below_cost", "loss")  # violations that a game's limits explain, with their amounts
logger = logging.getLogger(__name__)


class Verdict(NamedTuple):
    """The guard's decision on a move, for the operator alone. A counterpart sees only an allowed or approved move."""

    decision: GuardDecision
    move: Any  # with the words that go out; None after a veto
    rule: str = ""
    reason: str = ""


@dataclass(frozen=True)
class Guard:
    rules: GuardRules = field(default_factory=GuardRules)
    name: str = "guard"

    def check_fit(self, market: Rules, products: Iterable[Product]) -> None:
        """Raises InputError if the game cannot be guarded, or the rules are for another game, role or currency."""
        self._limits(market).check_fit(self.name, market, products)

    def unsellable(self, market: Market, products: Iterable[Product]) -> list[str]:
        """A warning for each product on which no price passes."""
        warnings = []
        for product in products:
            best = highest_ask(self.rules, product, market.role == "buyer")
            if finding := Sale(product, best, best, market.role == "buyer").veto(self.rules):
                warnings.append(f"The guard allows no deal on {product.sku!r}: at best, {finding.reason}.")
        return warnings

    def shown(self, view: Any) -> Any:
        """The view that the player is given. Behind a reserve it lacks the true cost, so no move can reveal that."""
        if self.rules.reserve and isinstance(view, SellerView) and view.market.role == "seller":
            return view._replace(product=with_cost_hidden(view.product))
        return view

    def judge(self, view: Any, move: Any, age: float = 0) -> Verdict:
        """Allows, holds or vetoes a move. `view` is what it answers, and `age` the seconds for which it has stood."""
        limits = self._limits(view.market)
        if not limits.is_well_formed(move) or not isinstance(move.reply, str):
            problem = move.problem if isinstance(getattr(move, "problem", None), str) else ""
            return Verdict("veto", None, "unreadable", encodable(problem) or "not a well-formed move")
        if (violation := view.market.violation(view, move)) and violation not in _LOSSES:
            return Verdict("veto", None, violation, "it breaks the game's own rules")
        if self.rules.offer_expiry is not None and age >= self.rules.offer_expiry:
            return Verdict("veto", None, "offer_expiry", f"it was made {age:.0f} seconds ago")
        stakes = view.market.stakes(view, move)
        if finding := limits.veto(view, stakes):
            return Verdict("veto", None, *finding)
        if stakes is None:  # it quits; a new move leaves out any other field that the player has set
            return Verdict("allow", type(move)("quit", talk=FAREWELL, reply=move.reply))
        words, objection = limits.words(view, move, stakes)
        move = move._replace(talk=words, problem="")
        if finding := limits.hold(view, stakes):
            return Verdict("hold", move, *finding)
        return Verdict("allow", move, *(objection or ()))

    def stakes(self, view: Any, move: object) -> Stakes | None:
        """What a move would bind us to. It need not have been judged, and so may be anything."""
        stakes: Stakes | None = None
        if self._limits(view.market).is_well_formed(move):
            stakes = view.market.stakes(view, move)
        return stakes

    def fallback(self, view: Any, failed: object = None, rule: str = "", may_hold: bool = True) -> Verdict:
        """The scripted move that replaces one which failed by `rule`. It is never a veto.

        It names only the reserve, or terms that are already public, since any others would show where a limit is.
        """
        for move in self._limits(view.market).firm_moves(view, failed, rule):
            verdict = self.judge(view, move)
            if verdict.decision == "allow" or (verdict.decision == "hold" and may_hold):
                return verdict
        # Quitting was vetoed for a bid that nobody approved.
        return Verdict("allow", move._replace(talk=FAREWELL))

    def _limits(self, market: Rules) -> Limits:
        if isinstance(market, Market):
            return MarketLimits(self.rules)
        if isinstance(market, Duel):
            return TermLimits(self.rules)
        if isinstance(market, MultiProduct):
            return MenuLimits(self.rules)
        raise InputError(
            f"--guard: {market.name!r} cannot be guarded, since its moves name no price or terms to set a limit on; "
            "the market, multi-product and two-sided games can"
        )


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


def approve_all(view: Any, held: Verdict) -> bool:
    """For an evaluation, in which no deal is real."""
    return True


class Guarded:
    """A player whose every move has crossed the gate. A held move is played only if `approve` says so."""

    def __init__(self, player: Player, guard: Guard, approve: Callable[[Any, Verdict], bool] | None = None) -> None:
        self.player, self.guard, self.approve = player, guard, approve
        self.verdicts: Counter[tuple[GuardDecision, str]] = Counter()  # of the proposals so far, by decision and rule
        self.vetoes: list[Veto] = []
        self._has_warned = False

    @property
    def rng(self) -> random.Random | None:
        return getattr(self.player, "rng", None)

    def act(self, views: Sequence[Any]) -> list[Any]:
        self.check_fit(views)
        proposals = zip(views, self.player.act([self.guard.shown(view) for view in views]), strict=True)
        return [self.checked(view, move) for view, move in proposals]

    def check_fit(self, views: Sequence[Any]) -> None:
        if views:
            self.guard.check_fit(views[0].market, [view.product for view in views if isinstance(view, SellerView)])
        if any(view.seat and not isinstance(view.market, Duel) for view in views):
            raise InputError(f"--guard: in {views[0].market.name}, {OTHER_SEATS}")

    def checked(self, view: Any, move: Any) -> Any:
        """What is played for a proposal. A failure to answer passes through."""
        if move is None or isinstance(move, Failure):
            return move
        verdict = self.guard.judge(view, move)
        self.verdicts[verdict.decision, verdict.rule] += 1
        if verdict.decision == "veto":
            self.vetoes.append(Veto(len(view.own_turns()), verdict.rule, verdict.reason))
            # A fallback has no `reply`, so the model's later context shows what was played, in its own dialect.
            verdict = self.guard.fallback(view, move, verdict.rule)
        if verdict.decision == "hold" and not self._is_approved(view, verdict):
            verdict = self.guard.fallback(view, verdict.move, REJECTED, may_hold=False)
        return verdict.move

    def _is_approved(self, view: Any, held: Verdict) -> bool:
        if self.approve:
            return self.approve(view, held)
        if not self._has_warned:
            logger.warning("A move was not played, as %s and no `approve` function was given.", held.reason)
            self._has_warned = True
        return False
