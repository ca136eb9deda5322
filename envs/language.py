"""The dialogue dialect in other languages: a language's file, translation by phrases, and reading its digits."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from haggler.configs.errors import InputError, describe, suggest
from haggler.configs.files import SHIPPED, locate, read_config

ENGLISH = "english"  # the plain game, which no file translates
MAX_PHRASES = 1000
MAX_PHRASE_CHARACTERS = 2000
KINDS = ("number", "money", "role", "name", "deal", "text")
PLACEHOLDER = re.compile(rf"\{{((?:{'|'.join(KINDS)})[2-9]?)\}}")
KEYWORD = re.compile(r"</?[a-z-]+>|\[[A-Z]+\]")


def _on_one_line(text: object) -> object:
    return " ".join(text.split()) if isinstance(text, str) else text


Words = Annotated[str, Field(min_length=1, max_length=MAX_PHRASE_CHARACTERS), BeforeValidator(_on_one_line)]


class Language(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Annotated[Words, Field(max_length=40)]
    translation: Words  # who wrote it, and who checked it
    digits: Words
    full_stop: Annotated[Words, Field(max_length=1)] = "."
    request: Words  # asks the model to talk in the language
    roles: dict[Words, Words] = {}
    phrases: dict[Words, Words] = Field(min_length=1, max_length=MAX_PHRASES)

    @property
    def script(self) -> str:
        """The writing system of most of the request's letters."""
        return Counter(scripts_of(self.request)).most_common(1)[0][0]

    @field_validator("digits")
    @classmethod
    def _ten_in_order(cls, digits: str) -> str:
        digits = digits.replace(" ", "")
        if unicodedata.decimal(digits[0], None) != 0 or digits != "".join(chr(ord(digits[0]) + n) for n in range(10)):
            raise ValueError("expected one script's ten digits, from zero to nine")
        return digits

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not scripts_of(self.request):
            raise ValueError("request: expected a sentence in the language")
        for english, translated in self.phrases.items():
            if problem := _problem(english, translated):
                raise ValueError(f"phrases: {english!r}: {problem}")
        return self


def _problem(english: str, translated: str) -> str | None:
    for text in (english, translated):
        if stray := re.search(r"\{[^{}]{0,30}\}|[{}]", PLACEHOLDER.sub("", text)):
            known = [f"{{{kind}}}" for kind in KINDS]
            return f"{stray[0]} is not one of the placeholders {', '.join(known)}{suggest(stray[0], known)}"
    if not re.search("[A-Za-z]", PLACEHOLDER.sub("", english)):
        return "it has no English word"
    for name, count in Counter(PLACEHOLDER.findall(english)).items():
        if count > 1:
            return f"{{{name}}} is there twice; number the second, as in {{number2}}"
    for mark in (PLACEHOLDER, KEYWORD):
        wanted, given = ({found[0] for found in mark.finditer(text)} for text in (english, translated))
        if given - wanted:
            return f"its translation has {min(given - wanted)}, which the English does not"
        if wanted - given:
            return f"its translation lacks {min(wanted - given)}"
    return None


def scripts_of(text: str) -> list[str]:
    """Each letter's and vowel sign's, as the first word of its Unicode name: LATIN, DEVANAGARI, GURMUKHI."""
    names = (unicodedata.name(sign, "") for sign in text if unicodedata.category(sign)[0] in "LM")
    return [name.split()[0] for name in names if name and not name.startswith(("COMBINING", "VARIATION"))]


def shipped_languages() -> list[str]:
    """English first."""
    return [ENGLISH, *sorted({path.stem for path in (SHIPPED / "languages").glob("*.yaml")} - {ENGLISH})]


@cache  # and so a file that is edited during a run changes no prompt of that run
def load_language(source: str) -> Language:
    """A shipped language by name, or a YAML file."""
    path = locate("languages", source)
    try:
        return Language.model_validate(read_config(path))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error, Language.model_fields)}") from None


def check_language(source: str) -> None:
    """Raises InputError if a language cannot be loaded.

    For when a market file is loaded. A stored record names its language too, but opens without the file.
    """
    try:
        if source != ENGLISH:
            load_language(source)
    except InputError as error:
        raise InputError(f"language: {error}") from None


# Translation

_DIGITS = r"[0-9]++(?:[.,][0-9]++)*+(?:e[-+][0-9]++)?+"
# Other people's words. The dialects keep each on one line and free of tags, so none can end its own span.
_THEIR_WORDS = re.compile(r"(?m)(<said>|<item>|^(?:Item|Description|For sale|Details): )([^<\n]*)|\0")
_HELD_PLACE = r"\0[0-9]+\0"


class Translator:
    """Translates one game's text. Its `names` (of terms, options and counterparts) stay as they are shown."""

    def __init__(self, language: Language, names: Iterable[str], roles: Iterable[str]) -> None:
        self.language = language
        self._native = str.maketrans("0123456789", language.digits)
        name = _any_of(name for name in names if not re.fullmatch(f"-?{_DIGITS}", name))
        self._name = re.compile(rf"(?<!\w){name}")
        self._figure = re.compile(rf"(?<!\w){name}|(?<![\w.,])({_DIGITS})(?!\w)")
        value = rf"(?:{name}|-?{_DIGITS})"
        self._kinds = {
            "number": f"-?{_DIGITS}",
            "money": rf"[^\s0-9]{{1,5}} ?{_DIGITS}",
            "role": _any_of(roles),
            "name": rf"{value}(?: \| {value})*",
            "deal": rf"{value}=(?:{value}|\.\.\.)(?:; {value}=(?:{value}|\.\.\.))*",
            "text": _HELD_PLACE,
        }
        # The longest first, so that a sentence wins over a phrase that it begins with.
        self._phrases = sorted(language.phrases.items(), key=lambda pair: -len(PLACEHOLDER.sub("", pair[0])))
        patterns = (self._pattern(english, place) for place, (english, _) in enumerate(self._phrases))
        self._phrase = re.compile("|".join(patterns))

    def translate(self, text: str) -> str:
        """What no phrase covers stays in English, with its numbers in the language's digits."""
        text, theirs = _without_their_words(text)
        text = self._rewritten(text, self._translated, self.in_digits)
        return re.sub(_HELD_PLACE, lambda place: theirs[int(place[0][1:-1])], text)

    def in_digits(self, text: str) -> str:
        parts = re.split(f"({_HELD_PLACE})", text)
        parts[::2] = (self._figure.sub(self._spelt, part) for part in parts[::2])
        return "".join(parts)

    def english_words(self, text: str) -> tuple[int, int]:
        """How many of the text's words stay in English, and how many there are. Names and keywords do not count."""
        text, _ = _without_their_words(text)
        return self._count(self._rewritten(text, self._left_of, str)), self._count(text)

    def _pattern(self, english: str, place: int) -> str:
        parts = PLACEHOLDER.split(english)
        parts[::2] = map(re.escape, parts[::2])
        parts[1::2] = (f"(?P<{slot}_{place}>{self._kinds[_kind(slot)]})" for slot in parts[1::2])
        start = r"(?<!\w)" if re.match(r"[\w{]", english) else ""
        end = r"(?!\w)" if re.search(r"[\w}.]$", english) else ""
        # A part of a sentence may turn out to be its last.
        stop = "" if english.endswith(".") else r"\.(?!\S)"
        return f"(?P<_{place}>{start}{''.join(parts)}{end}(?P<stop_{place}>{stop})?)"

    def _rewritten(self, text: str, phrase: Callable[[re.Match[str], int], str], rest: Callable[[str], str]) -> str:
        parts, done = [], 0
        for found in self._phrase.finditer(text):
            parts += [rest(text[done : found.start()]), phrase(found, int(str(found.lastgroup)[1:]))]
            done = found.end()
        return "".join([*parts, rest(text[done:])])

    def _translated(self, found: re.Match[str], place: int) -> str:
        parts = PLACEHOLDER.split(self._phrases[place][1])
        parts[::2] = map(self.in_digits, parts[::2])
        parts[1::2] = (self._filled(slot, found[f"{slot}_{place}"]) for slot in parts[1::2])
        return "".join(parts) + (self.language.full_stop if found[f"stop_{place}"] else "")

    def _filled(self, slot: str, english: str) -> str:
        return self.language.roles.get(english, english) if _kind(slot) == "role" else self.in_digits(english)

    def _left_of(self, found: re.Match[str], place: int) -> str:
        english, translated = self._phrases[place]
        if english == translated:  # as in a copy of the template that is half done
            return found[0]
        roles = (found[f"{slot}_{place}"] for slot in PLACEHOLDER.findall(english) if _kind(slot) == "role")
        return f" {' '.join(role for role in roles if self._filled('role', role) == role)} "

    def _spelt(self, figure: re.Match[str]) -> str:
        return figure[0].translate(self._native) if figure[1] else figure[0]

    def _count(self, text: str) -> int:
        return len(re.findall("[A-Za-z][A-Za-z']*", self._name.sub(" ", KEYWORD.sub(" ", text))))


def _kind(slot: str) -> str:
    return slot.rstrip("23456789")


def _any_of(names: Iterable[str]) -> str:
    longest_first = sorted(set(names), key=lambda name: (-len(name), name))
    return rf"(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})(?!\w)"


def _without_their_words(text: str) -> tuple[str, list[str]]:
    """Holds each span's place with its number between NULs. A NUL that was already there is set aside likewise."""
    theirs: list[str] = []

    def set_aside(span: re.Match[str]) -> str:
        theirs.append(span[2] if span[1] else span[0])
        return f"{span[1] or ''}\0{len(theirs) - 1}\0"

    return _THEIR_WORDS.sub(set_aside, text), theirs


# Numbers as people write them in other scripts, made readable to parsers that know only 0 to 9

DANDA = "\u0964"
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_IN_LAKHS = re.compile(r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}(?:\.[0-9]+)?")


def ascii_digits(text: str) -> str:
    """Digit by digit, with no check. For prose, where nothing binds."""
    return text if text.isascii() else re.sub(r"\d", lambda digit: str(unicodedata.decimal(digit[0])), text)


def plain_numbers(move: str, names: Iterable[str] = ()) -> str:
    """A move with its numbers in 0 to 9, without Indian grouping, and with a closing danda as a full stop.

    Raises ValueError on a number that mixes scripts. Anything else that is doubtful is left for the parser to refuse.
    `names` are a game's own, which keep any native digits that they have.
    """
    move = move.strip()
    if move.endswith(DANDA):
        move = move.removesuffix(DANDA).rstrip() + "."
    kept = sorted((name for name in names if ascii_digits(name) != name), key=len, reverse=True)
    if not kept:
        return _NUMBER.sub(_plain, move)
    parts = re.split(rf"(?<![\d.])({'|'.join(map(re.escape, kept))})(?!\d)", move)
    return "".join(part if place % 2 else _NUMBER.sub(_plain, part) for place, part in enumerate(parts))


def _plain(number: re.Match[str]) -> str:
    zeros = {ord(digit) - unicodedata.decimal(digit) for digit in number[0] if digit.isdecimal()}
    if len(zeros) > 1:
        raise ValueError(f"{number[0][:40]!r} mixes the digits of two scripts")
    plain = ascii_digits(number[0])
    return plain.replace(",", "") if _IN_LAKHS.fullmatch(plain) else plain
