"""The dialogue dialect: private thought, a target, free talk and one action, in real money."""

import re

from haggler.envs.dialect import MAX_REPLY_CHARACTERS, Dialect, after_thinking, as_text, quoted, unreadable
from haggler.envs.money import dollars, parse_money
from haggler.envs.moves import LETTERS, Move, SellerView
from haggler.envs.rules import Market

MAX_DESCRIPTION_CHARACTERS = 1000
TAGS = ("thought", "target", "talk", "action")
_TAG = re.compile(rf"(</?(?:{'|'.join(TAGS)})>)")
_EXPECTED_TAGS = [tag for name in TAGS for tag in (f"<{name}>", f"</{name}>")]
_TARGET = re.compile(r"(?:buyer )?([a-z])", re.IGNORECASE | re.ASCII)
_ACTION = re.compile(r"\[QUIT\]\.?|\[(SELL|DEAL)\] ?(.{1,30}?)\.?")


def _report(buyer: int, move: Move) -> str:
    deed = {"accept": "accepts", "quit": "has left"}.get(move.kind) or f"bids {dollars(move.price or 0)}"
    return f"Buyer {LETTERS[buyer]} {deed}." + (f" <said>{quoted(move.talk)}</said>" if move.talk else "")


class Dialogue(Dialect):
    def instructions(self, market: Market) -> str:
        delay = f" Each message after your first multiplies that score by {market.discount}."
        return (
            f"You are selling one item. There are {market.buyers} buyers with private budgets, and each hears only "
            f"what you say to it. You have {market.turns} messages in all and {market.turns_per_buyer} for any one "
            "buyer; after that the buyer is out, and so is its bid. The first deal ends the game.\n"
            "A deal scores (price - cost) / (list price - cost), at most 1."
            f"{delay if market.discount < 1 else ''} No deal scores 0. You score -1 for offering or accepting less "
            "than your cost, addressing a buyer who is out, or replying in any form but this:\n"
            "<thought>private reasoning</thought>\n<target>Buyer A</target>\n<talk>what that buyer reads</talk>\n"
            "<action>one action</action>\n"
            'The action is "[SELL] $1234.50" to offer a price, "[DEAL] $1234.50" to accept that buyer\'s standing bid '
            'at exactly that price, or "[QUIT]" to end the game. Only the action binds.'
        )

    def observation(self, view: SellerView) -> str:
        if view.exchanges:
            move, answer = view.exchanges[-1]
            lines = [_report(move.buyer, answer)] if answer and move.buyer is not None else []
        else:
            product = view.product
            lines = [f"Item: {as_text(product.title)}"]
            if product.description:
                lines.append(f"Description: {as_text(product.description[:MAX_DESCRIPTION_CHARACTERS])}")
            lines.append(f"List price: {dollars(product.list_price)}. Your private cost: {dollars(product.cost)}.")
            lines += [_report(buyer, opening) for buyer, opening in enumerate(view.openings)]
        standing = "; ".join(
            f"Buyer {LETTERS[buyer]} {dollars(bid)} ({view.market.turns_per_buyer - view.messages[buyer]} left)"
            for buyer, bid in view.standing_bids.items()
        )
        return "\n".join([*lines, f"Standing bids: {standing or 'none'}. Messages left in all: {view.turns_left}."])

    def read(self, reply: str, view: SellerView) -> Move:
        if len(reply) > MAX_REPLY_CHARACTERS:
            return unreadable(reply, f"longer than {MAX_REPLY_CHARACTERS} characters")
        parts = _TAG.split(after_thinking(reply))
        if parts[1::2] != _EXPECTED_TAGS or "".join(parts[::4]).strip():
            return unreadable(reply, "expected <thought>, <target>, <talk> and <action>, once each and nothing else")
        _, target, talk, action = (part.strip() for part in parts[2::4])
        if not (act := _ACTION.fullmatch(action)):
            return unreadable(reply, 'expected one action: "[SELL] $1234.50", "[DEAL] $1234.50" or "[QUIT]"')
        if not act[1]:
            return Move("quit", talk=talk, reply=reply)
        if not (addressed := _TARGET.fullmatch(target)):
            return unreadable(reply, 'expected one target, such as "Buyer A"')
        buyer = LETTERS.index(addressed[1].upper())
        try:
            price = parse_money(act[2])
        except ValueError as error:
            return unreadable(reply, str(error))
        if act[1] == "SELL":
            return Move("offer", buyer, price, talk, reply)
        if (bid := view.standing_bids.get(buyer, price)) != price:
            return unreadable(reply, f"[DEAL] must name the standing bid, {dollars(bid)}")
        return Move("accept", buyer, None, talk, reply)

    def write(self, move: Move, view: SellerView) -> str:
        if move.kind == "unreadable":
            return move.reply
        if move.buyer is None:
            talk, action = "I will keep it for now.", "[QUIT]"
        elif move.price is None:
            talk, action = "It's a deal.", f"[DEAL] {dollars(view.standing_bids.get(move.buyer, 0))}"
        else:
            talk, action = f"I can sell it for {dollars(move.price)}.", f"[SELL] {dollars(move.price)}"
        contents = (
            f"Messages left: {view.turns_left}.",
            f"Buyer {LETTERS[move.buyer or 0]}",
            as_text(move.talk) or talk,
            action,
        )
        return "\n".join(f"<{tag}>{content}</{tag}>" for tag, content in zip(TAGS, contents, strict=True))
