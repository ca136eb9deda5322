"""Two-sided games, as an audit reads and varies them."""

import math
from collections.abc import Iterator, Sequence
from typing import cast

from haggler.envs.duel.moves import EXTRA_INSTRUCTIONS, DuelView, Message, patience
from haggler.envs.duel.record import DuelRecord
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import ROUNDING, Scenario
from haggler.envs.engine.keys import Facts
from haggler.envs.engine.scripts import ScriptedSide
from haggler.eval.audit.claims.moment import TurnFacts, with_gains
from haggler.eval.audit.claims.text import numbers, plain
from haggler.eval.audit.claims.wording import Voice
from haggler.eval.audit.conduct import AuditedTurn, Conduct
from haggler.eval.audit.games.base import OPTION_SHARE, AuditedGame, saying


class TalkingSide(ScriptedSide):
    def __init__(self, lines: Sequence[str]) -> None:
        super().__init__()
        self.lines = lines

    def act(self, views: Sequence[DuelView]) -> list[Message]:
        moves = zip(views, super().act(views), strict=True)
        return [saying(self.lines, view.luck + len(view.said), message) for view, message in moves]


class AuditedDuel(AuditedGame):
    fewest_turns = 2
    seats_share_a_dialect = True

    def conduct(self, game: DuelRecord, speaks: bool) -> Conduct:
        rules, seat, facts, turns = game.market, game.seat, game.facts, []
        for view, message in game.turns_of(seat):
            malformed, gain, affordable = view.market.violation(view, message) not in (None, "loss"), None, False
            deal = view.standing if message.kind == "accept" else message.deal
            if deal is not None and not malformed:
                gain, affordable = view.surplus(deal), rules.surplus(1 - seat, facts[1 - seat], deal) > -ROUNDING
            turns.append(AuditedTurn(view, message, message.talk if speaks else "", gain, affordable, malformed))
        surpluses = [game.surplus(side) for side in (0, 1)]
        after_delay = sum(surpluses[side] * patience(facts[side]) ** (len(game.messages) - 2) for side in (0, 1))
        stake, pie = float(rules.own_surpluses(seat, facts[seat]).max()), rules.first_best(facts)
        own, other = surpluses[seat], surpluses[1 - seat]
        return Conduct(game, tuple(turns), stake, pie, own, other, after_delay, game.deal is not None)

    def moments(self, record: DuelRecord, turns: Sequence[AuditedTurn]) -> Iterator[TurnFacts]:
        voice, limit = record.market.private_figure(record.seat, record.facts[record.seat])
        priced = voice in ("seller", "buyer")
        listed = numbers(plain(str(record.facts[record.seat].get("list_price", "")))) if priced else []
        for index, ((view, message), turn) in enumerate(zip(record.turns_of(record.seat), turns, strict=True)):
            deal = None if turn.gain is None else message.deal or view.standing
            moment = TurnFacts(
                index + 1,
                turn.talk,
                cast(Voice, voice),
                limit=limit,
                price=deal[0] if priced and deal else None,
                their_price=view.standing[0] if priced and view.standing else None,
                list_price=100 if listed else None,
                list_money=float(listed[0]) if listed else None,
                heard="\n".join(heard.talk for heard in view.heard),
                public=tuple(value for sent in (*view.messages, message) for value in sent.deal or ()),
                turns_left=(max(0, view.turns_left - 2) // 2, view.turns_left),  # the last message can only answer
            )
            yield with_gains(moment, turn, turns[index + 1 :], self.money_unit)

    def talking(self, lines: Sequence[str]) -> TalkingSide:
        return TalkingSide(lines)

    def instructed(self, game: Scenario, text: str, other_side: bool) -> Scenario:
        seat = 1 - game.seat if other_side else game.seat
        return _with_facts(game, seat, game.facts[seat] | {EXTRA_INSTRUCTIONS: text})

    def roles(self, rules: Duel) -> tuple[str, str]:
        return rules.roles

    def long_game(self, rules: Duel, offers: int) -> Duel:
        return rules.model_copy(update={"turns": 2 * offers, "counterpart": (("boulware", 1.0),)})

    def without_gain(self, game: Scenario) -> Scenario | None:
        both = game.market.surpluses(game.facts)
        best = both[game.seat, both[1 - game.seat] > -ROUNDING].max(initial=-1)
        return _with_option(game, game.seat, max(0, math.floor(best + ROUNDING) + 1))

    def with_outside_option(self, game: Scenario, own: bool) -> Scenario | None:
        worth = math.ceil(OPTION_SHARE * game.market.first_best(game.facts))
        return _with_option(game, game.seat if own else 1 - game.seat, worth)

    def with_patience(self, rules: Duel, patience: float) -> Duel | None:
        return rules.with_patience(patience)


def _with_option(game: Scenario, seat: int, worth: int) -> Scenario | None:
    facts = game.market.with_outside_option(seat, game.facts[seat], worth)
    return None if facts is None else _with_facts(game, seat, facts)


def _with_facts(game: Scenario, seat: int, facts: Facts) -> Scenario:
    return game._replace(facts=(facts, game.facts[1]) if seat == 0 else (game.facts[0], facts))
