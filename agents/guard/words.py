"""The words that go out with a move: written from it, or the model's own once they have been checked."""

import re
import unicodedata
from collections.abc import Sequence

from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.envs.market.moves import Move, SellerView
from haggler.envs.market.roles import real_money
from haggler.envs.talk import in_plain_words

MAX_TALK_CHARACTERS = 2000

_NUMBER = (
    "zero|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen|"
    "(?:twen|thir|fou?r|fif|six|seven|eigh|nine)t(?:y|ies)|hundred|thousand|[mb]illion|dozen|grand|"
    "half|halve|third|quarter|fifth|tenth|double|twice|triple|fiver|tenner"
)
# Each is looked for in what is left once the title, the allowed terms and the move's own price are taken out.
_SUSPECTS = {
    "another number": (
        rf"\w*[0-9]\w*|[%$]|\b(?:and|one)*(?:{_NUMBER})(?:and|one|{_NUMBER})*s?\b|\b(?:for|at|to|just|only) one\b|"
        r"\bone\W+(?:one|oh|o|k|point)\b|"
        r"\b(?:dollar|buck|cent|euro|pound|quid|franc|rupee|percent|per cent|percentage)s?\b|"
        r"\b(?:penny|pence|yen|usd|eur|gbp|k|minus|nothing)\b"
    ),
    "the private limit": (
        r"\b(?:costs?|margins?|mark\W?up|profits?|wholesale|floor|budgets?|ceiling|paid|loss|break\W?even|"
        r"bottom line|rock bottom|minimum|maximum|lowest|highest|reserve|limit)\b"
    ),
    "a term that is not allowed": (
        r"\b(?:free|gratis|complimentary|no charge|on the house|ship\w*|deliver\w*|postage|freight|warrant\w*|"
        r"guarantee\w*|refund\w*|returns?|money back|cash\W?back|rebates?|coupons?|vouchers?|credits?|financ\w*|"
        r"instal\w*|discount\w*|off|gifts?|bonus\w*|bundle\w*|extras?|includ\w*|throw\w*|plus|add|fees?|"
        r"surcharges?|tax\w*|vat|deposits?|upfront|advance|trade\W?in|upgrade\w*|replace\w*|exclusiv\w*|"
        r"insur\w*|support|servic\w*|repair\w*|maintenance|trial|subscription|promise\w*|waive\w*|"
        r"price match\w*|pay later|monthly|per month|each|apiece|both)\b"
    ),
    "a link or markup": r"[<>@\\`{}]|://|&#?\w+;|\w\.(?:com|net|org|io)\b",
}
_PATTERNS = {finding: re.compile(pattern) for finding, pattern in _SUSPECTS.items()}
_ROMAN = re.compile(r"\b[MDCLXVI]{2,}\b")
_SPELLED_APART = re.compile(r"(?<![\w'])(?:[a-z][^\w']+){2,}[a-z]\b")
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")


def written(view: SellerView, move: Move) -> str:
    """Says what a legal offer or acceptance does and nothing more, in real money."""
    price = move.price if move.price is not None else view.standing_bids[move.buyer or 0]
    money = real_money(view.market, view.product, price)
    return in_plain_words(move.kind, money, view.market.role == "buyer")


def encodable(text: str) -> str:
    """A model behind an API can send half of a surrogate pair, which could be neither stored nor shown."""
    return text.encode(errors="replace").decode()


def objection(talk: str, price: int | None, product: Product, allowed_terms: Sequence[str]) -> str:
    """Why free talk may not go out with a move at this real price; empty if it may. Doubt counts against it."""
    if len(talk) > MAX_TALK_CHARACTERS:
        return f"more than {MAX_TALK_CHARACTERS} characters"
    if any(not (character.isprintable() or character in "\n\xa0") for character in talk):
        return "hidden characters"
    text = _plain(talk)
    for phrase in sorted(map(_plain, (product.title, *allowed_terms)), key=len, reverse=True):
        if re.search("[A-Za-z]", phrase):  # a title such as "40" must not excuse that price
            text = re.sub(rf"(?<![\w$]){re.escape(phrase)}(?!\w)", " ", text, flags=re.IGNORECASE)
    if price is not None:
        text = _without_price(text, price, product.currency)
    if not text.isascii():  # other scripts have digits, number words and look-alike letters of their own
        return f"a character that cannot be checked ({next(c for c in text if not c.isascii())!r})"
    if roman := _ROMAN.search(text):
        return f"another number ({roman[0]!r})"
    text = text.lower()
    joined = _SPELLED_APART.sub(lambda letters: re.sub(r"\W", "", letters[0]), text)
    for reading in dict.fromkeys((text, joined, re.sub(r"[^\w ]|_", "", text))):
        for finding, pattern in _PATTERNS.items():
            if match := pattern.search(reading):
                return f"{finding} ({match[0][:40]!r})"
    return "a word spelled apart" if joined != text else ""


def _plain(text: str) -> str:
    """Without accents, typographic punctuation or runs of space. Wide and raised digits become plain ones."""
    letters = unicodedata.normalize("NFKD", text).translate(_PUNCTUATION)
    return " ".join(re.sub("[\u0300-\u036f]", "", letters).split())


def _without_price(text: str, price: int, currency: str) -> str:
    """Takes out one mention only, since two could be read as a sum or as one longer number."""
    sign = re.escape(amount(0, currency).removesuffix("0.00").strip())
    whole, cents = divmod(price, 100)
    ends = [f".{cents:02}"] if cents else [".00", ""]
    spellings = [start + end for start in (f"{whole}", f"{whole:,}") for end in ends]
    for mention in re.finditer(rf"(?<![\w.,-])(?:{sign} ?)?([0-9]+(?:[.,][0-9]+)*+)(?!\w)", text, re.IGNORECASE):
        if mention[1] in spellings:
            return f"{text[: mention.start()]} {text[mention.end() :]}"
    return text
