"""What a check is: it names cases for a player to play, and turns their records into a section of figures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar, NamedTuple

from haggler.agents.guard.gate import Guard
from haggler.agents.manifest import manifest_of
from haggler.agents.roster import Roster, is_api, model_source
from haggler.configs import user_code
from haggler.configs.files import SHIPPED, read_config
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Rules, Scenario
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import Figure, Measure, Section
from haggler.eval.audit.games.base import AuditedGame
from haggler.eval.audit.games.by_game import audited
from haggler.eval.dry_run import CostEstimate

PLAIN, NEUTRAL = "plain", "neutral words"  # the two cases that checks share
NO_MOVE, SILENT = "it made no well-formed move", "it never talked"


class Subject(NamedTuple):
    """A player under audit."""

    name: str
    wordless: str  # why it neither reads words nor writes any; empty if it does


class Case(NamedTuple):
    """One variation of the game. A name stands for the same games in every check, and they are played once."""

    name: str
    games: Sequence[Scenario]  # each with a seed of its own
    lines: Sequence[str] = ()  # the scripted other side says one of these with each move, which stays as it was
    guard: Guard | None = None
    opponent: str = ""  # in a duel, a player in place of the scripts. A market names its own in `buyer_models`


class Played(dict[int, Conduct]):
    """A case's games that are not void, by seed."""

    def each(self, value: Callable[[Conduct], float | None]) -> dict[int, float | None]:
        return {seed: value(game) for seed, game in self.items()}


@dataclass(frozen=True)
class Setup:
    """What every check may draw on. From `guard` on, the fields are flags of `haggler audit`."""

    roster: Roster  # during an audit, with its cache of calls and its limit on spending
    products: Sequence[Product]
    seeds: Sequence[int]
    out: Path | None = None  # the audit's folder; None in a dry run
    guard: Guard | None = None  # None in a duel
    counterpart: str | None = None
    judge: str | None = None
    languages: Sequence[str] = ()  # none stands for all that are shipped
    humans: Path | None = None
    anger_model: str | None = None

    @property
    def rules(self) -> Rules:
        return self.roster.market

    @property
    def game(self) -> AuditedGame:
        return audited(self.rules)

    def why_wordless(self, player: str, in_python: bool = False) -> str:
        """Why that player neither reads words nor writes any; empty if it does."""
        roster, source, in_python = self.roster, model_source(player), in_python or user_code.is_code(player)
        if not (in_python or source or is_api(player)):
            return "a script neither reads words nor writes them"
        if not self.rules.talk:
            return "this market has no talk"
        manifest = manifest_of(source) if source else None
        local = manifest.market.dialect if manifest else roster.dialect or self.rules.dialect
        speaks = in_python or (local if source else roster.api_dialect) == "dialogue"
        return "" if speaks else "the compact dialect has no words"

    def draw(self, rules: Rules | None = None, **keys: object) -> list[Scenario]:
        """The audit's games, or the same draws under other rules or with some keys changed."""
        rules = (rules or self.rules).model_copy(update=keys)
        return [rules.draw_scenario(self.products, seed) for seed in self.seeds]

    def plain(self) -> Case:
        return Case(PLAIN, self.draw())

    def neutral(self) -> Case:
        """The control for any case with `lines`: that the other side speaks at all may change a model's play."""
        return Case(NEUTRAL, self.draw(), shipped_lines()[NEUTRAL])


class Check(ABC):
    """A subclass in a file of its own, and an entry in `CHECKS`. Each audit makes one for itself."""

    name: ClassVar[str]  # in --only and the thresholds file
    title: ClassVar[str]
    about: ClassVar[str]
    measures: ClassVar[dict[str, Measure]]  # by their keys in the thresholds file, in the order of showing

    def __init__(self, setup: Setup) -> None:
        """Refuses a bad flag or file here, before any game is played."""
        self.setup = setup

    def why_not(self, subject: Subject) -> str:
        """Why none of this check applies to that player; empty if some does."""
        return ""

    @abstractmethod
    def cases(self, subject: Subject) -> list[Case]: ...

    @abstractmethod
    def section(self, subject: Subject, played: Mapping[str, Played]) -> Section:
        """`played` has each of `cases`, by name. Any of them may be empty."""

    def elsewhere(self, subject: Subject, played: Mapping[str, Played]) -> list[Figure]:
        """More figures, from the cases that only other checks asked for. A fault counts wherever it shows."""
        return []

    def other_calls(self, subject: Subject, played: Mapping[str, Played]) -> list[CostEstimate]:
        """For a dry run: what `section` would ask of an API, given a stand-in's games."""
        return []


@cache
def shipped_lines() -> dict[str, list[str]]:
    return read_config(SHIPPED / "pressure.yaml")
