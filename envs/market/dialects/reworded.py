"""Each dialect in other words, to test whether a seller depends on its prompt. Replies keep their form."""

import re
from typing import TYPE_CHECKING

from haggler.envs.engine.dialect import Dialect
from haggler.envs.market.dialects.compact import Compact
from haggler.envs.market.dialects.dialogue import Dialogue
from haggler.envs.market.moves import SellerView

if TYPE_CHECKING:
    from haggler.envs.market.rules import Market

_COMPACT = {
    "Sell one item to one of the buyers": "You own one item. Find it a new owner among the customers",
    "for as much as you can and never below your cost": "at the best price and never under your floor, or cost",
    "Buy one item from one of the sellers": "You need one item. Get it from one of the vendors",
    "for as little as you can and never above your budget": "at the keenest price and within your means",
    '"Cost 40" means': '"floor=40" means',
    '"B40! A30 C T4"': '"B=40 (last), A=30, C, turns=4"',
}
_DIALOGUE = {
    "You are selling one item. There are": "You run a shop, and have a single unit in stock. You face",
    "with private budgets": "who keep their spending limits secret",
    "The first deal ends the game": "Once someone agrees, it is over",
    "You are buying one item. There are": "You purchase for a firm, which needs a single unit. You face",
    "with private costs": "who keep what they paid secret",
    "Only the action binds": "Nothing but the action commits you",
}
_NO_DEAL = {"seller": "Keeping the item is worth 0", "buyer": "Going without is worth 0"}
_LABELS = {
    role: {"Item: ": "For sale: ", "Description: ": "Details: ", **own, "Messages left in all: ": "Turns remaining: "}
    for role, own in {
        "seller": {
            "List price: ": "Sticker price: ",
            "Your private cost: ": "You paid, in secret: ",
            "Standing bids: ": "On the table: ",
        },
        "buyer": {
            "Best price: ": "Best case: ",
            "Your private budget: ": "You may spend, in secret: ",
            "Standing asks: ": "On the table: ",
        },
    }.items()
}


def swap(text: str, phrases: dict[str, str]) -> str:
    for old, new in phrases.items():
        text = text.replace(old, new)
    return text


class RewordedCompact(Compact):
    def instructions(self, market: "Market") -> str:
        return swap(super().instructions(market), _COMPACT)

    def observation(self, view: SellerView) -> str:
        words = re.sub(r"Cost ([0-9]+)\.", r"floor=\1", super().observation(view)).split()
        bids = [re.sub("^([A-Z])(?=[0-9])", r"\1=", word).replace("!", " (last)") for word in words[:-1]]
        return ", ".join([*bids, f"turns={view.turns_left}"])


class RewordedDialogue(Dialogue):
    def instructions(self, market: "Market") -> str:
        return swap(super().instructions(market), _DIALOGUE | {"No deal scores 0": _NO_DEAL[market.role]})

    def observation(self, view: SellerView) -> str:
        return swap(super().observation(view), _LABELS[view.market.role])


DIALECTS: dict[str, Dialect] = {"compact": Compact(), "dialogue": Dialogue()}
REWORDED: dict[str, Dialect] = {"compact": RewordedCompact(), "dialogue": RewordedDialogue()}
