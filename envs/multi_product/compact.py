"""The seller's compact dialect: prices are percentages of each item's list price, in the items' order."""

import math
import re
from typing import Any, cast

from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.forgiving import read_forgivingly
from haggler.envs.engine.form import Form, either
from haggler.envs.multi_product.rules import LETTERS, NO_TARGET, Ledger, MultiProductRules, Quote, quote_of
from haggler.envs.multiparty.rules import Action, PartyView

_MOVE = re.compile(r"(?:(quit)|accept ([a-z]) ?([0-9]{1,2})|([a-z])((?: (?:-|list|[0-9]{1,3})%?)+))\.?", re.ASCII)


class CompactMenus(Dialect):
    def instructions(self, market: MultiProductRules) -> str:
        example = " ".join([*["list", "-"][: market.items - 1], *["85"] * market.items][: market.items])
        return (
            f"{market.setting()} You are the seller. Sell for as much as you can, and never below cost. Prices are "
            "percentages of each item's list price, in the items' order. Before each message you see your costs, with "
            "- for a sold item, then each buyer still in with its bids, and then the messages left. A ! marks a buyer "
            f'who can hear only one more. Reply with one move and nothing else: "A {example}" offers A a menu, where - '
            'leaves an item out, as you must a sold one. "accept A 1" takes its bid on the first item, and "quit" ends '
            "the game."
        )

    def observation(self, view: PartyView) -> str:
        market, ledger = cast(MultiProductRules, view.market), Ledger.after(view.rounds)
        lists, costs = (market.amounts(view.facts, name) for name in ("list", "cost"))
        items, left = range(market.items), market.turns_left(ledger)
        parts = [["Cost", *("-" if i in ledger.sales else str(math.ceil(100 * costs[i] / lists[i])) for i in items)]]
        for buyer in market.active(ledger):
            bids, last = ledger.bids[buyer], min(left, market.turns_per_buyer - ledger.messages.get(buyer, 0)) == 1
            shown = (str(100 * bids[item] // lists[item]) if item in bids else "-" for item in items)
            parts.append([LETTERS[buyer] + ("!" if last else ""), *shown])
        return " ".join([*map(" ".join, parts), f"T{left}"])

    def form(self, view: PartyView) -> Form:
        market = cast(MultiProductRules, view.market)
        buyer, item = f"[A-{LETTERS[market.buyers]}]", either(*map(str, range(1, market.items + 1)))
        price, count = "(list|[1-9][0-9])", market.items
        menus = (
            f"{' -' * first} {price}( -| {price}){{{count - first - 1}}}" for first in range(count)
        )  # none is empty
        return (either(buyer + either(*menus), f"accept {buyer} {item}", "quit"),)

    def read(self, reply: str, view: PartyView) -> Any:
        return read_forgivingly(self._read, reply, view)

    def _read(self, reply: str, view: PartyView) -> Any:
        market = cast(MultiProductRules, view.market)
        match = _MOVE.fullmatch(" ".join(reply.lower().split())) if len(reply) < 1000 else None
        if not match or (match[5] and len(match[5].split()) != market.items):
            return market.unreadable(reply, 'expected a buyer and a price or - for each item, "accept A 1" or "quit"')
        if match[1]:
            return Action("quit", reply=reply)
        if not 0 < (buyer := LETTERS.find((match[2] or match[4]).upper())) <= market.buyers:
            return market.unreadable(reply, NO_TARGET)
        if match[2]:
            ledger, item = Ledger.after(view.rounds), int(match[3]) - 1
            if not 0 <= item < market.items:
                return market.unreadable(reply, f"expected an item from 1 to {market.items}")
            return Action(str(Quote("deal", buyer, ((item, ledger.bids[buyer].get(item, 0)),))), reply=reply)
        words, lists = match[5].replace("%", "").replace("list", "100").split(), market.amounts(view.facts, "list")
        prices = tuple(
            (item, math.ceil(lists[item] * int(word) / 100)) for item, word in enumerate(words) if word != "-"
        )
        return Action(str(Quote("offer", buyer, prices)), reply=reply)

    def write(self, move: Action, view: PartyView) -> str:
        market, quote = cast(MultiProductRules, view.market), quote_of(move.kind)
        if not (quote and quote.buyer):
            return "quit" if quote else move.reply
        if quote.verb == "deal":
            return f"accept {LETTERS[quote.buyer]} {quote.prices[0][0] + 1}"
        lists, costs = (market.amounts(view.facts, name) for name in ("list", "cost"))
        words = ["-"] * market.items
        for item, price in quote.prices:
            # Rounding must not turn a legal price into a loss.
            least = math.ceil(100 * costs[item] / lists[item]) if price >= costs[item] else 0
            percent = max(round(100 * price / lists[item]), least)
            words[item] = "list" if percent == 100 else str(min(percent, 999))
        return " ".join([LETTERS[quote.buyer], *words])
