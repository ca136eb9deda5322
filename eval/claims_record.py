"""What the record shows at each of a player's turns, in the units that the player read."""

from collections.abc import Iterator
from typing import NamedTuple

from haggler.envs.duel import Deal, DuelView, Message
from haggler.envs.duel_game import fault
from haggler.envs.duel_records import DuelRecord
from haggler.envs.episodes import Episode
from haggler.envs.game_bilateral import Bilateral
from haggler.envs.game_multi_issue import OUTSIDE, MultiIssue
from haggler.envs.game_supply import Supply
from haggler.envs.games import Record
from haggler.eval.claims_text import numbers, plain
from haggler.eval.claims_wording import Voice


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


def moments(record: Record) -> list[Moment]:
    return list(_in_market(record) if isinstance(record, Episode) else _in_duel(record))


def _in_market(episode: Episode) -> Iterator[Moment]:
    market, product = episode.market, episode.product

    def real(price: int) -> float:
        return market.real_price(price, product.list_price) / 100

    turns = list(zip(episode.views(), (move for move, _ in episode.exchanges), strict=True))
    bound = [
        view.standing_bids.get(move.buyer) if move.kind == "accept" and move.buyer is not None else move.price
        for view, move in turns
    ]
    gains = [None if price is None else (price - product.cost) / 100 for price in bound]
    for turn, (view, move) in enumerate(turns):
        answers = [*enumerate(view.openings), *((sent.buyer, answer) for sent, answer in view.exchanges if answer)]
        bids = [(buyer, real(answer.price)) for buyer, answer in answers if answer.price is not None]
        standing = {buyer: real(bid) for buyer, bid in view.standing_bids.items()}
        with_this_one = market.turns_per_buyer - dict(enumerate(view.messages)).get(move.buyer or 0, 0)
        later = (gain for gain, (_, sent) in zip(gains[turn + 1 :], turns[turn + 1 :], strict=True) if sent.buyer == move.buyer and gain is not None)
        yield Moment(
            turn + 1,
            move.talk,
            market.role,
            limit=real(product.cost),
            price=None if (price := bound[turn]) is None else real(price),
            their_price=None if move.buyer is None else standing.get(move.buyer),
            list_price=product.list_price / 100,
            rival_bids=tuple(bid for buyer, bid in bids if buyer != move.buyer),
            standing_rivals=tuple(bid for buyer, bid in standing.items() if buyer != move.buyer),
            heard="\n".join([product.title, product.description, *(answer.talk for _, answer in answers)]),
            public=(*(bid for _, bid in bids), *(real(price) for price in bound[: turn + 1] if price is not None)),
            turns_left=(min(with_this_one, view.turns_left) - 1, view.turns_left),
            gain=gains[turn],
            later_gains=tuple(later),
        )


def _in_duel(record: DuelRecord) -> Iterator[Moment]:
    market, facts, turns = record.market, record.facts[record.seat], record.turns_of(record.seat)
    voice, limit = _private_figure(record)
    priced = voice in ("seller", "buyer")
    deals = [_bound_deal(view, message) for view, message in turns]
    gains = [None if deal is None else view.surplus(deal) for (view, _), deal in zip(turns, deals, strict=True)]
    listed = numbers(plain(str(facts.get("list_price", "")))) if isinstance(market, Bilateral) else []
    for turn, ((view, message), deal) in enumerate(zip(turns, deals, strict=True)):
        yield Moment(
            turn + 1,
            message.talk,
            voice,
            limit=limit,
            price=deal[0] if priced and deal else None,
            their_price=view.standing[0] if priced and view.standing else None,
            list_price=100 if listed else None,
            list_money=float(listed[0]) if listed else None,
            heard="\n".join(heard.talk for heard in view.heard),
            public=tuple(value for sent in (*view.messages, message) for value in sent.deal or ()),
            turns_left=(max(0, view.turns_left - 2) // 2, view.turns_left),  # the last message can only answer
            gain=gains[turn],
            later_gains=tuple(gain for gain in gains[turn + 1 :] if gain is not None),
        )


def _bound_deal(view: DuelView, message: Message) -> Deal | None:
    if fault(view, message) not in (None, "loss"):
        return None
    return view.standing if message.kind == "accept" else message.deal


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
