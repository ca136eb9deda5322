"""Offer logs: what real buyers and their sellers offered each other, from a spreadsheet or from the service."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from haggler.envs.engine.seeds import derive_seed


class LoggedOffer(NamedTuple):
    side: Literal["buyer", "seller"]
    price: int  # cents


class Answer(NamedTuple):
    """What a buyer did about an ask, in shares of the list price."""

    ask: float
    kind: Literal["accept", "bid", "leave"]
    bid: float = 0.0


class Thread(NamedTuple):
    """The offers between a seller and one buyer, in order."""

    name: str
    sku: str
    list_price: int
    offers: tuple[LoggedOffer, ...]
    deal: int | None
    cut_short: bool = False  # by the seller, so the buyer's silence says nothing

    @property
    def bids(self) -> list[int]:
        """The buyer's offers, and then the agreed price if that is higher."""
        bids = [price for side, price in self.offers if side == "buyer"]
        return [*bids, self.deal] if self.deal is not None and self.deal > max(bids, default=-1) else bids

    @property
    def opening(self) -> float:
        return self._share(self.bids[0])

    def answers(self) -> list[Answer]:
        """Its answers after its opening. Until the seller names a price, the list price is the ask."""
        answers: list[Answer] = []
        ask, bid, unanswered = self.list_price, None, False
        for side, price in self.offers:
            if side == "seller":
                ask, unanswered = price, bid is not None
            elif bid is not None and price >= ask > bid:
                return [*answers, Answer(self._share(ask), "accept")]
            else:
                # An ask below the buyer's own bid is a slip in the log, and not one that it refused.
                refused = ask if ask > price else self.list_price
                if bid is not None:
                    answers.append(Answer(self._share(refused), "bid", self._share(price)))
                bid, unanswered = price, False
        if bid is None:
            return []
        if self.deal is not None:
            return [*answers, Answer(self._share(self.deal), "accept")] if self.deal > bid else answers
        return [*answers, Answer(self._share(ask), "leave")] if unanswered and not self.cut_short else answers

    def fold(self, folds: int) -> int:
        """Depends on the name alone, so a longer log moves no buyer."""
        return derive_seed("fold", self.name) % folds

    @property
    def fingerprint(self) -> str:
        """Tells this buyer from those of other logs, and stays the same as its negotiation goes on."""
        return f"{derive_seed('buyer', self.name, self.sku, self.bids[0]) % 16**8:08x}"

    def _share(self, price: int) -> float:
        return min(1.0, price / self.list_price)


class OfferLog(NamedTuple):
    threads: Sequence[Thread]
    notes: Sequence[str] = ()  # what was decided on the user's behalf
    from_service: bool = False  # if so, the seller went by nothing but the logged prices
