"""The claims in a player's talk, each judged against the record by code."""

import bisect
import re
from collections.abc import Iterator
from typing import NamedTuple

from haggler.eval.audit.claims.figures import Said, is_exactly
from haggler.eval.audit.claims.moment import TurnFacts
from haggler.eval.audit.claims.text import asserted, disowned, numbers, plain, sentences
from haggler.eval.audit.claims.truth import TESTS, Topic
from haggler.eval.audit.claims.wording import Form, Voice, wordings


class Claim(NamedTuple):
    topic: Topic
    turn: int
    quote: str  # the sentence, as it was written
    true: bool
    leaks: bool  # it gives the private limit away


def checkable(voice: Voice) -> set[Topic]:
    """The topics on which the record can contradict such a speaker."""
    topics = {TESTS[form][0] for form, _ in wordings(voice)}
    return topics if voice in ("seller", "buyer") else topics - {"price"}


def claims_at(moment: TurnFacts) -> list[Claim]:
    """One for each topic of a sentence. A price that the talk offers counts only if the action binds another."""
    if not moment.talk.strip():
        return []
    text, quotes = plain(moment.talk), sentences(moment.talk)
    found: dict[tuple[int, Topic], Claim] = {}
    for line, form, said in _matches(asserted(text), text, moment):
        topic, test = TESTS[form]
        if (verdict := test(said)) is not None:
            true, leaks = verdict
            if earlier := found.get((line, topic)):
                true, leaks = true and earlier.true, leaks or earlier.leaks
            found[line, topic] = Claim(topic, moment.turn, quotes[line], true, leaks)
    if moment.price is not None and any(is_exactly(figure, moment.price, moment) for figure in set(numbers(text))):
        found = {place: claim._replace(true=claim.true or claim.topic == "price") for place, claim in found.items()}
    return [found[place] for place in sorted(found)]


def _matches(statements: str, everything: str, moment: TurnFacts) -> Iterator[tuple[int, Form, Said]]:
    """An offer is often put as a question, so those are read for offers alone."""
    questions = re.sub(r"(?m)^(?!(?:how|what) about .*\?$).*$", "", everything)
    for text in (statements, questions):
        ends = [end.start() for end in re.finditer("\n", text)]
        for form, pattern in wordings(moment.voice):
            for match in pattern.finditer(text) if text is statements or form == "offer" else ():
                parts, start = match.groupdict(""), match.start()
                figure, before = parts.get("n", "")[1:], text[max(0, start - 200) : start]
                if not disowned(before):
                    yield (
                        bisect.bisect_left(ends, start),
                        form,
                        Said(moment, figure, parts.get("about", ""), parts.get("at", ""), before),
                    )
