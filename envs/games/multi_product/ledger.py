"""The game's moves, and how it stands after them. Items count from 0 here, and from 1 in prompts."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from haggler.envs.multiparty.record import PartyView, Round

if TYPE_CHECKING:
    from haggler.envs.games.multi_product.game import MultiProduct

SELLER = 0
LETTERS = " ABCDEFGHIJKL"  # of the buyers, by seat
NO_TARGET = "expected a buyer of this game as the target"  # an unreadable reply's problem
Violation = Literal["below_cost", "inactive_target", "sold_item", "bad_target", "bad_format"]
Prices = dict[int, int]  # cents, by item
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
        if quote.verb == "deal":
            for item, price in prices.items():
                self.sales[item] = buyer, price
                for bids in self.bids.values():
                    bids.pop(item, None)


def rules_in(view: PartyView) -> "MultiProduct":
    return cast("MultiProduct", view.market)
