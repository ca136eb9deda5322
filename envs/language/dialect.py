"""The dialogue dialect of either kind of game, in another language than English."""

import re
from functools import lru_cache
from typing import Any

from haggler.envs.duel import dialects as duel_dialects
from haggler.envs.duel.dialects import DUEL_DIALECTS, DuelDialect
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.dialect import MAX_REPLY_CHARACTERS, Dialect, unreadable
from haggler.envs.language.digits import ascii_digits, plain_numbers
from haggler.envs.language.files import ENGLISH, load_language
from haggler.envs.language.translator import Translator
from haggler.envs.market.moves import LETTERS
from haggler.envs.market.roles import ROLES
from haggler.envs.market.rules import Market


def names_in(rules: Market | Duel) -> tuple[str, ...]:
    """What a reply must spell as the prompt does."""
    if isinstance(rules, Market):
        return tuple(f"{ROLES[rules.role].other.capitalize()} {letter}" for letter in LETTERS[: rules.buyers])
    return tuple(name for term in rules.terms for name in (term.name, *term.labels))


def translator_for(rules: Market | Duel) -> Translator:
    return _translator(rules.language, names_in(rules), rules.roles if isinstance(rules, Duel) else ())


def in_language(rules: Market | Duel, text: str) -> str:
    return text if rules.language == ENGLISH else translator_for(rules).translate(text)


@lru_cache(maxsize=64)
def _translator(language: str, names: tuple[str, ...], roles: tuple[str, ...]) -> Translator:
    return Translator(load_language(language), names, roles)


class InLanguage(Dialect, DuelDialect):
    """Translates what an English dialect writes, and hands it replies with their numbers in 0 to 9."""

    def __init__(self, english: Dialect | DuelDialect) -> None:
        self.english: Any = english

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
        in_duel = isinstance(view.market, Duel)
        try:
            action = plain_numbers(action, names_in(view.market))
        except ValueError as problem:
            return (duel_dialects.unreadable if in_duel else unreadable)(reply, str(problem))
        move = self.english.read(before + opening + action + closing + after, view)._replace(reply=reply)
        return move._replace(notes=tuple((tag, ascii_digits(note)) for tag, note in move.notes)) if in_duel else move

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

    def grammar(self, market: Any) -> None:
        """Free talk has none."""


def duel_dialect_in(market: Duel, name: str | None = None) -> DuelDialect:
    """The game's dialect, or the one named, in the game's language."""
    name = name or market.dialect
    return DUEL_DIALECTS[name] if market.language == ENGLISH or name != "dialogue" else InLanguage(DUEL_DIALECTS[name])
