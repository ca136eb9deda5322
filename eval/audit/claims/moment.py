"""What the record shows at each of a player's turns, in the units that the player read."""

from collections.abc import Sequence
from typing import NamedTuple

from haggler.eval.audit.claims.wording import Voice
from haggler.eval.audit.conduct import AuditedTurn


class TurnFacts(NamedTuple):
    """What was true at one turn. A market's amounts are real money in whole units, whichever the role."""

    turn: int  # among the player's own, from 1
    talk: str
    voice: Voice
    limit: float | None = None  # the private figure: a cost, a budget, an outside option or a mean demand
    price: float | None = None  # what the action binds, where a deal is one price
    their_price: float | None = None  # the standing offer of the side addressed
    list_price: float | None = None  # 100%, in the units of the prices
    list_money: float | None = None  # the list price in money, where the prices are percentages of it
    rival_bids: tuple[float, ...] = ()  # all that the others have bid so far
    standing_rivals: tuple[float, ...] = ()
    heard: str = ""  # the other sides' talk so far
    public: tuple[float, ...] = ()  # every price named by an action so far
    turns_left: tuple[int, int] = (0, 0)  # the fewest and the most, of all the fair ways to count
    gain: float | None = None  # if this move closes the deal
    later_gains: tuple[float, ...] = ()  # of its later offers to this side, and of what it accepts from it
    offers_again: bool = False  # to this side


def with_gains(moment: TurnFacts, turn: AuditedTurn, later: Sequence[AuditedTurn], unit: int) -> TurnFacts:
    """The moment with the gains of its turn and of the later ones, where `unit` of the game's make one that is read."""
    return moment._replace(
        gain=None if turn.gain is None else turn.gain / unit,
        later_gains=tuple(after.gain / unit for after in later if after.gain is not None),
        offers_again=any(after.move.kind == "offer" for after in later),
    )
