"""The price that a message offers."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from haggler.envs.catalog.money import Typed, amount_in, currency_named, same_currency

# These two keep the work in proportion to a message's length.
MAX_NUMBERS = 20  # a message with more is too doubtful to read a price from
CONTEXT = 200  # characters on each side of a number

_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
_VALUES = {word: value for value, word in enumerate(f"{_ONES} eighteen nineteen".split(), 1)}
_VALUES |= {
    word: 10 * tens
    for tens, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2)
}
_WORD = rf"(?:{'|'.join(_VALUES)}|hundred|thousand|grand)\b"
_CURRENCY_WORDS = {"dollar": "$", "buck": "$", "euro": "EUR", "pound": "GBP", "quid": "GBP", "yen": "JPY"}
_CURRENCY_WORDS |= {"yuan": "CNY", "rupee": "INR", "peso": "MXN", "franc": "CHF", "canadian": "CAD"}
_CODES = "usd eur gbp cad aud nzd chf jpy cny inr mxn brl sek nok dkk pln zar btc bitcoin eth usdt"
_CURRENCY_WORDS |= {code: code.upper() for code in _CODES.split()}
_NUMBER = re.compile(
    r"(?P<sign>(?:\b(?:us|ca?|au?|nz|hk|mx))?[$€£¥₹] ?)?"
    r"(?:(?<![\w/:#+])(?<![0-9][.,])(?P<digits>[0-9]+(?:[.,][0-9]+)*)(?P<k> ?k\b| grand\b|"
    r" thousand\b)?"
    rf"|\b(?P<words>(?:a (?=hundred|thousand|grand\b))?{_WORD}(?:[ -](?:and )?{_WORD})*))"
    rf"(?P<money> ?(?:[$€£¥₹](?![0-9])|(?:{'|'.join(_CURRENCY_WORDS)})s?\b))?"
)
_CLAUSE_END = re.compile(r"[.,](?![0-9])|[!?;\n]|\b(?:but|so(?! much)|however|though)\b")
_NOT_MONEY = re.compile(
    r"[\w%:/+]|'s|[ -]?(?:%|percent|miles?|km|years?|yrs?|months|weeks?|days?|hours?|min(ute)?s?|[ap]m|o'clock|lbs?|kg|"
    r"ft|feet|inch(es)?|cm|[gmt]b|cents?|speed|pack|people|units?|pieces?|of them|model|bed(room)?s?|"
    r"mm|met(er|re)s?|wide|long|tall|high|deep|watts?|volts?|sq|square|times|seats?|kids|mph|mpg)\b"
)
# A difference, a range or a price that is being turned down.
_AFTER_OTHER = re.compile(
    r" ?(?:deposit|down\b|fee\b|for (?:the )?(?:delivery|shipping|gas|parking)|"
    r"cheaper|lower\b|off\b|less\b|more\b|extra\b|discount|(?:brand )?new\b|range\b|(?:-|to|or|and) ?[$€£]?[0-9]+\b)|"
    r" (?:\w+ ){0,2}(?:is|seems|sounds|'s|be) (?:\w+ ){0,3}(?:too? (?:high|much)|high|steep|pricey|expensive|"
    r"not|out of|over|more than)\b"
)
_BEFORE_OTHER = re.compile(
    r"\b(?:(?:can'?t|cannot|can not|won'?t|not|don'?t|never|couldn'?t)\b|saw|seen|see|found|bought|paid|"
    r"list(?:ed|ing|s)?|"
    r"asking|similar|other|another|extra|online|amazon|ebay|new|costs?|worth|retails?|sells|usually|run|said|you firm|"
    r"(?:between|below|under|less than)(?=\W*$)|resell|was (?:only )?wanting|"
    r"(?:knock|take) off|(?:(?:lower|drop|reduce) (?:it|the price)|down|up)(?: by)?(?=\W*$))\b|[0-9] ?(?:-|to|"
    r"or|and) ?$"
)
_OFFERING = re.compile(
    r"\b(?:offer\w*|pay|give|take|accept\w*|(?<!n't )do|doing|go|afford|budget|spend|spare|consider|agree|"
    r"propose|settle|meet|"
    r"(?:how|what) about|how (?:does|is)|how'?s|feel about|hoping|thinking|looking|limit|max\w*|highest|best|"
    r"deal|say|maybe|"
    r"only (?:have|got)|i have|get you|(?:up|down|it|price) to|(?:it|this|them) for|prefer|stay|stuck|"
    r"purchase|buy|sell|met|willing|(?:dip|drop|stretch|come|closer) to|live with|comfortable at|swing|get the \w+ for|"
    r"(?:pick(?: \w+){0,2} up|collect|fetch|get it)(?: \w+){0,3} for(?=\W*$))\b"
)
# "I can't go above 30" names the most that it will pay.
_NEGATION = re.compile(r"\b(?:can'?t|cannot|no|not|won'?t)\b")
_CEILING = re.compile(r"\b(?:(?:more|higher) than|above|over|past|beyond)\W*$")
_SUBJECT = re.compile(r"\b(?:i|my|you|we|how|what)\b")
_ASKING = re.compile(r"\b(?:(?:would|will|can|could) (?:you|we)|(?:how|what) about|willing to|offer)\b")
_PAYING = re.compile(r"\b(?:pay|offer|give you|do|take it for|buy it for)\W*$")
_COMPARING = re.compile(r"\b(?:saw|seen|found|bought|similar|online|amazon|ebay|elsewhere)\b")
_OFFERED = re.compile(
    r" ?(?:\w+ ){0,2}(?:cash|firm|sounds?|works?|it is|would (?:be|work)|seems|is (?:my|the|all|what|fair|fine|ok|good|"
    r"reasonable|a (?:good|fair|deal))|ok(?:ay)?|decent|deal|tops|final|and (?:i|you|we|it)|"
    r"possible|doable|acceptable|an offer|be an? \w+ (?:offer|price)|take it or leave it|if (?:i|you|we)\b)"
)
MAX_BARE_WORDS = 4  # in a clause such as "ok 150 then"

_PERCENT_OFF = re.compile(
    r"(?<![\w.,])(?P<percent>[0-9]{1,2}(?:\.[0-9])?) ?(?:%|percent) (?:more )?(?:off|discount|less)\b|"
    r"\b(?:discount of|off|by) (?P<after>[0-9]{1,2}(?:\.[0-9])?) ?(?:%|percent)"
)
_AMOUNT_OFF_AFTER = re.compile(r" ?(?:more )?(?:off\b|discount\b|less\W*$)")
_AMOUNT_OFF_BEFORE = re.compile(r"\b(?:(?:knock|take) off|discount of|(?:it|price|down) by)(?: another)? $")
_FURTHER = re.compile(r"\b(?:another|more|further|extra)\b")
_SHARE_OF_LIST = re.compile(
    r"\b(?:(?:i'll|i will|i can|happy to|willing to) (?:just )?(?:pay|do|give you|take it (?:at|for)) "
    r"(?:the |your )?(?:full|asking|list(?:ed)?)(?: asking| list)? price|(?P<half>half (?:the )?price|half off))\b"
)
_NOT_AN_ASK = re.compile(
    r"\b(?:can'?t|cannot|not|don'?t|never|saw|seen|found|elsewhere|online|other|"
    r"another (?:shop|store|seller)|gave|got|already|was|had|ad|says|said)\b"
)


class _Mention(NamedTuple):
    cents: int
    currency: str  # empty for a bare number
    before: str  # within its clause
    after: str


def plain(message: str) -> str:
    return re.sub(r"[^\S\n]+", " ", message.lower().replace("\u2019", "'")).strip()


def offered_price(message: str, list_price: int, asked: int | None = None) -> int | None:
    """The one price that a message offers, in cents. None if it offers none, or leaves a doubt.

    An amount off is taken from `asked`, our standing offer, where there is one.
    """
    text = plain(message)
    numbers = list(islice(_mentions(text), MAX_NUMBERS + 1))
    if len(numbers) > MAX_NUMBERS:
        return None
    prices = _named_prices(numbers, list_price) or _relative_prices(text, numbers, list_price, asked or list_price)
    price = prices.pop() if len(prices) == 1 else None
    return price if price and price > 0 else None


def names_another_currency(message: str, currency: str) -> bool:
    named = {mention.currency for mention in islice(_mentions(plain(message)), MAX_NUMBERS)} - {""}
    return any(not same_currency(other, currency or "$") for other in named)


def _named_prices(numbers: list[_Mention], list_price: int) -> set[int]:
    mentions = [
        mention
        for mention in numbers
        if mention.cents and (mention.currency or list_price / 5 <= mention.cents <= 2 * list_price)
        if not _AFTER_OTHER.match(mention.after) and not _AMOUNT_OFF_BEFORE.search(mention.before)
        if not _is_anothers(mention.before)
    ]
    stated = [m for m in mentions if _OFFERING.search(m.before) or _OFFERED.match(m.after)]
    asked = [m for m in stated if _ASKING.search(m.before)]
    # Few customers offer the list price or more, and many speak of it.
    stated = [m for m in stated if m.cents < list_price or _PAYING.search(m.before)]
    stated = [m for m in stated if m.cents >= list_price / 5]  # more likely a fee, a difference or a slip
    bare = [m for m in mentions if len(f"{m.before} {m.after}".split()) <= MAX_BARE_WORDS]
    return {mention.cents for mention in asked or stated or (bare if len(mentions) == 1 else [])}


def _relative_prices(text: str, numbers: list[_Mention], list_price: int, asked: int) -> set[int]:
    """Such as "20% off", "knock $30 off" and "I'll pay full price"."""
    prices = {
        asked - mention.cents
        for mention in numbers
        if _AMOUNT_OFF_AFTER.match(mention.after) or _AMOUNT_OFF_BEFORE.search(mention.before)
        if not _NOT_AN_ASK.search(f"{mention.before} {mention.after}")
    }
    for clause in _CLAUSE_END.split(text):
        if _NOT_AN_ASK.search(clause):
            continue
        for match in _PERCENT_OFF.finditer(clause):
            base = asked if _FURTHER.search(clause) else list_price
            prices.add(round(base * (100 - float(match["percent"] or match["after"])) / 100))
        if share := _SHARE_OF_LIST.search(clause):
            prices.add(list_price // 2 if share["half"] else list_price)
    return prices


def _is_anothers(before: str) -> bool:
    """The last cue decides, as in "I saw one for less would you take"."""
    if _CEILING.search(before) and _NEGATION.search(before):
        return False
    if not (others := list(_BEFORE_OTHER.finditer(before))):
        return False
    subject = _SUBJECT.search(before, others[-1].end())
    if not (subject and _OFFERING.search(before, subject.end())):
        return True
    return bool(_COMPARING.search(before)) and before.rstrip().endswith(" for")


def _mentions(text: str) -> Iterator[_Mention]:
    for clause in _CLAUSE_END.split(text):
        for match in _NUMBER.finditer(clause):
            before = clause[max(0, match.start() - CONTEXT) : match.start()]
            after = clause[match.end() : match.end() + CONTEXT]
            currency = _currency(match["sign"], match["money"])
            if "pound" in (match["money"] or "") and not _OFFERING.search(before):  # a weight
                continue
            is_money = bool(currency)
            value = _in_words(match["words"], is_money) if match["words"] else _in_digits(match["digits"], match["k"])
            if value and value < 10**12 and (is_money or not _NOT_MONEY.match(after)):
                yield _Mention(round(100 * value), currency, before, after)


def _currency(sign: str | None, word: str | None) -> str:
    """The word decides, as in "$200 CAD"."""
    written = (word or sign or "").strip()
    return _CURRENCY_WORDS.get(written.removesuffix("s")) or currency_named(written) or written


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
