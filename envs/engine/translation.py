"""The dialogue dialect of any game, in another language than English."""

import re
from functools import lru_cache
from typing import Any

from haggler.envs.engine.core import Rules
from haggler.envs.engine.dialect import MAX_REPLY_CHARACTERS, Dialect, Form
from haggler.envs.language import ENGLISH, Translator, ascii_digits, load_language, plain_numbers


def translator_for(rules: Rules) -> Translator:
    return _translator(rules.language, rules.verbatim_names(), rules.translated_names())


def in_language(rules: Rules, text: str) -> str:
    return text if rules.language == ENGLISH else translator_for(rules).translate(text)


@lru_cache(maxsize=64)
def _translator(language: str, names: tuple[str, ...], roles: tuple[str, ...]) -> Translator:
    return Translator(load_language(language), names, roles)


class InLanguage(Dialect):
    """Translates what an English dialect writes, and hands it replies with their numbers in 0 to 9."""

    def __init__(self, english: Dialect) -> None:
        self.english = english

    def instructions(self, market: Any) -> str:
        translator = translator_for(market)
        request = f"\n{translator.language.request}" if market.talk else ""
        return translator.translate(self.english.instructions(market)) + request

    def observation(self, view: Any) -> str:
        return translator_for(view.market).translate(self.english.observation(view))

    def read(self, reply: str, view: Any) -> Any:
        # The action comes last. An earlier one is a draft in a thought, or else the English dialect refuses the reply.
        before, opening, rest = reply.rpartition("<action>")
        action, closing, after = rest.partition("</action>")
        if len(reply) > MAX_REPLY_CHARACTERS or not (opening and closing):
            return self.english.read(reply, view)
        try:
            action = plain_numbers(action, view.market.verbatim_names())
        except ValueError as problem:
            return view.market.unreadable(reply, str(problem))
        move = self.english.read(before + opening + action + closing + after, view)._replace(reply=reply)
        if notes := getattr(move, "notes", ()):
            return move._replace(notes=tuple((tag, ascii_digits(note)) for tag, note in notes))
        return move

    def write(self, move: Any, view: Any) -> str:
        if move.kind == "unreadable":
            return str(move.reply)
        translator = translator_for(view.market)
        ours = {"thought": translator.translate, "action": translator.in_digits}
        if not move.talk:  # the English dialect then supplies a sentence
            ours["talk"] = translator.translate
        return re.sub(
            rf"(?m)^<({'|'.join(ours)})>(.*)</\1>$",
            lambda part: f"<{part[1]}>{ours[part[1]](part[2])}</{part[1]}>",
            self.english.write(move, view),
        )

    def tags(self, market: Any) -> tuple[str, ...]:
        return self.english.tags(market)

    def form(self, view: Any) -> Form | None:
        """None for a language with digits of its own, which the English form would forbid."""
        return self.english.form(view) if translator_for(view.market).in_digits("1") == "1" else None


def in_its_language(rules: Rules, name: str, dialect: Dialect) -> Dialect:
    """The dialect of that name, translated if it is the one with words and the rules ask for another language."""
    return InLanguage(dialect) if name == "dialogue" and rules.language != ENGLISH else dialect
