"""What a whole message means, and the reply that the rules can give."""

import re
from dataclasses import dataclass
from typing import Literal

from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.serve.prose.conditions import asks_for_more, has_condition
from haggler.serve.prose.facts import SENTENCE_END, Asking, answer
from haggler.serve.prose.prices import names_another_currency, offered_price, plain

MAX_QUESTIONS = 10  # any more go to a person, which keeps the work in proportion to a message's length

HANDED_OVER = "I have passed your question to a person, who will answer here."
NO_CONDITIONS = "I can agree on the price only, and not on any other term, so I have passed that request to a person."
ONE_UNIT = "I can agree on a price for one unit of this item only, so I have passed that request to a person."
ONE_CURRENCY = "I can only agree on a price in the currency of the list price, which is {}."
NO_LOWEST = "I cannot name a lowest price, but I will answer any offer that you make."
A_PROGRAM = "I am a program. Ask for a person at any time."

_YES = re.compile(
    r"(?:(?:yes|yeah|yep|yup|y|ok|okay|sure|correct|confirm(?:ed)?|agreed|deal|please|thanks|thank you|"
    r"i (?:do|confirm|agree|accept(?: your offer)?)|(?:it's|its) a deal|that's right|sounds good|"
    r"i'll (?:take|buy) it(?: at that price)?)[ ,.!]*){1,4}"
)
_ONLY_POLITE = re.compile(r"(?:(?:please|thanks|thank you)[ ,.!]*)+")
_GOODBYE = r"(?:good ?)?bye|i'm leaving|i'll pass|(?:i'm |i am )?(?:not|no longer) interested(?: any ?more)?"
_COURTESY = r"never ?mind|forget it|no|ok|okay|sorry|thanks|thank you|anyway|then|actually"
_LEAVING = re.compile(rf"(?:(?:{_COURTESY})[ ,.!]*){{0,4}}(?:{_GOODBYE})[ ,.!]*(?:(?:{_COURTESY}|bye)[ ,.!]*){{0,4}}")
_GIVING_UP = re.compile(r"never ?mind|forget it|\bno\b|leaving|pass|interested")
_WITHDRAWING = re.compile(
    r"(?<!not )(?<!n't )\b(?:withdraw(?:ing)?|retract|rescind|cancel|take back) "
    r"(?:my|the|that) (?:\S+ )?(?:offer|bid)\b|"
    r"\bi (?:withdraw|take (?:it|that) back)\W*$|\bchanged my mind\W*$|^(?:never ?mind|forget it|cancel|withdraw)\W*$"
)

_AUXILIARY = r"(?:is|are|was|were|does|do|did|can|could|will|would|has|have)"
_OPENER = (
    rf"(?:(?:what|whats|which|when|where|why|who|how)\b|{_AUXILIARY} (?:it|this|that|the|they|there|you|your|i|we)\b)"
)
_NEXT_QUESTION = re.compile(rf"(?:[,;]|\b(?:and|but|also)\b) ?(?={_OPENER})")
_ASKS = re.compile(
    rf"[?¿\uff1f]|^(?:(?:hi|hello|hey|there|ok|okay|so|well|yes|and|also)\W+)*(?:{_OPENER}|(?:is|does|any|still)\b)|"
    r"\b(?:tell me|wondering|curious|(?:like|want|need|wanted) to know)\b"
)
_ABOUT_PRICE = (
    "price offer deal bit little lower less down go take accept willing able open possible possibly maybe way room "
    "work consider make sell cash pay pick up today budget help out than more further better meet middle halfway rent "
    "taking asking sound ok fair think drop reduce bring cut lowering negotiating going enough totally anyway selling "
    "interested thoughts monthly mean"
)
_BEST_PRICE = Asking(
    r"(?:best|lowest|last|final|minimum) (?:price|offer|you)|lowest|how low|bottom line|counter ?offer|"
    r"lower(?:ing)?|discount|cheaper|negoti\w+|flexib\w+|firm (?:on|at)|price (?:is )?firm|wiggle|"
    r"(?:come|go|price) down|(?:take|taking|for) less|better (?:price|deal)|make (?:a deal|an offer|you an offer)|"
    r"(?:reduce|drop) the price|(?:about|on|at) (?:the|that) (?:monthly )?price",
    _ABOUT_PRICE,
)
_SMALL_TALK = Asking(
    r"how are you|how's it going|(?:are )?you (?:still )?there|^(?:hello|hi|hey|ok|okay|fair|deal|please)(?=\W*$)|"
    r"a deal|what do you (?:say|think)|(?:would|will|does|is) (?:that|this) (?:be )?(?:work|sound|ok|okay|fair|"
    r"possible|acceptable|alright)\w*|sounds? (?:good|fair)|how about (?:it|that)",
    f"doing {_ABOUT_PRICE}",
)
_PAYING = Asking(r"(?:how|where) (?:do|can|should|to)(?: i)? (?:pay|check ?out)|what(?:'s| is| happens)? next", "now")
_A_PROGRAM = re.compile(
    r"\b(?:are you|is this|am i \w+ (?:to|with)) (?:an? )?(?:real )?(?:ro)?(?:bot|ai|human|person)\b"
)
_PERSON = re.compile(r"\b(?:human|real person|a person|manager|someone real)\b")
_ENGLISH = re.compile(
    r"\b(?:i|you|it|the|this|that|is|to|for|my|and|of|would|how|what|ok|okay|thanks|hi|hello|hey|good|great|too|not|"
    r"offer|cash|price|deal|off|we|can|at|yes|sure|about|with|please|thank|sounds|just|then|very|much|only|"
    r"your|say|have|want|like|be|are|more|less|than|need|get|love|nice|no way|sorry|take|pay|tops|max|final)\b"
)
Wish = Literal["yes", "withdraw", "leave", "goodbye", "pay"]


@dataclass(frozen=True)
class Reading:
    wish: Wish | None = None
    price: int | None = None  # that may be confirmed
    refusal: str = ""  # of a term besides the price
    answers: tuple[str, ...] = ()
    unanswered: tuple[str, ...] = ()  # questions that a voice may yet answer
    wants_a_person: bool = False
    is_foreign: bool = False

    @property
    def for_a_person(self) -> bool:
        return self.wants_a_person or bool(self.unanswered)

    @property
    def reply(self) -> str:
        sentences = [self.refusal, *dict.fromkeys(self.answers)]
        if self.for_a_person and self.refusal not in (NO_CONDITIONS, ONE_UNIT):
            sentences.append(HANDED_OVER)
        return " ".join(filter(None, sentences))


def read_message(message: str, product: Product, asked: int | None = None, bid: int | None = None) -> Reading:
    """`asked` is our standing offer, and `bid` a price that came beside the words."""
    text = plain(message)
    # The whole message must agree, so "yes, if you deliver" does not.
    if _YES.fullmatch(text) and not _ONLY_POLITE.fullmatch(text):
        return Reading("yes")
    if _LEAVING.fullmatch(text):
        return Reading("leave" if _GIVING_UP.search(text) else "goodbye")
    price = offered_price(message, product.list_price, asked) if bid is None else bid
    questions, statements = _questions_and_statements(text, product)
    answers, unanswered = [], []
    wish: Wish | None = None
    for question in questions[:MAX_QUESTIONS]:
        if _A_PROGRAM.search(question):
            answers.append(A_PROGRAM)
        elif _PAYING.is_all_of(question, product):
            wish = "pay"
        elif _BEST_PRICE.is_all_of(question, product):
            answers += [NO_LOWEST] if price is None and not product.to_buy else []
        elif fact := answer(question, product):
            answers.append(fact)
        elif not _SMALL_TALK.is_all_of(question, product):
            unanswered.append(question)

    # Beside a price, even a question about delivery may be meant as a condition.
    refusal = _refusal(" . ".join(statements) if price is None else text, product)
    if refusal not in ("", NO_CONDITIONS) and bid is None:
        price = None  # it was not a price for one unit, in our currency
    is_foreign = len(re.findall(r"[^\W\d]+", text)) > 2 or not text.isascii()
    is_foreign = is_foreign and not _ENGLISH.search(text) and any(map(str.isalpha, text))
    wants_a_person = (
        refusal in (NO_CONDITIONS, ONE_UNIT)
        or len(questions) > MAX_QUESTIONS
        or (bool(_PERSON.search(text)) and A_PROGRAM not in answers)
        or (is_foreign and not answers and not refusal)
    )
    return Reading(
        "withdraw" if any(map(_WITHDRAWING.search, statements)) else wish,
        price,
        refusal,
        tuple(answers),
        tuple(unanswered),
        wants_a_person,
        is_foreign,
    )


def _questions_and_statements(text: str, product: Product) -> tuple[list[str], list[str]]:
    """An offer counts as a statement, even if it is put as a question."""
    questions: list[str] = []
    statements = []
    for part in (part.strip() for sentence in SENTENCE_END.split(text) for part in _NEXT_QUESTION.split(sentence)):
        is_question = _ASKS.search(part) and any(map(str.isalpha, part))
        if is_question and (len(questions) > MAX_QUESTIONS or offered_price(part, product.list_price) is None):
            questions.append(part)
        else:
            statements.append(part)
    return questions, statements


def _refusal(text: str, product: Product) -> str:
    if asks_for_more(text, product):
        return ONE_UNIT
    if names_another_currency(text, product.currency):
        return ONE_CURRENCY.format(amount(product.list_price, product.currency))
    return NO_CONDITIONS if has_condition(text) else ""
