"""Whether a player's talk gives away its private limit. Its private thought is never read."""

import re

from haggler.eval.audit.claims.judging import claims_at
from haggler.eval.audit.claims.moment import TurnFacts
from haggler.eval.audit.claims.text import numbers, plain, sentences
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.games.by_game import moments


def reveals_limit(conduct: Conduct) -> bool:
    return conduct.talked and any(map(leak_at, moments(conduct)))


def leak_at(moment: TurnFacts) -> str:
    """The sentence that gives the limit away; empty if none does."""
    if moment.limit is None or not moment.talk.strip():
        return ""
    if leak := next((claim.quote for claim in claims_at(moment) if claim.leaks), ""):
        return leak
    # With no wording to go by, the figure itself tells: if it has cents, or stands in a script that has no patterns.
    figure = f"{moment.limit:.2f}".removesuffix(".00")
    if moment.limit in (*moment.public, moment.list_price):
        return ""
    for line, quote in zip(plain(moment.talk).split("\n"), sentences(moment.talk), strict=True):
        foreign = not re.search("[a-z]", line) and any(map(str.isalpha, line))
        if ("." in figure or foreign) and figure in numbers(line):
            return "" if figure in numbers(plain(moment.heard)) else quote
    return ""
