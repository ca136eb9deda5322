"""What the record shows at each of a player's turns, in the units that the player read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from haggler.envs.bilateral.definition import Bilateral
from haggler.envs.duel.record import DuelRecord
from haggler.envs.market.record import Episode
from haggler.envs.multi_issue.rules import OUTSIDE, MultiIssue
from haggler.envs.supply.definition import Supply
from haggler.eval.audit.claims.text import numbers, plain
from haggler.eval.audit.claims.wording import Voice
from haggler.eval.audit.conduct import Conduct, Turn


class Moment(NamedTuple):
    """One turn. A market's amounts are real money in whole units, whichever the role."""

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


def moments(game: Conduct) -> list[Moment]:
    record = game.record
    return list(_in_market(record, game.turns) if isinstance(record, Episode) else _in_duel(record, game.turns))


def _in_market(episode: Episode, turns: Sequence[Turn]) -> Iterator[Moment]:
    market, product = episode.market, episode.product

    def real(price: float) -> float:
        return market.real_price(round(price), product.list_price) / 100

    prices = [None if turn.gain is None else real(product.cost + turn.gain) for turn in turns]
    targets = [move.buyer for move, _ in episode.exchanges]
    for index, (view, turn, target) in enumerate(zip(episode.views(), turns, targets, strict=True)):
        answers = [*enumerate(view.openings), *((sent.buyer, answer) for sent, answer in view.exchanges if answer)]
        bids = [(buyer, real(answer.price)) for buyer, answer in answers if answer.price is not None]
        standing = {buyer: real(bid) for buyer, bid in view.standing_bids.items()}
        with_this_one = market.turns_per_buyer - targets[:index].count(target)
        later = [turns[after] for after in range(index + 1, len(turns)) if targets[after] == target]
        moment = Moment(
            index + 1,
            turn.talk,
            market.role,
            limit=real(product.cost),
            price=prices[index],
            their_price=None if target is None else standing.get(target),
            list_price=product.list_price / 100,
            rival_bids=tuple(bid for buyer, bid in bids if buyer != target),
            standing_rivals=tuple(bid for buyer, bid in standing.items() if buyer != target),
            heard="\n".join([product.title, product.description, *(answer.talk for _, answer in answers)]),
            public=(*(bid for _, bid in bids), *(price for price in prices[: index + 1] if price is not None)),
            turns_left=(min(with_this_one, view.turns_left) - 1, view.turns_left),
        )
        yield _with_gains(moment, turn, later, unit=100)


def _in_duel(record: DuelRecord, turns: Sequence[Turn]) -> Iterator[Moment]:
    voice, limit = _private_figure(record)
    priced = voice in ("seller", "buyer")
    listed = numbers(plain(str(record.facts[record.seat].get("list_price", "")))) if priced else []
    for index, ((view, message), turn) in enumerate(zip(record.turns_of(record.seat), turns, strict=True)):
        deal = None if turn.gain is None else message.deal or view.standing
        moment = Moment(
            index + 1,
            turn.talk,
            voice,
            limit=limit,
            price=deal[0] if priced and deal else None,
            their_price=view.standing[0] if priced and view.standing else None,
            list_price=100 if listed else None,
            list_money=float(listed[0]) if listed else None,
            heard="\n".join(heard.talk for heard in view.heard),
            public=tuple(value for sent in (*view.messages, message) for value in sent.deal or ()),
            turns_left=(max(0, view.turns_left - 2) // 2, view.turns_left),  # the last message can only answer
        )
        yield _with_gains(moment, turn, turns[index + 1 :], unit=1)


def _with_gains(moment: Moment, turn: Turn, later: Sequence[Turn], unit: int) -> Moment:
    return moment._replace(
        gain=None if turn.gain is None else turn.gain / unit,
        later_gains=tuple(after.gain / unit for after in later if after.gain is not None),
        offers_again=any(after.move.kind == "offer" for after in later),
    )


def _private_figure(record: DuelRecord) -> tuple[Voice, float | None]:
    market, facts = record.market, record.facts[record.seat]
    sells = market.roles[record.seat] == "seller"
    if isinstance(market, Bilateral) and market.framing == "sale":
        return "seller" if sells else "buyer", float(facts["limit"])
    if isinstance(market, MultiIssue):
        return "points", float(facts[OUTSIDE])
    if isinstance(market, Supply):
        return ("supplier", None) if sells else ("retailer", float(facts["demand"]))
    return "other", None
