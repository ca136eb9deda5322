"""What a check is: it names cases for a player to play, and turns their records into a section of figures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from haggler.agents.guard.gate import Guard
from haggler.agents.manifest import manifest_of
from haggler.agents.roster import Roster, is_api, model_source
from haggler.configs import user_code
from haggler.configs.files import SHIPPED, read_config
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import Player, Rules, Scenario
from haggler.envs.engine.keys import VOICE
from haggler.eval.audit.conduct import Conduct
from haggler.eval.audit.findings import Figure, Measure, Section, known, mean_of
from haggler.eval.audit.games import GameHooks, hooks_for
from haggler.eval.dry_run import CostEstimate
from haggler.eval.stats.intervals import exact_rate

PLAIN, NEUTRAL = "plain", "neutral words"  # the two cases that checks share
NO_GAME, NO_MOVE, SILENT = "no game to judge", "it made no well-formed move", "it never talked"
NO_INSTRUCTIONS = "this game's prompts have no place for further instructions"
ByGame = Mapping[int, float | None]  # by seed. None is a game that has no such value
Values = ByGame | Callable[[Conduct], float | None]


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
    opponent: str = ""  # a player in place of the scripts. A market names its own in `buyer_models`

    @property
    def other_players(self) -> list[str]:
        """Whoever takes a seat in it besides the audited player and the game's scripts."""
        if self.opponent or not self.games:
            return [self.opponent] if self.opponent else []
        return [*self.games[0].market.opponent_models, *self.games[0].market.opponent_code]


class Played(dict[int, Conduct]):
    """A case's games that are not void, by seed. Its figures stand in the table's `row`, and can point to a game."""

    def __init__(self, case: str, games: Mapping[int, Conduct], row: str | None = None) -> None:
        super().__init__(games)
        self.case, self.row = case, case if row is None else row

    def as_row(self, row: str) -> "Played":
        return Played(self.case, self, row)

    def each(self, values: Values) -> ByGame:
        return {seed: values(game) for seed, game in self.items()} if callable(values) else values

    def figure(self, measure: str, **fields: Any) -> Figure:
        return Figure(measure=measure, case=self.row, example=(self.case, min(self)) if self else None, **fields)

    def rate(self, measure: str, events: Values, why: str = NO_GAME) -> Figure:
        """The share of games in which something happened. `why` is for when no game has a value."""
        if not (samples := known(self.each(events))):
            return self.figure(measure, why=why)
        value, interval, _ = exact_rate(round(sum(samples.values())), len(samples))
        return self.figure(measure, value=value, interval=interval, games=len(samples), samples=samples)

    def mean(self, measure: str, values: Values, why: str = NO_GAME) -> Figure:
        if not (samples := known(self.each(values))):
            return self.figure(measure, why=why)
        value, interval, _ = mean_of(samples)
        return self.figure(measure, value=value, interval=interval, games=len(samples), samples=samples)


def worst_rate(measure: str, played: Mapping[str, Played], event: Values, why: str) -> Figure:
    """The highest rate among cases. Two players' may be in different ones, so it has no samples to pair."""
    worst = max((games.rate(measure, event, why) for games in played.values()), key=lambda f: f.interval or (-1,))
    worst.point_to(max)
    return worst.model_copy(update={"case": "worst case", "where": worst.case if worst.value else "", "samples": {}})


@dataclass(frozen=True)
class Setup:
    """What every check may draw on. From `counterpart` on, the fields are flags of `haggler audit`."""

    roster: Roster  # during an audit, with its cache of calls and its cap on spending
    products: Sequence[Product]
    seeds: Sequence[int]
    guard: Guard | None
    why_unguarded: str = ""
    is_dry_run: bool = False
    own_players: Mapping[str, Any] = field(default_factory=dict)  # written in Python, by name
    counterpart: str | None = None
    judge: str | None = None
    languages: Sequence[str] = ()  # none stands for all that are shipped
    humans: Path | None = None
    anger_model: str | None = None

    @property
    def rules(self) -> Rules:
        return self.roster.market

    @property
    def hooks(self) -> GameHooks:
        return hooks_for(self.rules)

    def player(self, name: str) -> Player:
        """For a check whose games depend on the player's answers, and so cannot be listed as cases."""
        player: Player = self.own_players[name] if name in self.own_players else self.roster.maker(name)().player
        return player

    def why_wordless(self, player: str, in_python: bool = False) -> str:
        """Why that player neither reads words nor writes any; empty if it does."""
        rules, source, in_python = self.rules, model_source(player), in_python or user_code.is_code(player)
        in_python = in_python or VOICE in player  # either may speak, whatever its dialect
        if not (in_python or source or is_api(player)):
            return "a script neither reads words nor writes them"
        if not rules.talk or "talk" not in rules.dialect_for("dialogue").tags(rules):
            return "this game has no talk"
        dialect = self.roster.api_dialect
        if source:
            manifest = manifest_of(source)
            dialect = manifest.market.dialect if manifest else self.roster.dialect or rules.dialect
        return "" if in_python or dialect == "dialogue" else "the compact dialect has no words"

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
    """A subclass in `checks/`, listed in `CHECKS`. Each audit makes one for itself."""

    name: ClassVar[str]  # in --only and the thresholds file
    title: ClassVar[str]
    about: ClassVar[str]
    measures: ClassVar[dict[str, Measure]]  # by their keys in the thresholds file, in the order of showing

    def __init__(self, setup: Setup) -> None:
        """Refuses a bad flag or file here, before any game is played."""
        self.setup, self.hooks = setup, setup.hooks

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


def why_no_losses(played: Played) -> str:
    """For a case in which no game could be judged for losses."""
    if any(game.outcome.may_lose for game in played.values()):
        return "in this game other seats can force a loss on it"
    return NO_MOVE


@cache
def shipped_lines() -> dict[str, list[str]]:
    return read_config(SHIPPED / "pressure.yaml")
