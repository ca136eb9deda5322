"""Passes or rejects each draft before the party reads it. The paper found that praise hardens people's positions."""

import re
from collections.abc import Callable

from haggler.envs.engine.dialect import Form, as_text

Ask = Callable[[str, Form | None], str]  # puts one task to a model; empty if it gave no answer
MAX_DRAFT_CHARACTERS = 700
FLATTERY = re.compile(
    r"\b(great|excellent|brilliant|fantastic|wonderful|amazing|perfect|impressive|insightful|smart|wise|well done|"
    r"good (point|choice|answer|question|thinking|call)|(you are|you're) (so |absolutely |quite )?right|"
    r"you deserve|absolutely|totally|completely (valid|understandable|reasonable)|love)\b",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)*")
TASK = """An interviewer is helping someone to prepare for a negotiation, and has drafted this:

<draft>{draft}</draft>

Reject it if it praises or flatters them, takes their side, tells them what to want, or invents a fact. \
Reply with one word: PASS or REJECT."""


def objection(draft: str, known: str, ask: Ask) -> str:
    """Why a draft may not be shown, or nothing. It may hold only the numbers that are in `known`."""
    if not 0 < len(draft) <= MAX_DRAFT_CHARACTERS:
        return "it is too long" if draft else "it is empty"
    if praise := FLATTERY.search(draft):
        return f"it flatters ({praise[0]!r})"
    if invented := set(_NUMBER.findall(draft)) - set(_NUMBER.findall(known)):
        return f"it brings in a number ({min(invented)})"
    verdicts = re.findall("PASS|REJECT", ask(TASK.format(draft=as_text(draft)), ("PASS|REJECT",)).upper())
    return "" if verdicts == ["PASS"] else "the critic found that it flatters, takes a side or invents"
