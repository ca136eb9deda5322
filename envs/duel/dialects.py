"""The two dialects, for any duel. The game supplies the words about itself."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from haggler.envs.duel.moves import EXTRA_INSTRUCTIONS, Deal, DuelView, Message, Term, deals_of
from haggler.envs.engine.dialect import FREE_TEXT, Dialect, Form, either, in_tags, one_of, quoted, said
from haggler.envs.engine.tagged import TaggedDialect, read_forgivingly

if TYPE_CHECKING:
    from haggler.envs.duel.rules import Duel

MAX_GRAMMAR_DEALS = 20_000
MAX_TALK_CHARACTERS = 2000  # so that neither side can void a game by filling the other's context
_NUMBER = re.compile(r"(-?)\$?([0-9]{1,12}|[1-9][0-9]{0,2}(?:,[0-9]{3}){1,3})(?:\.00?)?")


def show_deal(market: "Duel", seat: int, deal: Deal) -> str:
    values = zip(market.terms, market.seen_by(seat, deal), strict=True)
    return "; ".join(f"{t.name}={t.labels[v] if t.labels and v in t.values else v}" for t, v in values)


def read_deal(market: "Duel", seat: int, text: str) -> Deal:
    """Every term once, by name; a lone term needs none. Raises ValueError, with advice."""
    terms = {term.name.casefold(): term for term in market.terms}
    names = "|".join(map(re.escape, sorted(terms, key=len, reverse=True)))
    before, *parts = re.split(rf"(?:^|[;,]) ?({names}) ?[=:] ?", " ".join(text.casefold().split()).rstrip(".;"))
    if len(terms) == 1 and not parts:
        before, parts = "", [*terms, before]
    if before or sorted(parts[::2]) != sorted(terms):
        raise ValueError(f"give each term once, as in {show_deal(market, seat, deals_of(market)[0])}")
    given = dict(zip(parts[::2], parts[1::2], strict=True))
    return market.seen_by(seat, tuple(_read_value(term, given[name].strip()) for name, term in terms.items()))


def _read_value(term: Term, text: str) -> int:
    labels = [" ".join(label.casefold().split()).rstrip(".;") for label in term.labels]
    if text in labels:
        return labels.index(text)
    if labels or not (number := _NUMBER.fullmatch(text)):
        raise ValueError(f"{term.name} is {_allowed(term)}")
    return int(number[1] + number[2].replace(",", ""))


def _allowed(term: Term) -> str:
    if term.labels:
        return f"one of {' | '.join(term.labels)}"
    step = f", in steps of {term.values.step}" if term.values.step > 1 else ""
    return f"a whole number from {term.values[0]} to {term.values[-1]}{step}"


def _number_form(term: Term) -> str:
    digits = max(len(str(abs(value))) for value in (term.values[0], term.values[-1]))
    return f"{'-?' if term.values[0] < 0 else ''}[0-9]{{1,{digits}}}"


def _protocol(market: "Duel") -> str:
    return (
        f"{market.setting()}\nYou take turns, for at most {market.turns} messages between you. Each message makes an "
        "offer, accepts the offer just made, or quits. No deal scores 0, and a deal scores more the more you gain by "
        "it. You score -1 for offering or accepting a deal that is worse for you than none"
    )


class CompactDuel(Dialect):
    """A duel's compact dialect, in which a deal is its terms' numbers and there is no talk."""

    def instructions(self, market: "Duel") -> str:
        terms = "; ".join(
            f"{t.name}, {', '.join(f'{n} for {label}' for n, label in enumerate(t.labels)) or _allowed(t)}"
            for t in market.terms
        )
        example = _numbers(deals_of(market)[len(deals_of(market)) // 2])
        return (
            f"{_protocol(market)}, or any other reply. An offer is a number for each term, in this order: {terms}. "
            f'"{example} (+5) T3" means that you are offered {example}, which would gain you 5, and 3 messages are '
            f'left. Reply with one move and nothing else: an offer such as "{example}", "accept" or "quit".'
        ) + market.hint_key()

    def observation(self, view: DuelView) -> str:
        market, standing = view.market, view.standing
        scene = "" if view.said else f"{market.roles[view.seat]} {market.hint(view.seat, view.facts)}. "
        if standing is None:
            return f"{scene}T{view.turns_left}"
        # Rounded down, so that a small loss never shows as no loss.
        gain = int((view.surplus(standing) + 1e-9) // 1)
        return f"{scene}{_numbers(market.seen_by(view.seat, standing))} ({gain:+}) T{view.turns_left}"

    def read(self, reply: str, view: DuelView) -> Any:
        return read_forgivingly(self._read, reply, view)

    def _read(self, reply: str, view: DuelView) -> Any:
        words = reply[:1000].strip().removesuffix(".").lower().split()
        if len(reply) <= 1000 and words in (["accept"], ["quit"]):
            return Message("accept" if words == ["accept"] else "quit", reply=reply)
        numbers = all(re.fullmatch("-?[0-9]{1,12}", word) for word in words)
        if len(reply) > 1000 or len(words) != len(view.market.terms) or not numbers:
            return view.market.unreadable(reply, 'expected a number for each term, "accept" or "quit"')
        return Message("offer", view.market.seen_by(view.seat, tuple(map(int, words))), reply=reply)

    def write(self, message: Message, view: DuelView) -> str:
        if message.deal is not None:
            return _numbers(view.market.seen_by(view.seat, message.deal))
        return message.reply if message.kind == "unreadable" else message.kind

    def grammar(self, market: "Duel") -> tuple[str, ...] | None:
        return _grammar(market)

    def form(self, view: DuelView) -> Form:
        return (either(" ".join(map(_number_form, view.market.terms)), "accept", "quit"),)


def _numbers(deal: Deal) -> str:
    return " ".join(map(str, deal))


@lru_cache(maxsize=64)
def _grammar(market: "Duel") -> tuple[str, ...] | None:
    deals = deals_of(market)
    return (*map(_numbers, deals), "accept", "quit") if len(deals) <= MAX_GRAMMAR_DEALS else None


class DialogueDuel(TaggedDialect):
    """Private thought and notes, free talk and one action."""

    def tags(self, market: "Duel") -> tuple[str, ...]:
        return "thought", *market.notes(), "talk", "action"

    def instructions(self, market: "Duel") -> str:
        contents = {"thought": "private reasoning", **{tag: f"private: {ask}" for tag, ask in market.notes().items()}}
        contents |= {"talk": "what the other side reads" if market.talk else "leave this empty", "action": "one action"}
        blanks = "; ".join(f"{term.name}=..." for term in market.terms)
        return (
            f"{_protocol(market)}, or for replying in any form but this:\n{in_tags(**contents)}\n"
            f'The action is "[OFFER] {blanks}", "[ACCEPT]" or "[QUIT]". '
            f"Only the action binds. In an offer, {'; '.join(f'{t.name} is {_allowed(t)}' for t in market.terms)}."
        )

    def observation(self, view: DuelView) -> str:
        market, lines = view.market, []
        if not view.said:
            lines.append(f"You are the {market.roles[view.seat]}. {market.brief(view.seat, view.facts)}")
            if EXTRA_INSTRUCTIONS in view.facts:
                lines.append(str(view.facts[EXTRA_INSTRUCTIONS]))
        if view.standing is not None:
            offer = f"The {market.roles[1 - view.seat]} offers {show_deal(market, view.seat, view.standing)}."
            lines.append(offer + said(view.messages[-1].talk, MAX_TALK_CHARACTERS))
        last = " This is the last, so an offer would go unanswered." if view.turns_left == 1 else ""
        return "\n".join([*lines, f"Messages left between you: {view.turns_left}.{last}"])

    def decode(self, contents: dict[str, str], view: DuelView) -> Message:
        action, notes = contents["action"], tuple((tag, contents[tag]) for tag in view.market.notes())
        if action.startswith("[OFFER]"):
            return Message("offer", read_deal(view.market, view.seat, action.removeprefix("[OFFER]")), notes=notes)
        if action.removesuffix(".") == "[ACCEPT]":
            return Message("accept", notes=notes)
        if action.removesuffix(".") == "[QUIT]":
            return Message("quit", notes=notes)
        raise ValueError('expected one action: "[OFFER] ...", "[ACCEPT]" or "[QUIT]"')

    def form(self, view: DuelView) -> Form:
        terms = view.market.terms
        deal = "; ".join(f"{re.escape(t.name)}={one_of(t.labels) if t.labels else _number_form(t)}" for t in terms)
        action = either(rf"\[OFFER\] {deal}", r"\[ACCEPT\]", r"\[QUIT\]")
        return (in_tags(**dict.fromkeys(self.tags(view.market), FREE_TEXT) | {"action": action}),)

    def encode(self, message: Message, view: DuelView) -> dict[str, str]:
        action = f"[{message.kind.upper()}]"
        if message.deal is not None:
            action += f" {show_deal(view.market, view.seat, message.deal)}"
        notes = {tag: quoted(note) for tag, note in message.notes}
        return notes | {"thought": f"Messages left: {view.turns_left}.", "talk": quoted(message.talk), "action": action}


DUEL_DIALECTS: dict[str, Dialect] = {"compact": CompactDuel(), "dialogue": DialogueDuel()}
