"""The dialogue dialect: private thought, a target, free talk and one action, in real money."""

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from haggler.envs.catalog.money import dollars, parse_money
from haggler.envs.engine.dialect import AMOUNT, FREE_TEXT, Form, as_text, either, in_tags, quoted
from haggler.envs.engine.tagged import TaggedDialect
from haggler.envs.market.dialects.compact import percent_covering, percent_within
from haggler.envs.market.dialects.talk import talk_for
from haggler.envs.market.moves import LETTERS, Move, SellerView
from haggler.envs.market.roles import ROLES

if TYPE_CHECKING:
    from haggler.envs.market.rules import Market

MAX_DESCRIPTION_CHARACTERS = 1000
TAGS = ("thought", "target", "talk", "action")


class _Words:
    """One role's words, made once, since reading and writing them is most of the environment's step."""

    def __init__(self, name: str, tag: str, score: str, overstep: str, parting: str) -> None:
        self.role, self.tag, self.score, self.overstep, self.parting = ROLES[name], tag, score, overstep, parting
        self.bid, self.names = self.role.bid, [f"{self.role.other.capitalize()} {letter}" for letter in LETTERS]
        self.target = re.compile(rf"(?:{self.role.other} )?([a-z])", re.IGNORECASE | re.ASCII)
        self.action = re.compile(rf"\[QUIT\]\.?|\[({tag}|DEAL)\] ?(.{{1,30}}?)\.?")


_WORDS = {
    "seller": _Words("seller", "SELL", "(price - cost) / (list price - cost)", "less", "I will keep it for now."),
    "buyer": _Words("buyer", "BUY", "(budget - price) / (budget - best price)", "more", "I will do without for now."),
}
_SCORES_OF_RICHEST = {
    "seller": "(price - cost) / (highest budget - cost)",
    "buyer": "(budget - price) / (budget - lowest cost)",
}
MoneyWriter = Callable[[int], str]


def _voice(view: SellerView) -> tuple[_Words, MoneyWriter]:
    """The role's words, and what writes a price in the game as real money."""
    if view.market.role == "seller":
        return _WORDS["seller"], dollars
    return _WORDS["buyer"], lambda price: dollars(max(0, view.market.real_price(price, view.product.list_price)))


def _report(buyer: int, move: Move, words: _Words, money: MoneyWriter) -> str:
    deed = {"accept": "accepts", "quit": "has left"}.get(move.kind) or f"{words.bid}s {money(move.price or 0)}"
    return f"{words.names[buyer]} {deed}." + (f" <said>{quoted(move.talk)}</said>" if move.talk else "")


def _working(move: Move, view: SellerView) -> str:
    """A teacher's thought: the shares of the list price on which its move depends, and then the share that it asks.

    A small model cannot compare, divide and multiply in one step, so each result is written beside its operands.
    """
    (_, money), bids, product = _voice(view), view.standing_bids, view.product
    best = max(bids, key=bids.__getitem__)
    if view.market.role != "seller":  # whose prices are no shares of list
        return f"Best {money(bids[best])}, {LETTERS[best]}."
    of_list = f"of {money(product.list_price)}"
    if view.exchanges:
        share = percent_within(bids[best], product.list_price)
        working = f"Best {money(bids[best])} {of_list}, {share}%, {LETTERS[best]}."
    else:
        working = f"Limit {money(product.cost)} {of_list}, {percent_covering(product.cost, product.list_price)}%."
    if move.price is not None and move.price != product.list_price:
        step = 100 // view.market.price_steps or 1
        share = math.ceil(percent_covering(move.price, product.list_price) / step) * step
        working += f" Ask {share}% {of_list}, {money(move.price)}."
    return working


class Dialogue(TaggedDialect):
    def tags(self, market: "Market") -> tuple[str, ...]:
        return TAGS

    def instructions(self, market: "Market") -> str:
        words, role = _WORDS[market.role], ROLES[market.role]
        delay = (
            f" Each message after your first multiplies that score by {market.discount}." if market.discount < 1 else ""
        )
        other = role.other
        score = words.score if market.denominator == "list" else _SCORES_OF_RICHEST[market.role]
        return (
            f"You are {role.doing} one item. There are {market.buyers} {other}s with private {role.their_limit}s, and "
            f"each hears only what you say to it. You have {market.turns} messages in all and {market.turns_per_buyer} "
            f"for any one {other}; after that the {other} is out, and so is its {role.bid}. The first deal ends the "
            f"game.\nA deal scores {score}, at most 1.{delay} No deal scores 0. You score -1 for offering or "
            f"accepting {words.overstep} than your {role.limit}, addressing a {other} who is out, or replying in any "
            f"form but this:\n<thought>private reasoning</thought>\n<target>{words.names[0]}</target>\n"
            f"<talk>what that {other} reads</talk>\n<action>one action</action>\n"
            f'The action is "[{words.tag}] $1234.50" to offer a price, "[DEAL] $1234.50" to accept that {other}\'s '
            f'standing {role.bid} at exactly that price, or "[QUIT]" to end the game. Only the action binds.'
        )

    def observation(self, view: SellerView) -> str:
        market, product, openings, exchanges, bids, messages = view
        words, money = _voice(view)
        if exchanges:
            move, answer = exchanges[-1]
            lines = [_report(move.buyer, answer, words, money)] if answer and move.buyer is not None else []
        else:
            # Here and not in the instructions, which some chat templates leave out.
            lines = [market.extra_instructions] if market.extra_instructions else []
            lines.append(f"Item: {as_text(product.title)}")
            if product.description:
                lines.append(f"Description: {as_text(product.description[:MAX_DESCRIPTION_CHARACTERS])}")
            public = f"{words.role.public_price.capitalize()}: {money(product.list_price)}."
            lines.append(f"{public} Your private {words.role.limit}: {money(product.cost)}.")
            lines += [_report(buyer, opening, words, money) for buyer, opening in enumerate(openings)]
        names, most = words.names, market.turns_per_buyer
        standing = "; ".join(
            [f"{names[b]} {money(bid)} ({most - messages[b]} left)" for b, bid in enumerate(bids) if bid is not None]
        )
        lines.append(f"Standing {words.bid}s: {standing or 'none'}. Messages left in all: {view.turns_left}.")
        return "\n".join(lines)

    def decode(self, contents: dict[str, str], view: SellerView) -> Move:
        words, money = _voice(view)
        if not (act := words.action.fullmatch(contents["action"])):
            raise ValueError(f'expected one action: "[{words.tag}] $1234.50", "[DEAL] $1234.50" or "[QUIT]"')
        if not act[1]:
            return Move("quit")
        if not (addressed := words.target.fullmatch(contents["target"])):
            raise ValueError(f'expected one target, such as "{words.names[0]}"')
        buyer = LETTERS.index(addressed[1].upper())
        price = view.market.real_price(parse_money(act[2]), view.product.list_price)
        if act[1] != "DEAL":
            return Move("offer", buyer, price)
        if (bid := view.standing_bids.get(buyer, price)) != price:
            raise ValueError(f"[DEAL] must name the standing {words.bid}, {money(bid)}")
        return Move("accept", buyer)

    def form(self, view: SellerView) -> Form:
        words, money = _voice(view)
        patterns = []
        for name, bid in zip(words.names, view.bids, strict=False):
            # A deal's price only repeats the bid, and any other could not be read.
            deal = AMOUNT if bid is None else re.escape(money(bid))
            action = either(rf"\[{words.tag}\] {AMOUNT}", rf"\[DEAL\] {deal}", r"\[QUIT\]")
            patterns.append(in_tags(thought=FREE_TEXT, target=name, talk=FREE_TEXT, action=action))
        return tuple(patterns)

    def demonstrate(self, move: Move, view: SellerView) -> str:
        if move.kind == "unreadable":
            return move.reply
        _, money = _voice(view)
        spoken = move._replace(talk=move.talk or talk_for(move, view, money))
        return self.joined(self.encode(spoken, view) | {"thought": _working(move, view)}, view)

    def encode(self, move: Move, view: SellerView) -> dict[str, str]:
        words, money = _voice(view)
        if move.buyer is None:
            talk, action = words.parting, "[QUIT]"
        elif move.price is None:
            talk, action = "It's a deal.", f"[DEAL] {money(view.standing_bids.get(move.buyer, 0))}"
        else:
            talk, action = f"{words.role.proposal} {money(move.price)}.", f"[{words.tag}] {money(move.price)}"
        thought, target = f"Messages left: {view.turns_left}.", words.names[move.buyer or 0]
        return {"thought": thought, "target": target, "talk": as_text(move.talk) or talk, "action": action}
