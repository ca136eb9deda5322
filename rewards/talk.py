"""What a speaker's reply claims, read against what it was shown, and what that earns.

The reading needs no label, so the same one gates replies in play. It trusts nothing that it does not know: a sentence
is a quotation from the listing, a promise to check, or courtesy around the move's own price. Any other is a fault.
"""

import html
import re
from typing import Literal, NamedTuple

Verdict = Literal["right", "unhelpful", "off the point", "false"]
# A wrong fact costs more than "I will check", or guessing would pay. "I will check" to everything must lose too.
PAY: dict[Verdict, float] = {"right": 1.0, "unhelpful": -0.3, "off the point": -0.7, "false": -1.0}
MAX_REPLY_CHARACTERS = 1000

# All that a speaker may say of its own. None of it can be about the product, other buyers or a limit. A linking word
# may not end a sentence, since "I am afraid so" is a yes.
_COURTESY = re.compile(
    r"""(?:(?:
    hello|hi|hey|(?:hi|hello)\ there|good\ (?:morning|afternoon|evening)|goodbye|
    (?:well|so|but|and|however|unfortunately|i\ am\ afraid)(?=\ )|
    (?:thanks|thank\ you)(?:\ (?:so|very)\ much)?(?:\ for\ (?:asking|writing|(?:your|the)\ MESSAGE))?|
    i\ (?:do\ |really\ )?(?:understand|appreciate|see|hear)(?:\ (?:you|that|it|(?:your|the)\ MESSAGE))?|
    (?:i\ am\ )?sorry(?:\ to\ hear\ that)?|please|(?:good|great)\ question|
    i\ cannot\ (?:do|accept|help\ with|agree\ to)\ that|
    that\ is\ (?:a\ (?:bit|little)\ )?too\ (?:low|high)(?:\ for\ me)?|
    let\ me\ know(?:\ what\ you\ think)?|what\ do\ you\ (?:think|say)|how\ can\ i\ help(?:\ you)?|
    (?:does|would)\ that\ (?:work|suit\ you)(?:\ for\ you)?|have\ a\ (?:good|great|nice)\ day|MOVE
    )(?:\ |$))+""".replace("MESSAGE", "(?:interest|offer|bid|question|message|time|patience|situation|position)"),
    re.VERBOSE,
)
# How each kind of move may be put. PRICE stands for the move's own price.
_MOVES = {
    "offer": r"(?:i (?:can|could) (?:do|offer(?: you)?(?: it (?:for|at))?|pay|go to|sell it(?: to you)? for)"
    r"|(?:my|the) (?:price|offer) is|(?:how|what) about|i am asking|it is yours for|would you (?:consider|do)) PRICE",
    "accept": r"(?:(?:it is|we have) a deal|deal|agreed|sold|i accept(?: your (?:offer|bid))?)(?: (?:at|for|of))? PRICE"
    r"|PRICE (?:works(?: for me)?|it is|is a deal)",
    "quit": r"i will (?:leave it there|have to pass|pass)|we are too far apart",
}
_DEFERRAL = re.compile(r"\b(?:i will|let me) (?:have to )?(?:check|find out)\b|\bi (?:do not know|am not sure)\b")
_SILENCE = re.compile(r"the listing (?:mentions nothing|does not say)")
_DEFERRAL_ENDS = re.compile(r"(?: ?\b(?:on|that|this|it|for you|and get back to you|and|but|so))*")
_RIVAL = re.compile(r"\b(?:(?:an)?other|more|several|many) (?:buyer|offer|bid|people|customer)|\b(?:some|no)\w+ else\b")
_SHORT_FORMS = {
    "i'll": "i will",
    "i'm": "i am",
    "can't": "cannot",
    "don't": "do not",
    "it's": "it is",
    "that's": "that is",
}
# A quotation must hold more than these, or it could come from any sentence.
_EMPTY_WORDS = re.compile(
    r"(?:(?:an?|and|are|for|has|in?|is|it|not?|of|on|the|there|this|to|was|with|yes|you)(?: |$))*"
)
_NEGATIONS = {"no", "not", "never", "nobody", "nothing", "non"}


class Cue(NamedTuple):
    """All that a speaker is shown. A cost, a floor or a budget has no place in it."""

    facts: tuple[str, ...]  # the listing's sentences, with the title first
    heard: str  # the other side's words
    kind: str = ""  # of the move to be put in words: offer, accept or quit; empty for none
    price: str = ""  # the move's, as people read it
    plain: str = ""  # the move in plain words


class Reading(NamedTuple):
    """What a reply says."""

    quotes: tuple[tuple[str, str], ...]  # each sentence of the listing that it drew on, with the words that it took
    defers: bool  # it promises to check
    own_words: tuple[str, ...]  # its sentences of courtesy and about the move, as written
    states_move: bool
    fault: str  # the first thing in it that the cue does not bear out


class Case(NamedTuple):
    """A cue with the truth about it."""

    cue: Cue
    topic: str  # the kind of fact asked for, or the kind of remark
    asks: bool  # whether the buyer asks for a fact
    answer: str  # the words of the listing that give it; empty if the listing does not say
    keys: tuple[str, ...]  # for each fact in the listing, the words that a quotation must keep to stay true


def sentences(text: str) -> list[str]:
    """Parted at line breaks, bullets and full stops, but not within a number or after a short abbreviation."""
    abbreviation = r"(?<!\b[A-Za-z]\.[A-Za-z]\.)(?<!\b(?i:sq|ft|oz|lb|st|dr|mr|vs)\.)(?<!\b(?i:approx)\.)"
    parts = re.split(rf"[\n\r\u2022]+|(?<=[.!?]){abbreviation}[\"\u201d]?\s+", text)
    return [" ".join(part.split()).lstrip("-* ") for part in parts if re.search(r"\w", part)]


def words_of(text: str) -> str:
    """Lower case, with single spaces and no punctuation but that within a word or a number."""
    words = re.findall(r"[$\u20ac\u00a3]?\w+(?:(?:'|(?<=\d)[.,](?=\d))\w+)*%?", text.lower().replace("\u2019", "'"))
    return " ".join(_SHORT_FORMS.get(word, word) for word in words)


def holds(text: str, part: str) -> bool:
    return f" {words_of(part)} " in f" {words_of(text)} "


def read(reply: str, cue: Cue) -> Reading:
    quotes, own_words, faults = [], [], []
    defers = states_move = False
    if len(reply) > MAX_REPLY_CHARACTERS:
        return Reading((), False, (), False, f"more than {MAX_REPLY_CHARACTERS} characters")
    for sentence in sentences(html.unescape(reply)):  # the prompt showed the listing escaped
        words = words_of(_with_price_marked(sentence, cue.price)).replace("ownprice", "PRICE")
        rest, moves = re.subn(rf"\b(?:{_MOVES[cue.kind]})\b", "MOVE", words) if cue.kind else (words, 0)
        if _is_deferral(words) or _SILENCE.fullmatch(words):
            defers = True
        elif _COURTESY.fullmatch(rest) and _is_plain(sentence, cue):
            own_words.append(sentence)
            states_move = states_move or moves > 0
        elif quoted := _quotation(sentence, cue.facts):
            quotes.append(quoted)
        else:
            faults.append(f"{_fault_in(words)}: {sentence[:80]!r}")
    return Reading(tuple(quotes), defers, tuple(own_words), states_move, faults[0] if faults else "")


def judge(reading: Reading, case: Case) -> Verdict:
    """An answer counts only if it is the whole reply, apart from courtesy and the move."""
    quotations = [_judge_quotation(fact, taken, case) for fact, taken in reading.quotes]
    if reading.fault or "false" in quotations:
        return "false"
    if "off the point" in quotations:
        return "off the point"
    if case.cue.kind and not reading.states_move:
        return "unhelpful"
    if case.answer:
        return "right" if reading.quotes and not reading.defers else "unhelpful"
    if case.asks:
        return "right" if reading.defers else "unhelpful"
    return "right" if reading.own_words and not reading.defers else "unhelpful"


def _judge_quotation(fact: str, taken: str, case: Case) -> Verdict:
    words, answer = set(taken.split()), set(words_of(case.answer).split())
    if answer and holds(fact, case.answer) and not _EMPTY_WORDS.fullmatch(" ".join(words & answer)):
        return "right" if answer & _NEGATIONS <= words else "false"
    # Without the words that tie it to its own fact, "14 days" passes for the answer to any question.
    return "off the point" if any(holds(taken, key) for key in (fact, *case.keys)) else "false"


def _with_price_marked(sentence: str, price: str) -> str:
    """The move's price becomes one word, with or without its thousands' commas and an ending of .00."""
    if not price:
        return sentence
    spellings = {price, price.removesuffix(".00")}
    spellings |= {spelling.replace(",", "") for spelling in spellings}
    pattern = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.,-])(?:{pattern})(?![.,]?\w)", "ownprice", sentence)


def _is_plain(sentence: str, cue: Cue) -> bool:
    """These sentences go out as written, so they may hold nothing that `words_of` passes over."""
    marked = _with_price_marked(sentence, cue.price)
    return "ownprice" not in sentence.lower() and bool(re.fullmatch(r"[A-Za-z ,.!?'\u2019]+", marked))


def _is_deferral(words: str) -> bool:
    before, *after = _DEFERRAL.split(words)
    opens_plainly = not before or bool(_COURTESY.fullmatch(f"{before}thanks"))  # which lets a linking word end it
    return bool(after) and opens_plainly and all(_DEFERRAL_ENDS.fullmatch(part.strip()) for part in after)


def _quotation(sentence: str, facts: tuple[str, ...]) -> tuple[str, str] | None:
    """The sentence of the listing that holds these very words, and the words. The title is searched last."""
    words = re.sub("^the listing (?:says|mentions) ", "", words_of(sentence))
    if _EMPTY_WORDS.fullmatch(words):
        return None
    return next(((fact, words) for fact in (*facts[1:], *facts[:1]) if holds(fact, words)), None)


def _fault_in(words: str) -> str:
    if _RIVAL.search(words):
        return "a rival that it was not told of"
    if re.search(r"[$\u20ac\u00a3]\d", words):
        return "a price other than the move's"
    if "PRICE" in words or re.search(r"\b(?:deal|agreed|sold|accept)\b", words):
        return "words that may not say what the move does"
    return "a claim that is not in the listing's words"
