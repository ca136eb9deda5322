"""What to say about a message's questions and conditions. A reply states the catalogue's facts, and nothing else."""

import re
from typing import NamedTuple

from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product
from haggler.serve.prose.prices import offered_price, plain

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


class Reply(NamedTuple):
    words: str = ""
    for_a_person: bool = False
    has_condition: bool = False


def is_yes(message: str) -> bool:
    """Whether the whole message agrees, so "yes, if you deliver" does not."""
    return bool(_YES.fullmatch(plain(message))) and not _ONLY_POLITE.fullmatch(plain(message))


def reply_to(message: str, product: Product, names_a_price: bool) -> Reply:
    """Beside a price, any mention of another term counts as a condition, even if it is put as a question."""
    text = plain(message)
    if names_a_price and _CONDITION.search(text):
        return Reply(NO_CONDITIONS, True, True)
    questions = [
        sentence
        for sentence in re.split(r"(?<=[.!?])\s+|\n", text)
        if _ASKS.search(sentence) and not _HAGGLING.search(sentence)
        if offered_price(sentence, product.list_price) is None
    ]
    facts = [_fact(question, product) for question in questions]
    if not questions and _CONDITION.search(text):
        return Reply(NO_CONDITIONS, True, True)
    unanswered = "" in facts or bool(_PERSON.search(text))
    return Reply(" ".join([*dict.fromkeys(filter(None, facts)), *[HANDED_OVER] * unanswered]), unanswered)


def _fact(question: str, product: Product) -> str:
    if product.to_buy:  # a buyer's catalogue is its own notes
        return ""
    if _LIST_PRICE.search(question):
        return f"Its list price is {amount(product.list_price, product.currency)}."
    if _AVAILABLE.search(question):
        return "Yes, it is available."
    topics = _stems(question) - _stems(product.title)
    sentences = re.split(r"(?<=[.!?])\s+|\n", product.description)
    best = max(sentences, key=lambda sentence: len(topics & _stems(sentence)))
    if topics and len(topics & _stems(best)) >= len(topics) / 2 and len(best) <= MAX_QUOTED:
        return f'The listing says: "{best.strip()}" For more, ask for a person.'
    return ""


def _stems(text: str) -> set[str]:
    return {
        word.removesuffix("s")[:6] for word in re.findall(r"[^\W\d]{4,}", text.lower()) if not _COMMON.fullmatch(word)
    }
