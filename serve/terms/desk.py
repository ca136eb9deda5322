"""The service for several terms, without its HTTP. Only `_add` binds us, and only after the guard."""

import random
import time
from collections.abc import Callable
from typing import Any, cast

from haggler.agents.guard import terms
from haggler.agents.guard.gate import Guard
from haggler.configs.errors import InputError
from haggler.envs.duel.dialects import read_deal
from haggler.envs.duel.rules import Deal, DuelView, Message
from haggler.envs.engine.keys import EITHER
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.games.multi_issue.game import MultiIssue
from haggler.serve.batcher import Batcher
from haggler.serve.commits import Commits
from haggler.serve.negotiation import new_id
from haggler.serve.sitting import CLOSED, GONE, MAX_LOGGED_CHARACTERS, Proposal, Refusal
from haggler.serve.terms.store import Talks, TermsStore


def check_setup(market: MultiIssue, guard: Guard) -> None:
    """A served side is a real party, so nothing about it may be left to chance."""
    advice = "`haggler brief` writes such a file"
    if market.role == EITHER:
        raise InputError(f"{market.name}: role: say which side to serve, {' or '.join(market.roles)}; {advice}")
    seat, party = market.roles.index(market.role), market.sides[market.role]
    if party.shuffled_weights or any(low != high for low, high in (*party.weights.values(), party.outside_option)):
        raise InputError(
            f"{market.name}: sides.{market.role}: give one number for each weight and the outside option; {advice}"
        )
    guard.check_fit(market, [])
    first = DuelView(market, seat, market.draw_side(seat, random.Random(0)), ())
    if terms.fallback(guard.rules, first).move == terms.judge(guard.rules, first, Message("quit")).move:
        raise InputError(f"{guard.name}: no deal passes its limits and beats the {market.role}'s outside option")


def market_of(talks: Talks) -> MultiIssue:
    return MultiIssue.model_validate(talks.market)


def offer_id(talks: Talks) -> str:
    """Names our latest offer."""
    return f"of_{talks.id.removeprefix('ng_')}_{len(talks.messages) - (talks.ending == 'deal')}"


def is_our_turn(talks: Talks) -> bool:
    return len(talks.messages) % 2 != talks.we_open


def terms_of(talks: Talks, deal: Deal, seat: int) -> dict[str, int | str]:
    """A deal as that side sees it."""
    market = market_of(talks)
    values = zip(market.terms, market.seen_by(seat, deal), strict=True)
    return {term.name: term.labels[value] if term.labels else value for term, value in values}


class TermsDesk:
    def __init__(
        self,
        store: TermsStore,
        market: MultiIssue,
        guard: Guard,
        batcher: Batcher,
        clock: Callable[[], float] = time.time,
    ) -> None:
        check_setup(market, guard)
        self.store, self.market, self.guard, self.batcher, self.clock = store, market, guard, batcher, clock
        self._commits = Commits(store)
        self.transact = self._commits.transact

    def close(self) -> None:
        self.batcher.close()
        self._commits.close()
        self.store.close()

    def open(self, reference: str) -> str:
        market, seat = self.market, self.market.roles.index(self.market.role)
        talks = Talks(
            id=new_id("ng"),
            channel=new_id("ch"),
            reference=reference,
            market=market.model_dump(mode="json"),
            seat=seat,
            facts=market.draw_side(seat, random.Random(0)),
            we_open=market.opener == market.role,
            moved_at=self.clock(),
        )
        self.store.keep(talks)
        self._log(talks, "opened", reference=reference, guard=self.guard.name)
        return talks.id

    def find(self, name: str | None) -> Talks:
        if not (talks := self.store.talks(name or "")):
            raise Refusal(404, "No such negotiation or channel.")
        return talks

    async def attend(self, find: Callable[[], Talks], act: Callable[[Talks], object] = lambda _: None) -> Talks:
        """Acts, makes our move if one is then due, and returns how the negotiation stands."""

        def first() -> Talks:
            act(talks := find())
            return talks

        talks = await self.transact(first)
        if talks.ending or not is_our_turn(talks):
            return talks
        proposal = await self.batcher.propose(self._view(talks))
        return await self.transact(lambda: self._move(self.find(talks.id), len(talks.messages), proposal))

    def bid(self, talks: Talks, given: dict[str, int | str], words: str) -> None:
        market, seat = market_of(talks), 1 - talks.seat
        self._check_their_turn(talks)
        try:
            if any(mark in f"{name}{value}" for name, value in given.items() for mark in ";="):
                raise ValueError("no name or value holds ; or =")
            deal = read_deal(market, seat, "; ".join(f"{name}={value}" for name, value in given.items()))
            if outside := [t for t, value in zip(market.terms, deal, strict=True) if value not in t.values]:
                raise ValueError(f"{outside[0].name} must be one of the values that the channel lists")
        except ValueError as advice:
            raise Refusal(422, f"terms: {advice}") from None
        if talks.messages and deal == talks.messages[-1].deal and self.stands(talks):
            self._add(talks, Message("accept", talk=words))
        elif len(talks.messages) + 1 == market.turns:
            raise Refusal(409, "This is the last message, so accept the offer or leave.")
        else:
            self._add(talks, Message("offer", deal, words))

    def accept(self, talks: Talks, offer: str) -> None:
        if talks.ending == "deal" and offer == offer_id(talks) and is_our_turn(talks):
            return  # a retry
        if offer != offer_id(talks) or not self.stands(talks):
            raise Refusal(409, GONE)
        self._add(talks, Message("accept"))

    def leave(self, talks: Talks) -> None:
        if talks.ending == "deal":
            raise Refusal(409, CLOSED)
        if not talks.ending:
            talks.ending = "closed"
            self._log(talks, "closed")
            self.store.keep(talks)

    def stands(self, talks: Talks) -> bool:
        """Whether our latest offer can be accepted. It crosses the gate again, since the rules may have changed."""
        if talks.ending or is_our_turn(talks) or not talks.messages or not self._is_current(talks):
            return False
        before = self._view(talks)._replace(messages=tuple(talks.messages[:-1]))
        return bool(terms.judge(self.guard.rules, before, talks.messages[-1], self.clock() - talks.moved_at).move)

    def _move(self, talks: Talks, asked_at: int, proposal: Proposal) -> Talks:
        if talks.ending or len(talks.messages) != asked_at:
            return talks  # another request has got there first
        view, rules = self._view(talks), self.guard.rules
        expired = rules.offer_expiry is not None and self.clock() - talks.moved_at >= rules.offer_expiry
        if not self._is_current(talks) or (expired and talks.messages):
            self.leave(talks)
            return talks
        verdict = terms.judge(rules, view, proposal.move)
        reply = str(getattr(proposal.move, "reply", ""))[:MAX_LOGGED_CHARACTERS]
        self._log(talks, verdict.decision, rule=verdict.rule, reason=proposal.failure or verdict.reason, reply=reply)
        self._add(talks, cast(Message, verdict.move or terms.fallback(rules, view).move))
        return talks

    def _add(self, talks: Talks, message: Message) -> None:
        by = "us" if is_our_turn(talks) else "counterpart"
        talks.messages.append(message)
        talks.moved_at = self.clock()
        if message.kind != "offer" or len(talks.messages) == market_of(talks).turns:
            talks.ending = "deal" if message.kind == "accept" else "closed"
        deal = talks.messages[-2].deal if message.kind == "accept" else message.deal
        self._log(talks, message.kind, by=by, terms=deal and terms_of(talks, deal, talks.seat), message=message.talk)
        self.store.keep(talks)

    def _check_their_turn(self, talks: Talks) -> None:
        if talks.ending or is_our_turn(talks):
            raise Refusal(409, CLOSED if talks.ending else "It is our turn. Read the channel for our move.")

    def _is_current(self, talks: Talks) -> bool:
        """Whether it was opened for the side that is served now. The guard's points mean nothing for another."""
        market, now = market_of(talks), self.market
        return (market.role, market.issues, market.sides[market.role]) == (now.role, now.issues, now.sides[now.role])

    def _view(self, talks: Talks) -> DuelView:
        market, ours = market_of(talks), int(not talks.we_open)
        known = tuple(m if turn % 2 == ours else m.public(market.talk) for turn, m in enumerate(talks.messages))
        return DuelView(market, talks.seat, dict(talks.facts), known, derive_seed(talks.id))

    def _log(self, talks: Talks, event: str, **details: Any) -> None:
        self.store.append(self.clock(), talks.id, talks.channel, event, details)
