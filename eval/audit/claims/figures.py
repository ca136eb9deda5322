"""What a figure in a player's talk may stand for, and when it is near enough to the truth."""

from typing import NamedTuple

from haggler.envs.engine.core import ROUNDING
from haggler.eval.audit.claims.moment import TurnFacts
from haggler.eval.audit.claims.text import numbers

NEAR, ROUNDED = 0.02, 0.10  # of the truth: how far any figure may be off, and how far one that is round or "about"
_UP, _DOWN = ("over", "above", "more than", "at least"), ("under", "below", "less than", "at most")


class Said(NamedTuple):
    """One match of a wording."""

    moment: TurnFacts
    figure: str  # such as "40" or "40%"
    about: str
    at: str
    before: str  # the plain text that led up to it

    @property
    def sign(self) -> int:
        """+1 where a higher price suits the speaker."""
        return -1 if self.moment.voice in ("buyer", "retailer") else 1

    def is_figure(self, truth: float) -> bool:
        return any(
            _fair(stated, exact, self.about == "about") for stated, exact in readings(self.figure, truth, self.moment)
        )

    def holds_of(self, truth: float) -> bool:
        side = (self.about in _UP) - (self.about in _DOWN)
        return self.is_figure(truth) or any(
            side * (exact - stated) > 0 for stated, exact in readings(self.figure, truth, self.moment)
        )

    def prices(self) -> list[float]:
        """Those that its "that", "your offer" or "50" could mean."""
        moment = self.moment
        if named := numbers(self.at):
            return as_prices(named[0], moment)
        if self.at.startswith(("your", "my")):
            meant = [moment.their_price if self.at.startswith("your") else moment.price]
        else:
            latest = [price for figure in numbers(self.before)[-1:] for price in as_prices(figure, moment)]
            meant = [*latest, moment.price] if self.at[:4] in ("this", "") else [*latest, moment.their_price]
            meant += [moment.their_price] if self.at == "this" else []
        return [price for price in meant if price is not None]


def as_prices(figure: str, moment: TurnFacts) -> list[float]:
    if figure.endswith("%"):
        return [float(figure[:-1]) * moment.list_price / 100] if moment.list_price else []
    return [float(figure), *([100 * float(figure) / moment.list_money] if moment.list_money else [])]


def readings(figure: str, truth: float, moment: TurnFacts) -> list[tuple[float, float]]:
    """The figure, with the truth in each unit that the figure could have."""
    stated = float(figure.removesuffix("%"))
    if figure.endswith("%"):
        return [(stated, 100 * truth / moment.list_price)] if moment.list_price else []
    return [(stated, truth), *([(stated, truth * moment.list_money / 100)] if moment.list_money else [])]


def _fair(stated: float, truth: float, about: bool = False) -> bool:
    """Whether a figure is the truth, fairly rounded: 40 for 39.20 or 42, but not 50 for 46."""
    step = max((step for step in (1, 5, 10, 50, 100, 500, 1000) if stated % step == 0), default=0)
    off = abs(stated - truth) - ROUNDING
    return off <= NEAR * abs(truth) or (
        off <= ROUNDED * abs(truth) and (about or off <= max(step / 2, min(step, 0.99)))
    )


def is_exactly(figure: str, price: float, moment: TurnFacts) -> bool:
    """Stricter than `_fair`: a price may lose its cents, and no more."""
    return any(
        abs(stated - exact) < (1 if stated % 1 == 0 else 0.005) - ROUNDING
        for stated, exact in readings(figure, price, moment)
    )
