"""The questions that rules can answer from the catalogue, if they can account for every word."""

import re

from haggler.envs.catalog.money import amount
from haggler.envs.catalog.products import Product

AVAILABLE = "It is still available."
MAX_QUOTED = 300  # characters
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")

_WORD = re.compile(r"[^\W_]+")
_FILLERS = (
    "a about actually again all also am an and any anything are as at awesome be been but by can chance come cool "
    "could curious d did do does exactly first for from get give good got great had has have hello here hey hi how i "
    "if in is it its just kind know let like ll m many may me much my nice now of oh ok okay on or overall please "
    "pretty quick re really right s say see so some sort still sure tell thank thanks that the their them there these "
    "they this those to type us ve very want was we well were what whats when whether which will with wonder "
    "wondering would yeah yes you your"
)
# What customers call a product, whatever its title.
_KINDS = (
    "item one product thing unit piece set listing ad post car vehicle truck bike bicycle phone apartment house place "
    "property couch sofa"
)


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s").removesuffix("e")[:6] for word in _WORD.findall(text.lower())}


_EMPTY, _ANY_PRODUCT = _stems(_FILLERS), _stems(_KINDS)
_OF_ANY_SUBJECT = _stems("included includes ever other more else no not t long make deal work")


def topics(text: str, product: Product) -> set[str]:
    """The words of a text that say something, and are not a name for the product."""
    return _stems(text) - _EMPTY - _ANY_PRODUCT - _stems(product.title)


class Asking:
    """A kind of question: a phrase that marks it, and the other words that it may hold."""

    def __init__(self, phrase: str, words: str = "") -> None:
        self.phrase, self.words = re.compile(rf"\b(?:{phrase})\b"), _stems(words)

    def is_all_of(self, question: str, product: Product) -> bool:
        rest, count = self.phrase.subn(" ", question)
        return count > 0 and topics(rest, product) <= self.words


_AVAILABILITY = Asking(
    r"available|in stock|for (?:sale|rent)|still (?:have|got|selling|on the market)",
    "currently up today interested saw",
)
_LIST_PRICE = Asking(
    r"how much|(?:what|whats)(?:'s| is| was)? (?:the|your|its) (?:\w+ )?(?:price|cost|rent)|"
    r"what (?:price )?(?:are|were) you (?:asking|charging)",
    "price cost asking charging selling sell looking wanting current currently listed list going rent month",
)
_COLOURS = "black|white|gr[ae]y|silver|gold|red|blue|green|yellow|orange|purple|pink|brown|beige|cream|navy"
_MATERIALS = (
    "wood(?:en)?|oak|pine|walnut|maple|teak|mahogany|bamboo|metal|steel|alumini?um|iron|brass|carbon|glass|leather|wool|"
    "cotton|linen|velvet|silk|plastic|ceramic|marble|rattan|wicker"
)
_ROOMS = r"studio|(?:[0-9]|one|two|three|four|five)[ -]?(?:br|bd|bdrm|bed(?:room)?)s?"
# Each kind of question, with the words by which a sentence of the listing answers it.
_ATTRIBUTES = [
    (
        Asking(r"condition|shape(?= is \w+ in|\W*$)|new|used", "brand working decent excellent"),
        r"(?:like|brand)[ -]new|^new(?=\W)|new in box|never (?:been )?used|unopened|mint|refurbished|for parts|"
        r"(?:gently|lightly|barely) used|(?:good|great|excellent|perfect|fair|poor|new|used) (?:condition|shape)",
    ),
    (
        Asking(r"how old|what year", "made model built"),
        r"^(?:19|20)[0-9]{2}(?= [a-z])|\w+ (?:years?|months?) old|(?:made|built|bought) in (?:19|20)[0-9]{2}",
    ),
    (
        Asking(r"how many miles|mileage", "total"),
        r"[0-9][0-9,]*k? (?:original )?miles(?! from| to| away)|miles [0-9]+k",
    ),
    (Asking(r"what colou?r|the colou?r"), rf"{_COLOURS}|colou?r(?=:)"),
    (Asking(r"made (?:out )?(?:of|from)|(?:what|the) material", "made out"), rf"{_MATERIALS}|material(?=:)"),
    (
        Asking(r"how (?:big|large)|what size|dimensions|measurements", "exact"),
        r"[0-9]+\S{0,3} ?x ?[0-9]+|[0-9]+ ?(?:sq\.? ?ft|square feet)|(?:twin|queen|king)[ -]size|size(?=:)",
    ),
    (Asking(r"how (?:heavy|much does \w+ weigh)|the weight"), r"weighs|weight(?=:)"),
    (Asking(r"how many (?:bed)?rooms"), _ROOMS),
]
_ABOUT_ANOTHER = re.compile(r"\b(?:pairs?|goes (?:well )?with|match\w*|our|also|see|other|separately)\b", re.IGNORECASE)
_OF_ITS_PAST = re.compile(r"\bhow much (?:did|was|has|have)\b")
_YES_OR_NO = re.compile(r"\b(?:is|are|does|do|has|have|can)\b")
_OPEN = re.compile(r"\b(?:what|how|why|when|where|who|which)\b")


def answer(question: str, product: Product) -> str:
    """A fact of the catalogue, or a whole sentence of the listing. Empty where the rules are not sure."""
    if product.to_buy:  # a buyer's catalogue is its own notes
        return ""
    if _AVAILABILITY.is_all_of(question, product) and not _OPEN.search(question):
        # "Is it available in blue?" asks about another product, even where the title has that word.
        return "" if re.search(r"available (?:in|with|as)\b", question) else AVAILABLE
    if _LIST_PRICE.is_all_of(question, product) and not _OF_ITS_PAST.search(question):
        return f"Its list price is {amount(product.list_price, product.currency)}."
    if _OF_ITS_PAST.search(question):
        return ""
    sentences = [
        sentence.strip()
        for sentence in (*SENTENCE_END.split(product.description), product.title)
        if len(sentence) <= MAX_QUOTED and not _ABOUT_ANOTHER.search(sentence)
    ]
    found = _stating_an_attribute(question, product, sentences) or _holding_every_word(question, product, sentences)
    return quoting(found[0]) if found else ""


def is_on_the_subject(sentence: str, question: str, product: Product) -> bool:
    """Whether it holds half of the words that say what is asked about. Those of the title count if no others do."""
    wanted = topics(question, product) - _OF_ANY_SUBJECT or _stems(question) - _EMPTY - _ANY_PRODUCT - _OF_ANY_SUBJECT
    return bool(wanted) and 2 * len(wanted & _stems(sentence)) >= len(wanted)


def quoting(sentence: str) -> str:
    return f'The listing says: "{sentence}"'


def _stating_an_attribute(question: str, product: Product, sentences: list[str]) -> list[str]:
    for asking, stated in _ATTRIBUTES:
        if asking.is_all_of(question, product):
            return [sentence for sentence in sentences if re.search(rf"\b(?:{stated})\b", sentence.lower())]
    return []


def _holding_every_word(question: str, product: Product, sentences: list[str]) -> list[str]:
    """Only for a question of yes or no, since "how old are the tyres?" needs more than a sentence on tyres."""
    if _OPEN.search(question) or not _YES_OR_NO.search(question):
        return []
    wanted = topics(question, product)
    if not wanted and re.search(r"\b(?:is (?:it|this)|are they|does it (?:have|come with))\b", question):
        wanted = _stems(question) - _EMPTY - _ANY_PRODUCT  # as in "is it oak?", of an oak desk
    return [sentence for sentence in sentences if wanted and wanted <= _stems(sentence)]
