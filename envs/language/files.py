"""A language file: its digits, and the prompts' English phrases with their translations."""

import re
import unicodedata
from collections import Counter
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
