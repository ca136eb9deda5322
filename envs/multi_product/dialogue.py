"""The dialogue of either side, in real money and with the paper's actions."""

import re
from collections.abc import Iterable
from typing import Any, cast

from haggler.envs.catalog.money import dollars, parse_money
from haggler.envs.engine.dialect import MAX_REPLY_CHARACTERS, Dialect, as_text, quoted
from haggler.envs.engine.forgiving import read_forgivingly, tagged
from haggler.envs.engine.form import AMOUNT, FREE_TEXT, Form, either, in_tags, one_of
from haggler.envs.multi_product.rules import LETTERS, NO_TARGET, SELLER, Ledger, MultiProductRules, Quote, quote_of
from haggler.envs.multiparty.dialect import said
from haggler.envs.multiparty.rules import Action, PartyView

_ACTION = re.compile(r"\[(SELL|BUY|DEAL|QUIT)\](.{0,1000}?)\.?", re.DOTALL)
_PAIR = re.compile(r"<?item[_ ]?([0-9]{1,2})[,:]? ?(\$? ?[0-9](?:[0-9,.]*[0-9])?)>?", re.IGNORECASE)


class MenuDialogue(Dialect):
    """The seller's side. A buyer's differs in its tags, its verb and its instructions."""

    tags: tuple[str, ...] = ("thought", "target", "talk", "action")
    verb, limit = "SELL", "cost"

    def instructions(self, market: MultiProductRules) -> str:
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
        market, ledger = cast(MultiProductRules, view.market), Ledger.after(view.rounds)
        own = [number for number, past in enumerate(view.rounds) if view.seat in past.moves]
        lines = [] if own else self._items(market, view)
        for past in view.rounds[max(own, default=-1) + 1 :]:
            lines += [f"{market.seats[seat].title()}: {_deed(move)}{said(move)}" for seat, move in past.moves.items()]
        return "\n".join([*lines, *self._standing(market, view, ledger)])

    def form(self, view: PartyView) -> Form:
        market, ledger = cast(MultiProductRules, view.market), Ledger.after(view.rounds)
        return tuple(
            in_tags(thought=FREE_TEXT, target=name, talk=FREE_TEXT, action=self._actions(market, ledger.bids[buyer]))
            for buyer, name in enumerate(market.seats[1:], 1)
        )

    def read(self, reply: str, view: PartyView) -> Any:
        return read_forgivingly(self._read, reply, view, self.tags)

    def write(self, move: Action, view: PartyView) -> str:
        if not (quote := quote_of(move.kind)):
            return move.reply
        action = {"offer": f"[{self.verb}] [{_listed(quote.prices)}]", "quit": "[QUIT]"}.get(quote.verb)
        talk = quoted(move.talk) or {"offer": "Here are my prices.", "deal": "It's a deal."}.get(quote.verb, "Goodbye.")
        contents = {"thought": "", "target": view.market.seats[quote.buyer or 1], "talk": talk}
        contents["action"] = action or f"[DEAL] {_taken(*quote.prices[0])}"
        return in_tags(**{tag: contents[tag] for tag in self.tags})

    def _items(self, market: MultiProductRules, view: PartyView) -> list[str]:
        amounts = zip(market.amounts(view.facts, "list"), market.amounts(view.facts, self.limit), strict=True)
        return [
            f"item_{item + 1}: {as_text(str(view.facts[f'title {item}']))}. List price: {dollars(list_price)}. "
            f"Your private {self.limit}: {dollars(limit)}."
            for item, (list_price, limit) in enumerate(amounts)
        ]

    def _standing(self, market: MultiProductRules, view: PartyView, ledger: Ledger) -> list[str]:
        lines = [f"Sold: {', '.join(f'item_{item + 1}' for item in sorted(ledger.sales)) or 'nothing'}."]
        for buyer in market.active(ledger):
            left = market.turns_per_buyer - ledger.messages.get(buyer, 0)
            lines.append(
                f"Standing bids of {market.seats[buyer]} ({left} left): [{_listed(ledger.bids[buyer].items())}]"
            )
        return [*lines, f"Other buyers are out. Messages left in all: {market.turns_left(ledger)}."]

    def _actions(self, market: MultiProductRules, standing: dict[int, int]) -> str:
        # A menu starts at any item, and goes on in order, so that no item can be named twice.
        pairs = [f"<item_{item + 1}, {AMOUNT}>" for item in range(market.items)]
        menus = (first + "".join(f"(, {pair})?" for pair in pairs[place + 1 :]) for place, first in enumerate(pairs))
        deals = [f"[DEAL] {_taken(item, price)}" for item, price in standing.items()]
        return either(rf"\[{self.verb}\] \[{either(*menus)}\]", one_of([*deals, "[QUIT]"]))

    def _read(self, reply: str, view: PartyView) -> Any:
        market = cast(MultiProductRules, view.market)
        if len(reply) > MAX_REPLY_CHARACTERS or not (found := tagged(reply, self.tags)):
            return market.unreadable(reply, f"expected {', '.join(f'<{tag}>' for tag in self.tags)}, once each")
        contents = dict(zip(self.tags, found, strict=True))
        try:
            quote = self._quote(contents["action"])
        except ValueError as problem:
            return market.unreadable(reply, str(problem))
        if "target" in contents and quote.verb != "quit":
            letter = contents["target"].upper().removeprefix("BUYER ")
            if len(letter) != 1 or not 0 < LETTERS.find(letter) <= market.buyers:
                return market.unreadable(reply, NO_TARGET)
            quote = quote._replace(buyer=LETTERS.index(letter))
        if not market.is_well_formed(str(quote)):
            return market.unreadable(
                reply, f"name each item once, from item_1 to item_{market.items}, and one in a deal"
            )
        return Action(str(self._held_to_rules(quote, market, view)), contents["talk"], reply)

    def _quote(self, action: str) -> Quote:
        match = _ACTION.fullmatch(action)
        if not match or match[1] not in (self.verb, "DEAL", "QUIT") or _PAIR.sub("", match[2]).strip("[], \n"):
            raise ValueError(f'expected "[{self.verb}] [<item_1, $12.50>]", "[DEAL] item_1 $12.50" or "[QUIT]"')
        prices = tuple((int(item) - 1, parse_money(amount)) for item, amount in _PAIR.findall(match[2]))
        return Quote({"DEAL": "deal", "QUIT": "quit"}.get(match[1], "offer"), None, prices)

    def _held_to_rules(self, quote: Quote, market: MultiProductRules, view: PartyView) -> Quote:
        return quote


class BuyerDialogue(MenuDialogue):
    tags = ("thought", "talk", "action")
    verb, limit = "BUY", "budget"

    def instructions(self, market: MultiProductRules) -> str:
        form = in_tags(thought="private reasoning", talk="what the seller reads", action="one action")
        return (
            f"{market.setting()}\nYou are a buyer. Get one item for as far below its budget as you can, and never go "
            f'above that. Reply in this form:\n{form}\nThe action is "[BUY] [<item_1, $12.50>, <item_2, $30.00>]" to '
            'bid, "[DEAL] item_1 $12.50" to accept a price on the latest menu, or "[QUIT]" to leave. Only the action '
            "binds."
        )

    def form(self, view: PartyView) -> Form:
        market, menu = cast(MultiProductRules, view.market), Ledger.after(view.rounds).menus.get(view.seat, {})
        return (in_tags(thought=FREE_TEXT, talk=FREE_TEXT, action=self._actions(market, menu)),)

    def _standing(self, market: MultiProductRules, view: PartyView, ledger: Ledger) -> list[str]:
        if view.seat in ledger.menus:
            return []
        pinned = market.amounts(view.facts, "opening")
        return [f"Open with these bids: [{_listed(enumerate(pinned))}]" if pinned else "Make your opening bids."]

    def _held_to_rules(self, quote: Quote, market: MultiProductRules, view: PartyView) -> Quote:
        """A pinned opening stands whatever the model wrote. A price that it may not name leaves its bid as it was."""
        menu, budgets = Ledger.after(view.rounds).menus.get(view.seat), market.amounts(view.facts, "budget")
        if menu is None and (pinned := market.amounts(view.facts, "opening")):
            return Quote("offer", None, tuple(enumerate(pinned)))
        if market.is_legal(view, str(quote)):
            return quote
        bids = quote.prices if quote.verb == "offer" else ()
        return Quote("offer", None, tuple((item, price) for item, price in bids if price <= budgets[item]))


class BySeat(Dialect):
    """The seller's dialect in its seat. A buyer always speaks in dialogue."""

    tags = MenuDialogue.tags

    def __init__(self, sellers: Dialect) -> None:
        self.sellers = sellers

    def instructions(self, market: MultiProductRules) -> str:
        return self.sellers.instructions(market)

    def chat(self, view: PartyView) -> list[dict[str, str]]:
        return self._of(view).chat(view)

    def observation(self, view: PartyView) -> str:
        return self._of(view).observation(view)

    def form(self, view: PartyView) -> Form | None:
        return self._of(view).form(view)

    def read(self, reply: str, view: PartyView) -> Any:
        return self._of(view).read(reply, view)

    def write(self, move: Action, view: PartyView) -> str:
        return self._of(view).write(move, view)

    def _of(self, view: PartyView) -> Dialect:
        return self.sellers if view.seat == SELLER else BuyerDialogue()


def _listed(prices: Iterable[tuple[int, int]]) -> str:
    return ", ".join(f"<item_{item + 1}, {dollars(price)}>" for item, price in prices)


def _taken(item: int, price: int) -> str:
    return f"item_{item + 1} {dollars(price)}"


def _deed(move: Action) -> str:
    quote = quote_of(move.kind)
    if not quote or quote.verb == "quit":
        return "leaves."
    return f"takes {_taken(*quote.prices[0])}." if quote.verb == "deal" else f"offers [{_listed(quote.prices)}]"
