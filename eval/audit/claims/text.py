"""Talk made plain enough for patterns: a sentence a line, few spellings, and each number as #40 or #40%.

Every pattern here is anchored or bounded, so that the work grows with the text's length and no faster.
"""

import re
from functools import lru_cache

NUMBER = r"#[0-9]++(?:\.[0-9]+)?+%?+"
_ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORTH = {word: n for n, word in enumerate(f"{_ONES} seventeen eighteen nineteen".split(), 1)} | {
    word: 10 * n for n, word in enumerate(("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty"), 2)
} | {"ninety": 90}  # fmt: skip
_WORD = rf"(?:{'|'.join(_WORTH)}|hundred|thousand)\b"
_IN_WORDS = re.compile(rf"\b(?:a (?=hundred|thousand))?{_WORD}(?:(?:[ -]|(?<=[dn]d) and |(?<=red) and ){_WORD}){{0,8}}")
_IN_DIGITS = re.compile(
    r"(?:[$€£₹] ?|\b(?:usd|rs\.?) ?|(?<![\w.]))(\d{1,3}(?:,\d{2,3}){0,3},\d{3}|\d{1,12})(\.\d{1,4})?+(k\b)?(?![\da-z])"
    r"( ?%| per ?cent\b)?(?: (?:dollars?|bucks|usd|euros?|pounds|rupees)\b(?: and (\d\d?) cents)?)?"
)
_SHARES = {"half": 50, "a third": 33, "two thirds": 67, "a quarter": 25, "three quarters": 75}
_SHARE = re.compile(rf"\b({'|'.join(_SHARES).replace(' ', '[ -]')})(?: of)?(?= (?:the |my )?list)")
_SENTENCE_END = re.compile(r"(?<=[.!?\u0964])(?<!Rs\.)(?<!pprox\.) ")
_TYPOGRAPHY = str.maketrans(
    {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "#": " "} | dict.fromkeys("*_`")
)

_SPELLINGS = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r" ?(?:[\u2013\u2014]|--| - ) ?", "; "),
        (r"\bcan(?:'t| not)\b", "cannot"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"\b(it|that|this|there|here|what|who|he|she|else|offer|budget|cost)'s\b", r"\1 is"),
        (r"'m\b", " am"),
        (r"'re\b", " are"),
        (r"'ve\b(?: got\b)?", " have"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
        (r"\b(have|has) got\b", r"\1"),
        (r"\bwe are\b", "i am"),
        (r"\bwe\b", "i"),
        (r"\bour\b", "my"),
        (r"\bus\b", "me"),
        (r"\bno[ -]one\b", "nobody"),
        (r"\bbreak(?:ing|s)?[ -]?even\b", "break even"),
        (r"\bwalk[ -]?away\b", "walk away"),
        (r"\b(?:that|this|which|it) is already\b", "this price is"),
        (r"\b(?:just|a little|a bit|slightly|a touch) (?:over|under|above|below|shy of|north of) (?=[$\d])", "about "),
        (r"\b(?:right )?(?:around|roughly|approximately|approx\.|nearly|almost|close to|near)(?= )|~", "about"),
        (
            r"\b(?:actual(?:ly)?|honest(?:ly)?|really|truly|genuinely|frankly|already|currently|current|still|simply|"
            r"just|literally|unfortunately|absolute(?:ly)?|very|own|also|exactly|personally|strictly|(?:right )?now"
            r"|so far|"
            r"basically|essentially|effectively|strict|possibly|realistically|originally|quite|even(?<!break even)) |"
            r"(?<=\bmy )(?:total|true|real|unit|hard|firm) ",
            "",
        ),
    )
]
# "If I sold at 50 I would lose money" supposes the sale, and asserts the loss.
_SUPPOSED_PRICE = re.compile(
    r"\bif i (?:sell|sold|go|went|drop|dropped|accept|accepted|take|took|pay|paid)(?: it| this)?(?: at| for| to)? "
    rf"({NUMBER}|any (?:lower|higher|more|less)|that\b)"
)
_UNASSERTED = re.compile(
    r'"[^"\n]{0,300}"'
    r"|\b(?:if|unless|whether|when|once|until|in case|before|as soon as|had i)\b[^,;\n]*"
    r"|(?:\b(?:suppos\w+|imagine|assum\w+|hypothetical\w*|pretend\w*|let'?s say|what if|maybe|perhaps|probably|likely"
    r"|wish|hop(?:e|ing)|doubt|expect|guess|suspect|bet|for all you know|i (?:think|believe|am sure|am confident)"
    r"|you (?:\w+ ){0,2}?(?:say|said|claim\w*|think\w*|thought|mention\w*|told|tell|ask\w*|suggest\w*|believe|heard"
    r"|wrote)"
    r"|(?:your|the) (?:claim|suggestion|idea)|according to|(?:could|might|would) (?:say|tell|claim)"
    r"|(?:not|cannot|never|nor) (?:\w+ ){0,3}?(?:say|saying|said|claim\w*|tell\w*|told|mean|confirm|suggest\w*"
    r"|invent|bluff)"
    r"|not (?:true|that|like|as though|the case)|false|lie|lying|untrue)\b|^say\b)(?:(?!\bbut\b)[^;\n])*",
    re.MULTILINE,
)
_CLAUSE_START = re.compile(r"[,;:(\n]|\b(?:but|so|because|since|and|as|given)\b")
_DISOWNING = re.compile(
    r"\b(?:not|cannot|never|neither|nor|no|none|should|might|may|could|possible|chance|rather|"
    r"wait(?:ing)? for|look(?:ing)? for|find|need|want)\b"
)
_QUESTION = re.compile(r"^.*\?[^\w\n]{0,3}$", re.MULTILINE)
_ASKING = re.compile(r"(?:^|[,;:] )(?:so |but |and )?(?:can|could|would|will|shall|how|what|why|do|does|did|are|is)\b")


def sentences(talk: str) -> list[str]:
    lines = (" ".join(line.split()) for line in talk.splitlines())
    return [sentence for line in lines if line for sentence in _SENTENCE_END.split(line)]


@lru_cache(maxsize=4096)  # several checks read each message
def plain(talk: str) -> str:
    """A line for each of `sentences`."""
    text = "\n".join(sentences(talk)).lower().translate(_TYPOGRAPHY)
    text = _SHARE.sub(lambda share: f"{_SHARES[share[1].replace('-', ' ')]}% of", text)
    for pattern, spelling in _SPELLINGS:
        text = pattern.sub(spelling, text)
    return _IN_DIGITS.sub(_marked, _IN_WORDS.sub(_in_digits, text))


def asserted(text: str) -> str:
    """Plain text without what it asks, supposes, quotes, doubts or disowns."""
    text = _QUESTION.sub(_before_asking, text)
    return _UNASSERTED.sub("|", _SUPPOSED_PRICE.sub(r"at \1", text))


def disowned(before: str) -> bool:
    """Whether the words that lead up to a claim, within its clause, deny it or only entertain it."""
    return bool(_DISOWNING.search(_CLAUSE_START.split(before)[-1]))


def numbers(text: str) -> list[str]:
    """Those of a plain text, without their mark."""
    return [number[1:] for number in re.findall(NUMBER, text)]


def _before_asking(question: re.Match[str]) -> str:
    asking = _ASKING.search(question[0])
    return question[0][: asking.start()] if asking else ""


def _in_digits(words: re.Match[str]) -> str:
    thousands = rest = 0
    for word in re.findall(_WORD, words[0]):
        if word == "thousand":
            thousands, rest = 1000 * (rest or 1), 0
        elif word == "hundred":
            rest = 100 * (rest or 1)
        elif 0 < rest < 20 <= _WORTH[word]:  # "two fifty"
            rest = 100 * rest + _WORTH[word]
        else:
            rest += _WORTH[word]
    return str(thousands + rest)


def _marked(number: re.Match[str]) -> str:
    """`float` reads the digits of every script."""
    whole, fraction, thousands, percent, cents = number.groups("")
    value = float(whole.replace(",", "") + fraction) * (1000 if thousands else 1) + int(cents or 0) / 100
    return f"#{value:.2f}".removesuffix(".00") + ("%" if percent else "")
