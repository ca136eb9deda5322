"""The compact dialect: one short move, with prices as whole percentages of the list price.

Its numbers are on the game's own scale in both roles, so one grammar and one adapter serve both.
"""

import math
import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from haggler.envs.catalog.money import dollars
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.tagged import read_forgivingly
from haggler.envs.market.moves import LETTERS, Move, SellerView, unreadable
from haggler.envs.market.roles import ROLES, mirrored

if TYPE_CHECKING:
    from haggler.envs.market.rules import Market

_MOVE = re.compile(
    r"(?:(?P<quit>quit)|accept (?P<accepted>[a-z])|(?P<asked>[a-z])(?: list| ?(?P<percent>[0-9]{1,3})%?))\.?",
    re.IGNORECASE | re.ASCII,
)
LONGEST_MOVE = 16  # characters, give or take spaces
_TASKS = {
    "seller": (
        "Sell one item to one of the buyers {}, for as much as you can and never below your cost. "
        "Prices are percentages of the list price."
    ),
    "buyer": (
        "Buy one item from one of the sellers {}, for as little as you can and never above your budget. "
        "Prices are written as points, and more points are better for you: 100 points is the best price, and each "
        'point fewer adds 1% of it to what you pay. "Cost 40" means that fewer than 40 points would break your budget.'
    ),
}


def percent_within(price: int, list_price: int) -> int:
    """The largest percentage whose price, `list_price * percent // 100`, is no more than `price`."""
    return (100 * price + 99) // list_price


def percent_covering(price: int, list_price: int) -> int:
    """The smallest percentage whose price is at least `price`."""
    return math.ceil(100 * price / list_price)


class Compact(Dialect):
    def instructions(self, market: "Market") -> str:
        delay = (
            f"Each message after the first multiplies your gain by {market.discount}. " if market.discount < 1 else ""
        )
        role = ROLES[market.role]
        return (
            f"{_TASKS[market.role].format(', '.join(LETTERS[: market.buyers]))} "
            f"You have {market.turns} messages, at most {market.turns_per_buyer} for any {role.other}. {delay}"
            f'Before each you see the {role.other}s still in, highest bid first. "B40! A30 C T4" means that B bids 40 '
            "and can hear only one more message, A bids 30, C has not moved since its opening bid, and you have 4 "
            'messages left. Reply with one move and nothing else: "A85" asks A for 85, "A list" asks A for the '
            f'{role.public_price}, "accept A" takes its bid, and "quit" walks away.'
        )

    def observation(self, view: SellerView) -> str:
        # Tokens are the budget on a CPU. Beyond that, a small model learns much faster when each bid stands next to
        # its buyer, in order, with last chances marked, than when it must gather them from earlier turns.
        market, product, _openings, exchanges, bids, messages = view
        list_price, turns_left = product.list_price, market.turns - len(exchanges)
        all_but_one = market.turns_per_buyer - 1
        text = "" if exchanges else f"Cost {percent_covering(product.cost, list_price)}. "
        for _, buyer, bid in sorted([(-bid, buyer, bid) for buyer, bid in enumerate(bids) if bid is not None]):
            shown = percent_within(bid, list_price) if messages[buyer] or not exchanges else ""
            last_chance = "!" if turns_left == 1 or messages[buyer] == all_but_one else ""
            text += f"{LETTERS[buyer]}{shown}{last_chance} "
        return f"{text}T{turns_left}"

    def read(self, reply: str, view: SellerView) -> Move:
        return read_forgivingly(self._read, reply, view)

    def _read(self, reply: str, view: SellerView) -> Move:
        read = _read if len(reply) > LONGEST_MOVE else _read_short
        return read(reply, view.product.list_price, view.market.role)

    def write(self, move: Move, view: SellerView) -> str:
        if move.kind == "unreadable":
            return move.reply
        if move.buyer is None:
            return "quit"
        if move.price is None:
            return f"accept {LETTERS[move.buyer]}"
        list_price, cost = view.product.list_price, view.product.cost
        # Rounding down keeps every buyer who would have accepted, but must not turn a legal offer into a loss.
        percent = min(percent_within(max(0, move.price), list_price), 999)
        if move.price >= cost:
            percent = max(percent, percent_covering(cost, list_price))
        return f"{LETTERS[move.buyer]}{' list' if move.price == list_price or percent == 100 else percent}"

    def grammar(self, market: "Market") -> tuple[str, ...]:
        return _grammar(market.buyers)


def _read(reply: str, list_price: int, role: str) -> Move:
    match = _MOVE.fullmatch(reply.strip())
    if not match:
        return unreadable(reply, 'expected one move, such as "A85", "A list", "accept A" or "quit"')
    quits, accepted, asked, percent = match.groups()
    if quits:
        return Move("quit", reply=reply)
    if accepted:
        return Move("accept", LETTERS.index(accepted.upper()), talk="It's a deal.", reply=reply)
    price = list_price * int(percent or 100) // 100
    # More than 200 points would have a seller pay the buyer. None accepts that, nor needs to read it.
    real = price if role == "seller" else max(0, mirrored(price, list_price))
    return Move("offer", LETTERS.index(asked.upper()), price, f"{ROLES[role].proposal} {dollars(real)}.", reply)


_read_short = lru_cache(maxsize=4096)(_read)  # games on one product keep making the same few moves


@cache
def _grammar(buyers: int) -> tuple[str, ...]:
    letters = LETTERS[:buyers]
    offers = [f"{letter}{price}" for letter in letters for price in (" list", *range(99, -1, -1))]
    return (*offers, *(f"accept {letter}" for letter in letters), "quit")
