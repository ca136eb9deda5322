"""What follows a deal: the shop's checkout link, and then a payment, a cancellation or an expiry."""

from typing import Literal

from haggler.serve.records import Deal, Negotiation
from haggler.serve.transaction import Refusal, Transaction

PAID = "Your payment has been received. Thank you."
UNDONE = {"cancelled": "This deal has been cancelled.", "expired": "This deal has expired, as it was not paid in time."}


def next_step(deal: Deal) -> str:
    if deal.paid:
        step = PAID
    elif deal.checkout:
        step = "Pay through the checkout link in this chat."
    elif deal.pay_by is not None:
        step = "A checkout link will appear in this chat."
    else:
        step = "Give it to the seller to arrange the payment."
    return f"Your reference is {deal.negotiation}. {step}"


def give_checkout(transaction: Transaction, url: str) -> None:
    deal = _standing_deal(transaction)
    if deal.checkout != url:
        deal.checkout = url
        transaction.log("checkout", transaction.channel(deal.channel))  # without the link, which lets anyone pay


def mark_paid(transaction: Transaction, order: str, by: str) -> None:
    deal = _standing_deal(transaction)
    if not deal.paid:
        deal.paid = True
        transaction.store.stop_waiting_for_payment(deal)
        transaction.log("paid", transaction.channel(deal.channel), order=order, by=by)


def cancel(transaction: Transaction, by: str, reason: str) -> None:
    if not undone(transaction.negotiation):
        _undo(transaction, _standing_deal(transaction), "cancelled", by, reason)


def expire_if_unpaid(transaction: Transaction) -> None:
    deal = transaction.negotiation.deal
    if deal and not deal.paid and deal.pay_by is not None and transaction.now >= deal.pay_by:
        _undo(transaction, deal, "expired", "", "it was not paid in time")


def undone(negotiation: Negotiation) -> str | None:
    """What became of a deal that no longer stands."""
    last_words = {channel.last_words for channel in negotiation.channels}
    return next((how for how, words in UNDONE.items() if words in last_words), None)


def _standing_deal(transaction: Transaction) -> Deal:
    if deal := transaction.negotiation.deal:
        return deal
    how = undone(transaction.negotiation)
    raise Refusal(409, f"{UNDONE[how]} Its unit may have been sold again." if how else "This negotiation has no deal.")


def _undo(transaction: Transaction, deal: Deal, how: Literal["cancelled", "expired"], by: str, reason: str) -> None:
    """The item can then be sold again."""
    transaction.store.cancel_deal(deal)
    channel, transaction.negotiation.deal = transaction.channel(deal.channel), None
    channel.ended, channel.last_words, channel.note = "closed", UNDONE[how], ""
    transaction.log("cancelled", channel, by=by, reason=reason, text=UNDONE[how])
    transaction.announce(f"deal.{how}", channel, reason=reason)
