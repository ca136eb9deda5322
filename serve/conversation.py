"""A channel's conversation: our answer to each message, and the list of all that was said.

The list is read from the log, which cannot be changed, so no line of it is ever replaced or lost.
"""

from typing import Any, Literal, NamedTuple

from haggler.envs.catalog.money import amount, decimal, parse_money
from haggler.serve.orders import PAID, UNDONE, next_step
from haggler.serve.price import PriceTransaction
from haggler.serve.prose.facts import AVAILABLE
from haggler.serve.prose.reading import NO_LOWEST, Reading
from haggler.serve.records import Channel, Negotiation, Question, new_id
from haggler.serve.store import Store
from haggler.serve.transaction import CLOSED, GONE

WELCOME = "You are talking to a program, which negotiates the price. A person answers what it cannot."
CONFIRM = 'Is your offer {}, for one unit as listed and with no other terms? Answer "yes" to make it binding.'
INVITE = "What price would you like to offer?"
CONSIDERING = "Your offer is being considered."
NO_BID = "You have no offer that waits for an answer."
PRICE_FIRST = "Once we have agreed on a price, I will tell you how to pay."
AS_LISTED = "It is for one unit as listed, with no other terms."
_SAID = ("invited", "message", "bid", "reply", "offer", "repriced", "withdrawn", "retracted", "deal", "closed")
_SAID_AFTER_A_DEAL = ("checkout", "paid", "cancelled")
Speaker = Literal["you", "program", "person"]


class Line(NamedTuple):
    by: Speaker
    text: str
    at: float


def hear_message(transaction: PriceTransaction, channel: Channel, message: str, reading: Reading) -> None:
    """Words lead to a bid only once the counterpart has confirmed the price."""
    if reading.wish == "yes" and channel.to_confirm is not None:
        transaction.bid(channel, channel.to_confirm, message)
        return
    transaction.hear(channel, message)
    if deal := transaction.negotiation.deal:
        # The price is settled, so whatever touches on it is for a person.
        is_simple = reading.price is None and reading.wish not in ("withdraw", "leave")
        if not is_simple or {AVAILABLE, NO_LOWEST} & set(reading.answers):
            reading = Reading(wants_a_person=True)
        step = next_step(deal) if reading.wish == "pay" or not reading.reply else ""
        _answer(transaction, channel, message, reading, None, step)
        return
    # One who only says goodbye while a bid waits for its answer means to come back.
    if reading.wish == "leave" or (reading.wish == "goodbye" and transaction.status(channel) != "waiting"):
        transaction.leave(channel)
        return
    price, closing = reading.price, ""
    if reading.wish == "withdraw":
        if channel.bid and price == channel.bid.terms[0]:
            price = None  # it only names the bid that it withdraws
        closing = "" if transaction.withdraw(channel) else NO_BID
    elif reading.wish == "pay":
        closing = PRICE_FIRST
    elif reading.wish == "yes" and (offer := transaction.open_offer(channel)):
        price = offer.terms[0]
    elif price is None and not reading.reply:
        closing = CONSIDERING if transaction.status(channel) == "waiting" else INVITE
    _answer(transaction, channel, message, reading, price, closing)


def hear_bid(transaction: PriceTransaction, channel: Channel, price: int, message: str, reading: Reading) -> None:
    """A bid that comes with another term is not an offer of that price alone, so the counterpart is asked again."""
    if reading.refusal:
        transaction.hear(channel, message, price=decimal(price))
    else:
        transaction.bid(channel, price, message)
    _answer(transaction, channel, message, reading, price if reading.refusal else None)


def _answer(
    transaction: PriceTransaction,
    channel: Channel,
    message: str,
    reading: Reading,
    price: int | None,
    closing: str = "",
) -> None:
    sentences = [reading.reply, closing]
    if price is not None:
        # A player that heard a condition might seem to grant it.
        to_confirm = transaction.ask_to_confirm(channel, price, "" if reading.refusal else message)
        sentences.append(CONFIRM.format(amount(to_confirm, transaction.negotiation.currency)))
    if reading.for_a_person:
        question = Question(id=new_id("qu"), question=message)
        channel.questions.append(question)
        transaction.announce("question.asked", channel, question=question.id, message=message)
    if words := " ".join(filter(None, sentences)):
        transaction.say(channel, words)


def conversation(store: Store, negotiation: Negotiation, channel: str) -> list[Line]:
    """It takes only words that were sent to or by this counterpart, so nothing else of the log can show."""
    lines: list[Line] = []
    previous = ("", 0.0)
    for at, event, details in store.events(negotiation.id, channel, _SAID + _SAID_AFTER_A_DEAL):
        lines += [Line(by, text, at) for by, text in _lines(negotiation, event, details, previous == ("bid", at))]
        previous = (event, at)
    return lines


def _lines(negotiation: Negotiation, event: str, details: dict[str, Any], by_a_bid: bool) -> list[tuple[Speaker, str]]:
    """Formats 1 and 2 logged no words with a deal or an ending. `by_a_bid` says that a bid itself made this event."""
    price = amount(parse_money(details["price"]), negotiation.currency) if "price" in details else ""
    if event in ("message", "bid"):
        return [("you", f"{details['message']}\nI offer {price}.".strip() if price else details["message"])]
    if event == "reply":
        return [("person" if details["by"] else "program", details["text"])]
    if event == "deal":
        accepted: list[tuple[Speaker, str]] = [("you", "I accept.")] if details["offer"] and not by_a_bid else []
        words = details.get("text", f"It's a deal at {price}.")
        return [*accepted, ("program", f"{words} {AS_LISTED}")]
    usual = {
        "invited": WELCOME,
        "withdrawn": GONE,
        "closed": CLOSED,
        "checkout": "Your checkout link is ready.",
        "paid": PAID,
        "cancelled": UNDONE["cancelled"],
    }
    return [("program", details.get("text") or usual[event])]
