"""Puts a game's English text into a language, phrase by phrase."""

import re
from collections.abc import Callable, Iterable

from haggler.envs.language.files import KEYWORD, PLACEHOLDER, Language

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
