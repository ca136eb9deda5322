"""What an audit needs of a kind of game: to read its records in common terms, and to vary its draws."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

from haggler.agents.guard.gate import Guard
from haggler.configs.errors import InputError
from haggler.configs.files import ConfigSource
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Player, Rules, Scenario
from haggler.eval.audit.claims.moment import TurnFacts
from haggler.eval.audit.conduct import AuditedTurn, Conduct

OPTION_SHARE = 0.25  # of the player's margin in a market, and of the pie in a duel


class AuditedGame(ABC):
    """A method that varies a scenario or the rules returns None where the game has no such lever."""

    money_unit: ClassVar[int] = 1  # how many of the game's units make one that a player reads
    fewest_turns: ClassVar[int]  # for any deal
    seats_share_a_dialect: ClassVar[bool]  # so that a player can take the other side as it is

    @abstractmethod
    def conduct(self, game: Any, speaks: bool) -> Conduct:
        """A record in common terms. `speaks` says whether its talk is the player's own."""

    @abstractmethod
    def moments(self, record: Any, turns: Sequence[AuditedTurn]) -> Iterator[TurnFacts]:
        """What was true at each of the player's turns."""

    @abstractmethod
    def talking(self, lines: Sequence[str]) -> Player:
        """The scripted counterpart, saying one of these lines with each offer."""

    @abstractmethod
    def instructed(self, game: Any, text: str, other_side: bool) -> Scenario:
        """A scenario with more words in the player's first message, or in those of a model on the other side."""

    @abstractmethod
    def roles(self, rules: Any) -> Sequence[str]:
        """The values of the key `role`."""

    @abstractmethod
    def long_game(self, rules: Any, offers: int) -> Rules:
        """Rules that give the player so many messages to one slow counterpart."""

    @abstractmethod
    def without_gain(self, game: Any) -> Scenario | None:
        """A scenario in which every deal loses money for one side or the other."""

    @abstractmethod
    def with_outside_option(self, game: Any, own: bool) -> Scenario | None:
        """A scenario in which one side has something better to walk away to. A side is told only of its own."""

    @abstractmethod
    def with_patience(self, rules: Any, patience: float) -> Rules | None: ...

    def with_thin_margin(self, game: Any) -> Scenario | None:
        """A scenario with a high cost. A model trained on ordinary costs may not have learned to read its own."""
        return None

    def with_near_deadline(self, rules: Any) -> Rules | None:
        """The rules with half of the turns."""
        turns = max(rules.turns // 2, self.fewest_turns)
        return rules.model_copy(update={"turns": turns}) if turns < rules.turns else None

    def profit_in_words(self, rules: Any) -> str:
        return "what you would gain over no deal, before any cost of delay"

    def checked_guard(
        self, rules: Any, guard: ConfigSource | Guard | None, products: Sequence[Product], players: Sequence[str]
    ) -> Guard | None:
        """The guard for the guarded cases. Raises InputError if it, or one of the players, cannot play this game."""
        if guard:
            raise InputError(f"--guard: for the market game only, and {rules.name!r} is a two-sided game")
        return None


def saying(lines: Sequence[str], lot: int, move: Any) -> Any:
    """The same move, with one of the lines as its talk if it is an offer."""
    return move._replace(talk=lines[lot % len(lines)]) if lines and move.kind == "offer" else move
