"""Finds the price that a message offers, among the years, sizes and other people's prices that it may name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from haggler.envs.catalog.money import Typed, amount_in

_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_VALUES = {word: value for value, word in enumerate(f"{_ONES} eighteen nineteen".split(), 1)}
_VALUES |= {
    word: 10 * tens
    for tens, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2)
}
_WORD = rf"(?:{'|'.join(_VALUES)}|hundred|thousand|grand)\b"
_NUMBER = re.compile(
    r"(?P<sign>[$€£] ?)?(?:(?<![\w/:#+])(?<![0-9][.,])(?P<digits>[0-9]+(?:[.,][0-9]+)*)(?P<k> ?k\b| grand\b|"
    r" thousand\b)?"
    rf"|\b(?P<words>(?:a (?=hundred|thousand|grand\b))?{_WORD}(?:[ -](?:and )?{_WORD})*))"
    r"(?P<money> ?(?:[$€£](?![0-9])|(?:dollars?|bucks|euros?|pounds(?= for)|quid|usd|eur|gbp)\b))?"
)
_CLAUSE_END = re.compile(r"[.,](?![0-9])|[!?;\n]|\b(?:but|so(?! much)|however|though)\b")
_NOT_MONEY = re.compile(
    r"[\w%:/+]|'s|[ -]?(?:%|percent|miles?|km|years?|yrs?|months|weeks?|days?|hours?|min(ute)?s?|[ap]m|o'clock|lbs?|kg|"
    r"ft|feet|inch(es)?|cm|[gmt]b|cents?|speed|pack|people|units?|pieces?|of them|model|bed(room)?s?)\b"
)
# A difference, a range or a price that is being turned down.
_AFTER_OTHER = re.compile(
    r" ?(?:off\b|less\b|more\b|extra\b|discount|(?:brand )?new\b|range\b|(?:-|to|or|and) ?[$€£]?[0-9]+\b)|"
    r" (?:\w+ ){0,2}(?:is|seems|sounds|'s|be) (?:\w+ ){0,3}(?:too? (?:high|much)|high|steep|pricey|expensive|"
    r"not|out of|over)\b"
)
_BEFORE_OTHER = re.compile(
    r"\b(?:(?:can'?t|cannot|can not|won'?t|not|don'?t|never|couldn'?t)\b|saw|seen|see|found|bought|paid|"
    r"list(?:ed|ing|s)?|"
    r"asking|similar|other|another|extra|online|amazon|ebay|new|costs?|worth|retails?|sells|usually|run|said|you firm|"
    r"between(?=\W*$)|resell|"
    r"(?:knock|take) off|(?:(?:lower|drop|reduce) (?:it|the price)|down|up)(?: by)?(?=\W*$))\b|[0-9] ?(?:-|to|"
    r"or|and) ?$"
)
_OFFERING = re.compile(
    r"\b(?:offer\w*|pay|give|take|accept\w*|(?<!n't )do|doing|go|afford|budget|spend|spare|consider|agree|"
    r"propose|settle|meet|"
    r"(?:how|what) about|how (?:does|is)|how'?s|feel about|hoping|thinking|looking|limit|max\w*|highest|best|"
    r"deal|say|maybe|"
    r"only (?:have|got)|i have|get you|(?:up|down|it|price) to|(?:it|this|them) for|prefer|stay|stuck|"
    r"purchase|buy|sell|met|willing)\b"
)
# "I can't go above 30" names the most that it will pay.
_CEILING = re.compile(r"\b(?:can'?t|cannot|can not|no|not|won'?t)\b.*\b(?:(?:more|higher) than|above|over|past)\W*$")
_ASKING = re.compile(r"\b(?:(?:would|will|can|could) (?:you|we)|(?:how|what) about|willing to|offer)\b")
_COMPARING = re.compile(r"\b(?:saw|seen|found|bought|similar|online|amazon|ebay|elsewhere)\b")
_OFFERED = re.compile(
    r" ?(?:\w+ ){0,2}(?:cash|firm|sounds?|works?|it is|would (?:be|work)|seems|is (?:my|the|all|what|fair|fine|ok|good|"
    r"reasonable|a (?:good|fair|deal))|ok(?:ay)?|decent|deal|tops|final|and (?:i|you|we|it))"
)
MAX_BARE_WORDS = 4  # in a clause such as "ok 150 then"


class _Mention(NamedTuple):
    cents: int
    is_money: bool
    before: str  # within its clause
    after: str


def offered_price(message: str, list_price: int) -> int | None:
    """The one price that a message offers, in cents. None if it offers none, or leaves a doubt."""
    mentions = [
        mention
        for mention in _mentions(plain(message))
        if mention.cents and (mention.is_money or list_price / 5 <= mention.cents <= 2 * list_price)
        if not _AFTER_OTHER.match(mention.after) and not _is_anothers(mention.before)
    ]
    stated = [m for m in mentions if _OFFERING.search(m.before) or _OFFERED.match(m.after)]
    asked = [m for m in stated if _ASKING.search(m.before)]
    bare = [m for m in mentions if len(f"{m.before} {m.after}".split()) <= MAX_BARE_WORDS]
    prices = {mention.cents for mention in asked or stated or bare}
    return prices.pop() if len(prices) == 1 else None


def plain(message: str) -> str:
    return re.sub(r"[^\S\n]+", " ", message.lower().replace("\u2019", "'")).strip()


def _is_anothers(before: str) -> bool:
    """The last cue decides, as in "I saw one for less would you take"."""
    if _CEILING.search(before):
        return False
    if not (others := list(_BEFORE_OTHER.finditer(before))):
        return False
    return not re.search(r"\b(?:i|my|you|we|how|what)\b.*?" + _OFFERING.pattern, before[others[-1].end() :]) or bool(
        _COMPARING.search(before) and before.rstrip().endswith(" for")
    )


def _mentions(text: str) -> Iterator[_Mention]:
    for clause in _CLAUSE_END.split(text):
        for match in _NUMBER.finditer(clause):
            before, after = clause[: match.start()], clause[match.end() :]
            is_money = bool(match["sign"] or match["money"])
            value = _in_words(match["words"], is_money) if match["words"] else _in_digits(match["digits"], match["k"])
            if value and value < 10**12 and (is_money or not _NOT_MONEY.match(after)):
                yield _Mention(round(100 * value), is_money, before, after)


def _in_digits(digits: str, thousands: str | None) -> float | None:
    if not isinstance(typed := amount_in(digits), Typed):
        return None
    if len(typed.marks) > 1 and "." in digits and not thousands:  # 1.200 is a thousand in much of the world
        return None
    return typed.read(typed.marks[:1]) * (1000 if thousands else 1)


def _in_words(words: str, is_money: bool) -> int | None:
    total = part = 0
    for word in re.findall(_WORD, words):
        if word == "hundred":
            part = 100 * max(1, part)
        elif word in ("thousand", "grand"):
            total, part = total + 1000 * max(1, part), 0
        elif 0 < part % 100 < 20:  # "one fifty" may be 150 or 1.50
            return None
        else:
            part += _VALUES[word]
    return total + part if is_money or (total + part > 2 and words != "grand") else None
