"""The guard for deals of several terms: limits on each term, and a least total value."""

from typing import Literal, NamedTuple, cast

from haggler.agents.guard.rules import GuardRules
from haggler.configs.errors import InputError, suggest
from haggler.envs.duel.dialects import show_deal
from haggler.envs.duel.faults import fault
from haggler.envs.duel.rules import Deal, DuelView, Message, deals_of
from haggler.envs.engine.core import ROUNDING
from haggler.envs.games.multi_issue.game import MultiIssue
from haggler.envs.games.multi_issue.issues import Issue

KEYS = {"terms", "min_value", "offer_expiry"}  # the rest are for one price
SHIPPED = "default"  # whose limits on a price say nothing here, and are passed over


class TermsVerdict(NamedTuple):
    """As `Verdict`. No move is held, and words are always written from the move."""

    decision: Literal["allow", "veto"]
    move: Message | None
    rule: str = ""
    reason: str = ""


def check_fit(place: str, rules: GuardRules, market: MultiIssue) -> None:
    if place != SHIPPED and (others := sorted(rules.model_fields_set - KEYS)):
        raise InputError(f"{place}: {others[0]} is for a single price; in {market.name}, use terms and min_value")
    for name in rules.terms or ():
        if name not in market.issues:
            raise InputError(f"{place}: terms: {name!r} is not an issue of {market.name}{suggest(name, market.issues)}")
        try:
            if not allowed_values(rules, name, market.issues[name]):
                raise ValueError("no value is within its limits")
        except ValueError as error:
            raise InputError(f"{place}: terms.{name}: {error}") from None


def allowed_values(rules: GuardRules, name: str, issue: Issue) -> list[int]:
    def value(words: str) -> float:
        if (found := issue.value_of(words)) is not None:
            return found
        if issue.options or not words.removeprefix("-").replace(".", "", 1).isdecimal():
            raise ValueError(f"expected {' | '.join(issue.options or ['a plain number'])}, not {words!r}")
        return float(words)

    if not (limit := (rules.terms or {}).get(name)):
        return list(issue.values)
    low, high = (
        end if words is None else value(words)
        for words, end in ((limit.min, issue.values[0]), (limit.max, issue.values[-1]))
    )
    listed = issue.values if limit.allowed is None else list(map(value, limit.allowed))
    return [option for option in issue.values if low <= option <= high and option in listed]


def judge(rules: GuardRules, view: DuelView, move: object, age: float = 0) -> TermsVerdict:
    """The gate. It trusts no field, since a player is anyone's code."""
    if not isinstance(move, Message) or not isinstance(move.reply, str) or move.kind not in ("offer", "accept", "quit"):
        return TermsVerdict("veto", None, "unreadable", "not a well-formed move")
    if move.kind == "quit":
        return TermsVerdict("allow", Message("quit", talk="I will leave it there. Thank you.", reply=move.reply))
    deal = view.standing if move.kind == "accept" else move.deal
    if move.kind == "offer" and not (isinstance(deal, tuple) and all(type(value) is int for value in deal)):
        return TermsVerdict("veto", None, "unreadable", "not a deal")
    if (broken := fault(view, move)) or deal is None:
        return TermsVerdict("veto", None, broken or "unreadable", "it breaks the game's own rules")
    if rules.offer_expiry is not None and age >= rules.offer_expiry:
        return TermsVerdict("veto", None, "offer_expiry", f"it was made {age:.0f} seconds ago")
    if found := broken_limit(rules, view, deal):
        return TermsVerdict("veto", None, *found)
    terms = show_deal(view.market, 1 - view.seat, deal)  # as the other side sees a split
    talk = f"It's a deal at {terms}." if move.kind == "accept" else f"I can offer {terms}."
    return TermsVerdict("allow", move._replace(deal=deal if move.kind == "offer" else None, talk=talk, problem=""))


def broken_limit(rules: GuardRules, view: DuelView, deal: Deal) -> tuple[str, str] | None:
    market = cast(MultiIssue, view.market)
    for (name, issue), value in zip(market.issues.items(), market.seen_by(view.seat, deal), strict=True):
        if value not in allowed_values(rules, name, issue):
            return "terms", f"{name} may not be {issue.options[value] if issue.options else value}"
    points = sum(market.points(view.seat, view.facts, deal))
    if rules.min_value is not None and points < rules.min_value - ROUNDING:
        return "min_value", f"it is worth {points:.12g} points, and the least is {rules.min_value:.12g}"
    return None


def fallback(rules: GuardRules, view: DuelView) -> TermsVerdict:
    """The move that replaces a veto: our last offer again, or at first our best deal. So it shows no limit.

    It takes a standing offer that is worth as much to us, or on the last message any that passes.
    """
    own = view.market.own_surpluses(view.seat, view.facts)
    earlier = (said.deal for said in reversed(view.said) if said.deal)
    best_first = (deals_of(view.market)[place] for place in (-own).argsort(kind="stable") if own[place] >= 0)
    offers = (judge(rules, view, Message("offer", deal)) for deals in (earlier, best_first) for deal in deals)
    firm = next((verdict for verdict in offers if verdict.move), None)
    if firm and firm.move and firm.move.deal:
        taken = judge(rules, view, Message("accept"))
        good = view.standing and view.surplus(view.standing) >= view.surplus(firm.move.deal)
        if taken.move and (good or view.turns_left == 1):
            return taken
        if view.turns_left > 1:
            return firm
    return judge(rules, view, Message("quit"))
