"""A customer who comes back: where it resumes, and the price that starting again cannot beat."""

from haggler.serve.records import Negotiation
from haggler.serve.transaction import SOLD, Transaction

MEMORY_DAYS = 30  # after its last event, an ended negotiation no longer counts against its customer


def is_live(transaction: Transaction) -> bool:
    """Whether the customer can still bid, accept or pay in it."""
    negotiation = transaction.negotiation
    if deal := negotiation.deal:
        return not deal.paid and (deal.pay_by is not None or deal.checkout is not None)
    return transaction.status(negotiation.channels[0]) != "closed"


def used_a_try(negotiation: Negotiation) -> bool:
    """A deal that was never paid counts too, or one customer could tie up the whole stock."""
    is_paid = negotiation.deal is not None and negotiation.deal.paid
    return not is_paid and negotiation.channels[0].last_words != SOLD


def least_price(negotiation: Negotiation) -> int:
    """The price at which it was left: our last offer, unless we accepted a bid, and no less than any of its bids."""
    (channel,) = negotiation.channels
    bids = [bid.terms[0] for bid in (channel.opening, *(offer.answer for offer in channel.offers)) if bid]
    if channel.held_bid:
        bids.append(channel.held_bid[0])
    is_at_its_bid = negotiation.deal is not None and negotiation.deal.offer is None
    offered = channel.offers[-1].terms[0] if channel.offers and not is_at_its_bid else 0
    return max(negotiation.least, offered, *bids)
