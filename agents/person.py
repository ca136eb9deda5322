"""A person at the terminal, in any seat of any game.

As the market's seller and in two-sided games a person reads and types plain amounts, and elsewhere what a model
would. scripts/customer.py has a buyer in the market, who writes in words.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from haggler.envs.catalog.money import amount, parse_money
from haggler.envs.duel.dialects import read_deal, show_deal
from haggler.envs.duel.moves import DuelView, Message, Term
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import AnyView, Failure, dialect_of
from haggler.envs.engine.dialect import as_text
from haggler.envs.engine.translation import in_language
from haggler.envs.language import plain_numbers
from haggler.envs.market.moves import LETTERS, Move, SellerView
from haggler.envs.market.roles import ROLES, real_money

HELPS = {
    "seller": '"A 85.50" asks buyer A that much, "A 85%" that share of list, "A list" all of it; "accept A"; "quit".',
    "buyer": '"A 115.50" offers seller A that much, "A 115%" that share of the best price, "A best" the best price; '
    '"accept A"; "quit".',
}
_OFFER = re.compile(r"([a-z]) ?(?:(list|best)|([0-9]{1,3}) ?%|(.+))")


class Manner(NamedTuple):
    """How one kind of seat is spoken to. Each part takes the seat's view."""

    scene: Callable[[Any], str]  # before its first move
    news: Callable[[Any], str]  # before each move
    read: Callable[[str, Any], Any]  # raises ValueError, with advice, for a slip
    at_end_of_input: Any


class Person:
    """A slip of the keyboard is asked again, where a model's would be a violation. A loss is not a slip."""

    def __init__(self, say: Callable[[str], None], ask: Callable[[str], str]) -> None:
        self.say, self.ask = say, ask

    def act(self, views: Sequence[AnyView]) -> list[Any]:
        return [self._move(view) for view in views]

    def manner(self, view: AnyView) -> Manner:
        return _MANNERS.get(type(view), _AS_A_MODEL)

    def _move(self, view: AnyView) -> Any:
        manner = self.manner(view)
        if not view.own_turns():
            self.say(manner.scene(view))
        self.say(f"\n{manner.news(view)}")
        while True:
            try:
                return manner.read(self.ask("> "), view)
            except EOFError:
                return manner.at_end_of_input
            except ValueError as advice:
                self.say(str(advice))


def _sellers_scene(view: SellerView) -> str:
    market, product, role = view.market, view.product, ROLES[view.market.role]
    public, limit = (real_money(market, product, price) for price in (product.list_price, product.cost))
    scene = (  # in the dialogue dialect's sentences, since those are what a language translates
        f"You are {role.doing} one item.\nItem: {as_text(product.title)}\n"
        f"{role.public_price.capitalize()}: {public}. Your private {role.limit}: {limit}."
    )
    limits = f"You have {market.turns} messages, and {market.turns_per_buyer} at most for any one {role.other}."
    return "\n".join([in_language(market, scene), limits, HELPS[market.role]])


def _sellers_news(view: SellerView) -> str:
    market, lines = view.market, []
    if view.exchanges and (buyer := view.exchanges[-1].move.buyer) is not None:
        leaves = "" if buyer in view.standing_bids else " and is out"
        lines.append(f"{LETTERS[buyer]} refuses{leaves}.{_said(view.exchanges[-1].answer)}")
    bids = []
    for buyer, bid in view.standing_bids.items():
        left = market.turns_per_buyer - view.messages[buyer]
        bids.append(f"{LETTERS[buyer]} {real_money(market, view.product, bid)} ({left} left)")
    lines.append(f"{ROLES[market.role].bid.capitalize()}s: {', '.join(bids)}")
    return "\n".join([*lines, f"Message {len(view.exchanges) + 1} of {market.turns}"])


def read_command(line: str, view: SellerView) -> Move:
    """Raises ValueError, with advice, on anything but a move to a buyer who is still in."""
    line, list_price = _plain(line, view.product.currency), view.product.list_price
    if line == "quit":
        return Move("quit")
    if accept := re.fullmatch("accept ([a-z])", line):
        move = Move("accept", LETTERS.index(accept[1].upper()))
    elif (offer := _OFFER.fullmatch(line)) and not (offer[4] or "")[:1].isalpha():
        price = parse_money(offer[4]) if offer[4] else list_price * int(offer[3] or 100) // 100
        move = Move("offer", LETTERS.index(offer[1].upper()), view.market.real_price(price, list_price))
    else:
        raise ValueError(HELPS[view.market.role])
    if view.market.violation(view, move) == "buyer_out":
        still_in = ", ".join(LETTERS[buyer] for buyer in view.standing_bids)
        raise ValueError(f"The {ROLES[view.market.role].other}s still in are {still_in}.")
    return move


def _duel_scene(view: DuelView) -> str:
    market = view.market
    brief = f"You are the {market.roles[view.seat]}. {market.brief(view.seat, view.facts)}"
    rules = f"You have {market.turns} messages between you. No deal scores 0, and offering or accepting a loss -1."
    return "\n".join([in_language(market, f"{market.setting()}\n\n{brief}\n"), rules, _how_to_offer(market)])


def _duel_news(view: DuelView) -> str:
    market, lines = view.market, []
    if (deal := view.standing) is not None:
        offer = f"The {market.roles[1 - view.seat]} offers {show_deal(market, view.seat, deal)}"
        lines.append(f"{offer}, worth {view.surplus(deal):+z,.10g} to you.{_said(view.messages[-1])}")
    if view.turns_left == 1:
        lines.append("This is the last message, so an offer would go unanswered.")
    return "\n".join([*lines, f"Message {len(view.messages) + 1} of {market.turns}"])


def read_message(line: str, view: DuelView) -> Message:
    """Raises ValueError, with advice, on anything that would break a rule, short of a loss."""
    market, line = view.market, re.sub(r"(?i)^offer\s+(?![=:\s])", "", line.strip())
    if (word := line.casefold().removesuffix(".")) in ("accept", "quit"):
        message = Message("accept" if word == "accept" else "quit")
    else:
        for values in (re.split("[;,]", line), line.split()):
            if len(values) == len(market.terms) and not re.search("[=:]", line):
                line = "; ".join(f"{term.name}={value}" for term, value in zip(market.terms, values, strict=True))
        message = Message("offer", read_deal(market, view.seat, plain_numbers(line, market.verbatim_names())))
    if (broken := market.violation(view, message)) == "nothing_to_accept":
        raise ValueError("There is no offer to accept yet.")
    if broken == "out_of_bounds":
        raise ValueError(f"That is out of bounds. {_how_to_offer(market)}")
    return message


def _how_to_offer(market: Duel) -> str:
    terms = "\n".join(f"  {term.name}: {_choices(term)}" for term in market.terms)
    return f'Type "accept", "quit", or an offer: each term as name=value, or only the values in this order.\n{terms}'


def _choices(term: Term) -> str:
    step = f", in steps of {term.values.step}" if term.values.step > 1 else ""
    return " | ".join(term.labels) or f"{term.values[0]} to {term.values[-1]}{step}"


def _read_reply(line: str, view: AnyView) -> Any:
    if (move := dialect_of(view).read(line, view)).problem:
        raise ValueError(move.problem)
    return move


def _plain(line: str, currency: str) -> str:
    """In lower case and ASCII digits. A price may be typed as it is shown, so the currency's sign becomes a $."""
    sign = re.escape(amount(0, currency).removesuffix("0.00").strip().lower())
    return re.sub(rf"{sign}(?= ?[0-9])", "$", " ".join(plain_numbers(line).lower().split()))


def _said(move: Any) -> str:
    return f" It says: {move.talk!r}" if move and move.talk else ""


_MANNERS: dict[type, Manner] = {
    SellerView: Manner(_sellers_scene, _sellers_news, read_command, Move("quit")),
    DuelView: Manner(_duel_scene, _duel_news, read_message, Message("quit")),
}
_AS_A_MODEL = Manner(
    lambda view: dialect_of(view).instructions(view.market),
    lambda view: dialect_of(view).observation(view),
    _read_reply,
    Failure.NO_ANSWER,
)
