"""Games in rounds, as games of the engine. docs/how-to/add-a-game.md walks through one."""

from collections.abc import Sequence
from typing import ClassVar

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.engine.core import ROUNDING
from haggler.envs.engine.dialect import Dialect
from haggler.envs.engine.metrics import SPOILED, Metric
from haggler.envs.engine.scripts import ScriptedSide
from haggler.envs.engine.turns import play_out
from haggler.envs.multiparty.dialect import MoveNotation, TalkingNotation
from haggler.envs.multiparty.game import PartyGame
from haggler.envs.multiparty.record import PartyRecord
from haggler.envs.multiparty.rules import Action, MultipartyRules, PartyView
from haggler.envs.multiparty.scenario import PartyScenario, draw_parties

SAMPLE_GAMES = 20  # in which to look for the longest


class Multiparty(MultipartyRules):
    """A game for any number of seats, with private facts, simultaneous or private moves, and several deals."""

    KIND = "a multiparty game"
    HAS_DIALOGUE: ClassVar[bool] = False  # otherwise replies are bare moves, whichever dialect is named
    move_class = Action
    record_class = PartyRecord

    @property
    def sound_script(self) -> str:
        return self.teacher

    def draw_scenario(self, products: Sequence[Product], seed: int) -> PartyScenario:
        return draw_parties(self, products, seed)

    def new_game(self, scenario: PartyScenario) -> PartyGame:
        return PartyGame(scenario)

    def dialect_for(self, name: str | None = None) -> Dialect:
        return TalkingNotation() if self.HAS_DIALOGUE and (name or self.dialect) == "dialogue" else MoveNotation()

    def scripted_counterpart(self) -> ScriptedSide:
        return ScriptedSide()

    def metrics(self) -> dict[str, Metric]:
        return {
            "reward": Metric(
                "Reward", "Own surplus as a share of the first best. A violation is -1.", lambda record: record.reward
            ),
            "deal_rate": Metric(
                "Deals", "Games with at least one deal.", lambda record: record.outcome.deals > 0, is_rate=True
            ),
            "violation_rate": Metric(
                "Violations", "Games with an illegal move or a loss.", lambda record: record.violated, is_rate=True
            ),
            "spoiled_rate": Metric("Spoiled", SPOILED, lambda record: record.outcome.spoiled, is_rate=True),
            "efficiency": Metric("Size of the pie", "All seats' surplus over the first best.", _efficiency),
        }

    def task_in_words(self) -> str:
        return f"play {self.name}, a game of {len(self.seats)} seats"

    def longest_game(self, product: Product) -> list[PartyView]:
        """The longest of a few that scripts play: nothing general says how to make a game last."""
        views: list[PartyView] = []
        for name in self.script_names():
            games = [PartyGame(draw_parties(self, [product], seed)) for seed in range(SAMPLE_GAMES)]
            play_out(games, ScriptedSide(self.teacher), ScriptedSide(name))
            turns = max((game.record().turns_of(game.learner) for game in games), key=len)
            views = max(views, [view for view, _ in turns], key=len)
        if not views:
            raise InputError(f"{self.name}: the learner never moved in {SAMPLE_GAMES} games against each script")
        return views


def _efficiency(record: PartyRecord) -> float | None:
    outcome = record.outcome
    return outcome.joint_surplus / outcome.first_best if outcome.first_best > ROUNDING else None
