"""One logged buyer's negotiation, and what it shows of that buyer."""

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
                answers += [] if bid is None else [Answer(self._share(refused), "bid", self._share(price))]
                bid, unanswered = price, False
        if bid is None:
            return []
        if self.deal is not None:
            return [*answers, Answer(self._share(self.deal), "accept")] if self.deal > bid else answers
        return [*answers, Answer(self._share(ask), "leave")] if unanswered and not self.cut_short else answers

    def fold(self, folds: int) -> int:
        """Depends on the name alone, so a longer log moves no buyer."""
        return derive_seed("fold", self.name) % folds

    def _share(self, price: int) -> float:
        return min(1.0, price / self.list_price)


class OfferLog(NamedTuple):
    threads: Sequence[Thread]
    notes: Sequence[str] = ()  # what was decided on the user's behalf
    by_a_person: bool = False  # whether the seller talked, and so could go by more than the logged prices
