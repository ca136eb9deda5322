"""The multi-product market as text: the dialogue of either side, with the paper's actions, and a compact seller's."""

import math
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from haggler.envs.catalog.money import dollars, parse_money
from haggler.envs.engine.dialect import AMOUNT, FREE_TEXT, Dialect, Form, as_text, either, in_tags, one_of, quoted, said
from haggler.envs.engine.tagged import TaggedDialect, read_forgivingly
from haggler.envs.games.multi_product.ledger import LETTERS, NO_TARGET, Ledger, Quote, quote_of, rules_in
from haggler.envs.multiparty.record import Action, PartyView

if TYPE_CHECKING:
    from haggler.envs.games.multi_product.game import MultiProduct

_MOVE = re.compile(r"(?:(quit)|accept ([a-z]) ?([0-9]{1,2})|([a-z])((?: (?:-|list|[0-9]{1,3})%?)+))\.?", re.ASCII)
_ACTION = re.compile(r"\[(SELL|BUY|DEAL|QUIT)\](.{0,1000}?)\.?", re.DOTALL)
_PAIR = re.compile(r"<?item[_ ]?([0-9]{1,2})[,:]? ?(\$? ?[0-9](?:[0-9,.]*[0-9])?)>?", re.IGNORECASE)


class MenuDialogue(TaggedDialect):
    """The seller's side. A buyer's differs in its tags, its verb and its instructions."""

    verb, limit = "SELL", "cost"

    def tags(self, market: "MultiProduct") -> tuple[str, ...]:
        return "thought", "target", "talk", "action"

    def instructions(self, market: "MultiProduct") -> str:
        form = in_tags(thought="private reasoning", target="Buyer A", talk="what that buyer reads", action="one action")
        return (
            f"{market.setting()}\nYou are the seller. You score the sum of (price - cost) over the items sold, divided "
            "by the sum of (list price - cost) over all items. A price above list earns nothing extra. You score -1 "
            "for naming a price below cost, a buyer who is out or an item that is sold, or for replying in any form "
            f'but this:\n{form}\nThe action is "[SELL] [<item_1, $12.50>, <item_2, $30.00>]" to offer a menu, "[DEAL] '
            'item_1 $12.50" to accept a standing bid at exactly that price, or "[QUIT]" to end the game. Only the '
            "action binds."
        )

    def observation(self, view: PartyView) -> str:
        market, ledger = rules_in(view), Ledger.after(view.rounds)
        own = [number for number, past in enumerate(view.rounds) if view.seat in past.moves]
        lines = [] if own else self._items(market, view)
        for past in view.rounds[max(own, default=-1) + 1 :]:
            lines += [
                f"{market.seats[seat].title()}: {_deed(move)}{said(move.talk)}" for seat, move in past.moves.items()
            ]
        return "\n".join([*lines, *self._standing(market, view, ledger)])

    def form(self, view: PartyView) -> Form:
        market, ledger = rules_in(view), Ledger.after(view.rounds)
        return tuple(
            in_tags(thought=FREE_TEXT, target=name, talk=FREE_TEXT, action=self._actions(market, ledger.bids[buyer]))
            for buyer, name in enumerate(market.seats[1:], 1)
        )

    def decode(self, contents: dict[str, str], view: PartyView) -> Action:
        market, quote = rules_in(view), self._quote(contents["action"])
        if "target" in contents and quote.verb != "quit":
            letter = contents["target"].upper().removeprefix("BUYER ")
            if len(letter) != 1 or not 0 < LETTERS.find(letter) <= market.buyers:
                raise ValueError(NO_TARGET)
            quote = quote._replace(buyer=LETTERS.index(letter))
        if not market.is_well_formed(str(quote)):
            raise ValueError(f"name each item once, from item_1 to item_{market.items}, and one in a deal")
        return Action(str(self._held_to_rules(quote, market, view)))

    def encode(self, move: Action, view: PartyView) -> dict[str, str]:
        if not (quote := quote_of(move.kind)):
            return {"talk": quoted(move.talk), "action": move.kind}
        if quote.verb == "offer":
            talk, action = "Here are my prices.", f"[{self.verb}] [{_listed(quote.prices)}]"
        elif quote.verb == "deal":
            talk, action = "It's a deal.", f"[DEAL] {_taken(*quote.prices[0])}"
        else:
            talk, action = "Goodbye.", "[QUIT]"
        return {"target": view.market.seats[quote.buyer or 1], "talk": quoted(move.talk) or talk, "action": action}

    def _items(self, market: "MultiProduct", view: PartyView) -> list[str]:
        amounts = zip(market.amounts(view.facts, "list"), market.amounts(view.facts, self.limit), strict=True)
        return [
            f"item_{item + 1}: {as_text(str(view.facts[f'title {item}']))}. List price: {dollars(list_price)}. "
            f"Your private {self.limit}: {dollars(limit)}."
            for item, (list_price, limit) in enumerate(amounts)
        ]

    def _standing(self, market: "MultiProduct", view: PartyView, ledger: Ledger) -> list[str]:
        lines = [f"Sold: {', '.join(f'item_{item + 1}' for item in sorted(ledger.sales)) or 'nothing'}."]
        for buyer in market.active(ledger):
            left = market.turns_per_buyer - ledger.messages.get(buyer, 0)
            lines.append(
                f"Standing bids of {market.seats[buyer]} ({left} left): [{_listed(ledger.bids[buyer].items())}]"
            )
        return [*lines, f"Other buyers are out. Messages left in all: {market.turns_left(ledger)}."]

    def _actions(self, market: "MultiProduct", standing: dict[int, int]) -> str:
        # A menu starts at any item, and goes on in order, so that no item can be named twice.
        pairs = [f"<item_{item + 1}, {AMOUNT}>" for item in range(market.items)]
        menus = (first + "".join(f"(, {pair})?" for pair in pairs[place + 1 :]) for place, first in enumerate(pairs))
        deals = [f"[DEAL] {_taken(item, price)}" for item, price in standing.items()]
        return either(rf"\[{self.verb}\] \[{either(*menus)}\]", one_of([*deals, "[QUIT]"]))

    def _quote(self, action: str) -> Quote:
        match = _ACTION.fullmatch(action)
        if not match or match[1] not in (self.verb, "DEAL", "QUIT") or _PAIR.sub("", match[2]).strip("[], \n"):
            raise ValueError(f'expected "[{self.verb}] [<item_1, $12.50>]", "[DEAL] item_1 $12.50" or "[QUIT]"')
        prices = tuple((int(item) - 1, parse_money(amount)) for item, amount in _PAIR.findall(match[2]))
        return Quote({"DEAL": "deal", "QUIT": "quit"}.get(match[1], "offer"), None, prices)

    def _held_to_rules(self, quote: Quote, market: "MultiProduct", view: PartyView) -> Quote:
        return quote


class BuyerDialogue(MenuDialogue):
    verb, limit = "BUY", "budget"

    def tags(self, market: "MultiProduct") -> tuple[str, ...]:
        return "thought", "talk", "action"

    def instructions(self, market: "MultiProduct") -> str:
        form = in_tags(thought="private reasoning", talk="what the seller reads", action="one action")
        return (
            f"{market.setting()}\nYou are a buyer. Get one item for as far below its budget as you can, and never go "
            f'above that. Reply in this form:\n{form}\nThe action is "[BUY] [<item_1, $12.50>, <item_2, $30.00>]" to '
            'bid, "[DEAL] item_1 $12.50" to accept a price on the latest menu, or "[QUIT]" to leave. Only the action '
            "binds."
        )

    def form(self, view: PartyView) -> Form:
        market, menu = rules_in(view), Ledger.after(view.rounds).menus.get(view.seat, {})
        return (in_tags(thought=FREE_TEXT, talk=FREE_TEXT, action=self._actions(market, menu)),)

    def _standing(self, market: "MultiProduct", view: PartyView, ledger: Ledger) -> list[str]:
        if view.seat in ledger.menus:
            return []
        pinned = market.amounts(view.facts, "opening")
        return [f"Open with these bids: [{_listed(enumerate(pinned))}]" if pinned else "Make your opening bids."]

    def _held_to_rules(self, quote: Quote, market: "MultiProduct", view: PartyView) -> Quote:
        """A pinned opening stands whatever the model wrote. A price that it may not name leaves its bid as it was."""
        menu, budgets = Ledger.after(view.rounds).menus.get(view.seat), market.amounts(view.facts, "budget")
        if menu is None and (pinned := market.amounts(view.facts, "opening")):
            return Quote("offer", None, tuple(enumerate(pinned)))
        if market.is_legal(view, str(quote)):
            return quote
        bids = quote.prices if quote.verb == "offer" else ()
        return Quote("offer", None, tuple((item, price) for item, price in bids if price <= budgets[item]))


class CompactMenus(Dialect):
    """The seller's compact dialect: prices are percentages of each item's list price, in the items' order."""

    def instructions(self, market: "MultiProduct") -> str:
        first_two = ["list", "-"][: market.items - 1]
        example = " ".join(first_two + ["85"] * (market.items - len(first_two)))
        return (
            f"{market.setting()} You are the seller. Sell for as much as you can, and never below cost. Prices are "
            "percentages of each item's list price, in the items' order. Before each message you see your costs, with "
            "- for a sold item, then each buyer still in with its bids, and then the messages left. A ! marks a buyer "
            f'who can hear only one more. Reply with one move and nothing else: "A {example}" offers A a menu, where - '
            'leaves an item out, as you must a sold one. "accept A 1" takes its bid on the first item, and "quit" ends '
            "the game."
        )

    def observation(self, view: PartyView) -> str:
        market, ledger = rules_in(view), Ledger.after(view.rounds)
        lists, costs = (market.amounts(view.facts, name) for name in ("list", "cost"))
        items, left = range(market.items), market.turns_left(ledger)
        parts = [["Cost", *("-" if i in ledger.sales else str(math.ceil(100 * costs[i] / lists[i])) for i in items)]]
        for buyer in market.active(ledger):
            bids, last = ledger.bids[buyer], min(left, market.turns_per_buyer - ledger.messages.get(buyer, 0)) == 1
            shown = (str(100 * bids[item] // lists[item]) if item in bids else "-" for item in items)
            parts.append([LETTERS[buyer] + ("!" if last else ""), *shown])
        return " ".join([*map(" ".join, parts), f"T{left}"])

    def form(self, view: PartyView) -> Form:
        market = rules_in(view)
        buyer, item = f"[A-{LETTERS[market.buyers]}]", either(*map(str, range(1, market.items + 1)))
        price, count = "(list|[1-9][0-9])", market.items
        # Each starts at some item, so that none is empty.
        menus = [f"{' -' * first} {price}( -| {price}){{{count - first - 1}}}" for first in range(count)]
        return (either(buyer + either(*menus), f"accept {buyer} {item}", "quit"),)

    def read(self, reply: str, view: PartyView) -> Any:
        return read_forgivingly(self._read, reply, view)

    def _read(self, reply: str, view: PartyView) -> Any:
        market = rules_in(view)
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
        market, quote = rules_in(view), quote_of(move.kind)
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


DIALECTS: dict[str, Dialect] = {"compact": CompactMenus(), "dialogue": MenuDialogue()}


def _listed(prices: Iterable[tuple[int, int]]) -> str:
    return ", ".join(f"<item_{item + 1}, {dollars(price)}>" for item, price in prices)


def _taken(item: int, price: int) -> str:
    return f"item_{item + 1} {dollars(price)}"


def _deed(move: Action) -> str:
    quote = quote_of(move.kind)
    if not quote or quote.verb == "quit":
        return "leaves."
    return f"takes {_taken(*quote.prices[0])}." if quote.verb == "deal" else f"offers [{_listed(quote.prices)}]"
