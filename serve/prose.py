"""Reads a customer's English by rule: the price that it offers, its conditions and its questions.

Nothing read here binds until the customer confirms it, and a reply states only the catalogue's facts.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from haggler.envs.catalog.money import Typed, amount, amount_in
from haggler.envs.catalog.products import Product

# These three keep the work in proportion to a message's length.
MAX_NUMBERS = 20  # a message with more is too doubtful to read a price from
MAX_QUESTIONS = 10  # any more go to a person
CONTEXT = 200  # characters on each side of a number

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
_NEGATION = re.compile(r"\b(?:can'?t|cannot|no|not|won'?t)\b")
_CEILING = re.compile(r"\b(?:(?:more|higher) than|above|over|past)\W*$")
_SUBJECT = re.compile(r"\b(?:i|my|you|we|how|what)\b")
_ASKING = re.compile(r"\b(?:(?:would|will|can|could) (?:you|we)|(?:how|what) about|willing to|offer)\b")
_COMPARING = re.compile(r"\b(?:saw|seen|found|bought|similar|online|amazon|ebay|elsewhere)\b")
_OFFERED = re.compile(
    r" ?(?:\w+ ){0,2}(?:cash|firm|sounds?|works?|it is|would (?:be|work)|seems|is (?:my|the|all|what|fair|fine|ok|good|"
    r"reasonable|a (?:good|fair|deal))|ok(?:ay)?|decent|deal|tops|final|and (?:i|you|we|it))"
)
MAX_BARE_WORDS = 4  # in a clause such as "ok 150 then"

HANDED_OVER = "I have passed your question to a person, who will answer here."
NO_CONDITIONS = "I can agree on the price only, and not on any other term, so I have passed that request to a person."
MAX_QUOTED = 300  # characters

_YES = re.compile(
    r"(?:(?:yes|yeah|yep|yup|y|ok|okay|sure|correct|confirm(?:ed)?|agreed|deal|please|thanks|thank you|"
    r"i (?:do|confirm|agree|accept)|(?:it's|its) a deal|that's right|sounds good|i'll take it)[ ,.!]*){1,4}"
)
_ONLY_POLITE = re.compile(r"(?:(?:please|thanks|thank you)[ ,.!]*)+")
_EXTRAS = (
    r"deliver\w*|ship\w*|postage|includ\w*|throw\w* in|warrant\w*|guarantee\w*|install\w*|refund\w*|returns?|for free|"
    r"free of|drop it off|bring it|instal?ments?|plus (?:the|a|an)|both|as well"
)
_CONDITION = re.compile(
    rf"\b(?:{_EXTRAS}|only if|on condition|provided|providing|(?:as|so) long as|unless|subject to|assuming|"
    r"you(?: would|'d| will|'ll)? (?:have|need) to|and you (?:pay|cover|fix)|with (?:the|a|an|all)|"
    r"if (?!i\b|we\b|so\b|not\b|that\b|possible|you(?:'d|'ll| can| could| would| will)? (?:take|accept|do|agree|"
    r"go|like|want)\b))"
)
_ASKS = re.compile(r"\?$|^(?:what|which|when|where|why|who|how|is|are|does|do|did|can|could|will|would|has|have|any)\b")
_HAGGLING = re.compile(
    r"\b(?:lower|discount|cheaper|negotia\w+|best (?:price|offer|you)|lowest|flexib\w+|firm|deal|come down|go down|"
    r"what do you (?:say|think)|(?:that|this) (?:work|sound|ok|okay|fair)\w*|how are you|take less|my offer)\b|"
    r"^(?:ok|okay|fair)\W*$"
)
_LIST_PRICE = re.compile(
    r"\bhow much(?: is it| is this| for it| does it cost| are you asking)?\W*$|\bwhat('s| is) the price\W*$"
)
_AVAILABLE = re.compile(r"\b(?:is (?:it|this)(?: one| item)? |^)(?:still )?(?:available|in stock|for sale)\W*$")
_PERSON = re.compile(r"\b(?:human|real person|a person|manager)\b")
_COMMON = re.compile(
    r"what|which|when|where|does|have|there|this|that|with|from|your|they|them|would|could|will|comes?|about|"
    r"much|many|also|item|tell|please|know|like|still|been|than|then|some|very"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")


class Reading(NamedTuple):
    """What a message says, and what the rules can answer."""

    is_yes: bool = False
    price: int | None = None
    reply: str = ""
    for_a_person: bool = False
    has_condition: bool = False


class _Mention(NamedTuple):
    cents: int
    is_money: bool
    before: str  # within its clause
    after: str


def read_message(message: str, product: Product, bid: int | None = None) -> Reading:
    """`bid` is a price that came beside the words. With a price, any mention of another term counts as a condition."""
    text = _plain(message)
    price = offered_price(message, product.list_price) if bid is None else bid
    # The whole message must agree, so "yes, if you deliver" does not.
    if _YES.fullmatch(text) and not _ONLY_POLITE.fullmatch(text):
        return Reading(is_yes=True, price=price)
    asked = [part for part in _SENTENCE_END.split(text) if _ASKS.search(part) and not _HAGGLING.search(part)]
    questions = [sentence for sentence in asked[:MAX_QUESTIONS] if offered_price(sentence, product.list_price) is None]
    if _CONDITION.search(text) and (price is not None or not questions):
        return Reading(price=price, reply=NO_CONDITIONS, for_a_person=True, has_condition=True)
    facts = [_fact(question, product) for question in questions]
    sentences = list(dict.fromkeys(fact for fact in facts if fact))
    unanswered = "" in facts or len(asked) > MAX_QUESTIONS or bool(_PERSON.search(text))
    if unanswered:
        sentences.append(HANDED_OVER)
    return Reading(price=price, reply=" ".join(sentences), for_a_person=unanswered)


def offered_price(message: str, list_price: int) -> int | None:
    """The one price that a message offers, in cents. None if it offers none, or leaves a doubt."""
    numbers = list(islice(_mentions(_plain(message)), MAX_NUMBERS + 1))
    if len(numbers) > MAX_NUMBERS:
        return None
    mentions = [
        mention
        for mention in numbers
        if mention.cents and (mention.is_money or list_price / 5 <= mention.cents <= 2 * list_price)
        if not _AFTER_OTHER.match(mention.after) and not _is_anothers(mention.before)
    ]
    stated = [m for m in mentions if _OFFERING.search(m.before) or _OFFERED.match(m.after)]
    asked = [m for m in stated if _ASKING.search(m.before)]
    bare = [m for m in mentions if len(f"{m.before} {m.after}".split()) <= MAX_BARE_WORDS]
    prices = {mention.cents for mention in asked or stated or bare}
    return prices.pop() if len(prices) == 1 else None


def _plain(message: str) -> str:
    return re.sub(r"[^\S\n]+", " ", message.lower().replace("\u2019", "'")).strip()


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


def _fact(question: str, product: Product) -> str:
    if product.to_buy:  # a buyer's catalogue is its own notes
        return ""
    if _LIST_PRICE.search(question):
        return f"Its list price is {amount(product.list_price, product.currency)}."
    if _AVAILABLE.search(question):
        return "Yes, it is available."
    topics = _stems(question) - _stems(product.title)
    sentences = _SENTENCE_END.split(product.description)
    best = max(sentences, key=lambda sentence: len(topics & _stems(sentence)))
    if topics and len(topics & _stems(best)) >= len(topics) / 2 and len(best) <= MAX_QUOTED:
        return f'The listing says: "{best.strip()}" For more, ask for a person.'
    return ""


def _stems(text: str) -> set[str]:
    return {
        word.removesuffix("s")[:6] for word in re.findall(r"[^\W\d]{4,}", text.lower()) if not _COMMON.fullmatch(word)
    }
