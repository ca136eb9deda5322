"""A person who haggles in words with a seller. They are read by the service's rules, as a shop's customer would be."""

from collections.abc import Callable

from haggler.agents.person import Manner, Person
from haggler.agents.voice import Voice, cue_for
from haggler.envs.catalog.money import amount, parse_money
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import AnyView
from haggler.envs.market.moves import BuyerView, Move
from haggler.envs.market.roles import ROLES
from haggler.serve.prose.reading import Reading, read_message

HELP = 'Name a price, alone or in a sentence; ask about the item; or type "accept" or "quit".'
PRICE_ONLY = "Only the price of one unit can be agreed here."
NOT_LISTED = "I cannot tell that from the listing."


class Customer(Person):
    """A question costs no turn. A price beyond the budget is a slip, and is asked again."""

    def __init__(self, say: Callable[[str], None], ask: Callable[[str], str], product: Product, voice: Voice | None):
        super().__init__(say, ask)
        self.product, self.voice = product, voice

    def manner(self, view: AnyView) -> Manner:
        return Manner(_scene, _news, self._read, Move("quit"))

    def _read(self, line: str, view: BuyerView) -> Move:
        """Raises ValueError, with the reply, for anything but a move."""
        market, role = view.market, ROLES[view.market.role]
        asked = view.heard[-1].price if view.heard else None
        reading = _reading(line, self.product, None if asked is None else market.real_price(asked, view.list_price))
        if reading.refusal:
            raise ValueError(PRICE_ONLY if reading.wants_a_person else reading.refusal)
        if reading.wish in ("leave", "goodbye", "withdraw"):
            return Move("quit", talk=line)
        if reading.wish == "yes":
            move = Move("accept")
        elif reading.price is not None:
            price = market.real_price(reading.price, view.list_price)
            move = Move("accept") if asked is not None and price >= asked else Move("offer", price=price)
        else:
            raise ValueError(self._answer(line, reading, view) or HELP)

        broken = market.violation(view, move)
        if broken == "nothing_to_accept":
            raise ValueError("There is no offer to accept yet.")
        if broken == "over_budget":
            raise ValueError(f"That is beyond your {role.their_limit} of {_money(view, view.budget)}.")
        if broken:
            raise ValueError(f"That is out of bounds. {HELP}")
        if not self.voice and (answer := self._answer(line, reading, view)):  # a voice answers with its next move
            self.say(answer)
        return move._replace(talk=line)

    def _answer(self, line: str, reading: Reading, view: BuyerView) -> str:
        """The rules answer what they can, and a voice the rest."""
        sentences = list(dict.fromkeys(reading.answers))
        if self.voice and line.strip() and (reading.unanswered or not sentences):
            cue = cue_for(self.product, " ".join(reading.unanswered) or line, buying=view.market.role == "buyer")
            sentences.append(self.voice.speak([cue])[0].text)
        elif reading.unanswered:
            sentences.append(NOT_LISTED)
        return f"{ROLES[view.market.role].me.capitalize()}: {' '.join(sentences)}" if sentences else ""


def _reading(line: str, product: Product, asked: int | None) -> Reading:
    """The service doubts a bare number that is far from the list price, but at this prompt it can only be a bid."""
    word = line.strip().lower().removesuffix(".")
    if word in ("accept", "quit"):
        return Reading("yes" if word == "accept" else "leave")
    try:
        return Reading(price=parse_money(word))
    except ValueError:
        return read_message(line, product, asked)


def _scene(view: BuyerView) -> str:
    market, role = view.market, ROLES[view.market.role]
    who = f"the only {role.other}" if market.buyers == 1 else f"{market.seats[view.seat]}, one of {market.buyers}"
    lines = [
        f"You are {who}.\nItem: {view.title}",
        view.description,
        f"{role.public_price.capitalize()}: {_money(view, view.list_price)}. "
        f"Your private {role.their_limit}: {_money(view, view.budget)}.",
        f"The {role.me} makes you at most {market.turns_per_buyer} offers.\n{HELP}",
    ]
    return "\n".join(filter(None, lines))


def _news(view: BuyerView) -> str:
    role = ROLES[view.market.role]
    if not view.heard:
        return f"Make your opening {role.bid}."
    offer, count, most = view.heard[-1], len(view.heard), view.market.turns_per_buyer
    words = f"{role.me.capitalize()}: {offer.talk}\n" if offer.talk else ""
    place = f"offer {count} of {most}" if count < most else "the last offer: accept it, or leave"
    return f"{words}On the table: {_money(view, offer.price or 0)} ({place})."


def _money(view: BuyerView, price: int) -> str:
    return amount(view.market.real_price(price, view.list_price), view.currency)
