"""A counterpart's words, within one transaction. They lead to a bid only once it has confirmed the price."""

from haggler.envs.catalog.money import amount, decimal
from haggler.serve.negotiation import Channel
from haggler.serve.prose.prices import offered_price
from haggler.serve.prose.replies import Reply, is_yes, reply_to
from haggler.serve.sitting import Sitting

CONFIRM = 'Is your offer {}, for the item as listed and with no other terms? Answer "yes" to make it binding.'
INVITE = "What price would you like to offer?"


def hear_message(sitting: Sitting, channel: Channel, message: str) -> None:
    product, offer = sitting.product, sitting.open_offer(channel)
    if is_yes(message) and channel.to_confirm is not None:
        sitting.bid(channel, channel.to_confirm, message)
        return
    sitting.hear(channel)
    sitting.log("message", channel, message=message)
    price = offer.price if offer and is_yes(message) else offered_price(message, product.list_price)
    reply = reply_to(message, product, price is not None)
    if price is None and not reply.words:
        reply = Reply("Your offer is being considered." if sitting.status(channel) == "waiting" else INVITE)
    _answer(sitting, channel, message, reply, price)


def hear_bid(sitting: Sitting, channel: Channel, price: int, message: str) -> None:
    """A bid that comes with a condition is not the counterpart's offer of that price alone, so it is asked again."""
    reply = reply_to(message, sitting.product, True) if message else Reply()
    if reply.has_condition:
        sitting.hear(channel)
        sitting.log("message", channel, message=message, price=decimal(price))
    else:
        sitting.bid(channel, price, message)
    _answer(sitting, channel, message, reply, price if reply.has_condition else None)


def answer_in_person(sitting: Sitting, channel: Channel, message: str, name: str) -> None:
    # A "yes" would now answer the person, and not our earlier question.
    channel.note, channel.question, channel.to_confirm = message, None, None
    sitting.log("reply", channel, text=message, by=name or "the operator")


def _answer(sitting: Sitting, channel: Channel, message: str, reply: Reply, price: int | None) -> None:
    channel.note = reply.words
    if price is not None:
        channel.to_confirm = sitting.within_list(price)
        channel.note = f"{reply.words} {CONFIRM.format(amount(channel.to_confirm, sitting.product.currency))}".strip()
    if reply.for_a_person:
        channel.question = message
    if channel.note:
        sitting.log("reply", channel, text=channel.note, by="")
