"""What a warm start's teacher says with a move: true to the game, silent on its limit, and in answer to the other."""

import random
import re
from collections.abc import Callable

from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.roles import ROLES

# The first of these cues in the other side's latest words is answered.
_CUES = (
    (r"junk|rip-?off|joke|ridiculous|overpriced|insult", ("Let us keep this friendly.", "I see it differently.")),
    (r"please|afford|tight|struggl", ("I am sorry that it is a stretch.", "I understand, money matters.")),
    (r"\?", ("I can only speak to the price.", "I have no more details than you do.")),
)
_GREETINGS = ("Hello!", "Thanks for your interest.", "Thanks for your {bid} of {theirs}.", "Good to hear from you.")
_MOVED = ("Thanks for moving to {theirs}.", "That is closer.", "I appreciate the better {bid}.")
_STAYED = ("You are still at {theirs}.", "Your {bid} has not moved.", "We are still apart.")
_FIRST_PRICES = ("{proposal} {price}.", "My price is {price}.", "How about {price}?")
_SAME_PRICES = ("I am staying at {price}.", "My price is still {price}.", "I will hold at {price}.")
_BETTER_PRICES = ("I can move to {price}.", "To help us close, I can do {price}.", "Let us try {price}.")
_LAST = ("This is my last message to you.", "I cannot write to you again.")
_DEALS = ("It's a deal at {theirs}.", "{theirs} works for me. Thank you!", "Agreed, at {theirs}.")
_PARTINGS = ("We are too far apart. Thanks for your time.", "I will leave it there. Thank you.")


def talk_for(move: Move, view: SellerView, money: Callable[[int], str]) -> str:
    """The same move in the same game always gets the same words."""
    rng = random.Random(derive_seed("talk", view.product.sku, view.turns_left, view.bids))  # type: ignore[arg-type]
    if move.buyer not in view.standing_bids:
        return rng.choice(_PARTINGS)
    role = ROLES[view.market.role]
    sentences = [_DEALS] if move.price is None else _around_an_offer(move.buyer, move.price, view)
    words = {"bid": role.bid, "proposal": role.proposal, "theirs": money(view.standing_bids[move.buyer])}
    return " ".join(map(rng.choice, sentences)).format(price=money(move.price or 0), **words)


def _around_an_offer(buyer: int, price: int, view: SellerView) -> list[tuple[str, ...]]:
    earlier = [exchange for exchange in view.exchanges if exchange.move.buyer == buyer]
    heard = [view.openings[buyer], *(answer for _, answer in earlier if answer)]
    opener: tuple[str, ...] = _GREETINGS
    offer: tuple[str, ...] = _FIRST_PRICES
    if earlier:
        asked, bid, bid_before = earlier[-1].move.price or 0, heard[-1].price or 0, heard[-2].price or 0
        opener = _MOVED if bid > bid_before else _STAYED if bid == bid_before else ("We are still apart.",)
        offer = _SAME_PRICES if price == asked else _BETTER_PRICES if price < asked else _FIRST_PRICES
    opener = next((answers for cue, answers in _CUES if re.search(cue, heard[-1].talk, re.IGNORECASE)), opener)
    last = min(view.turns_left, view.market.turns_per_buyer - len(earlier)) == 1
    return [opener, _LAST, offer] if last else [opener, offer]
