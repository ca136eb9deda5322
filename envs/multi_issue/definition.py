"""The multi-issue game, joined to its scripts, its metrics and the corpus of people's games."""

from pathlib import Path

from haggler.envs.duel.definition import Duel
from haggler.envs.duel.record import DuelRecord
from haggler.envs.engine.core import Script
from haggler.envs.engine.metrics import Metric
from haggler.envs.multi_issue.casino import read_casino
from haggler.envs.multi_issue.metrics import METRICS
from haggler.envs.multi_issue.rules import MultiIssueRules
from haggler.envs.multi_issue.scripts import SCRIPTS


class MultiIssue(MultiIssueRules, Duel):
    """Two sides bargain over several issues. docs/reference/multi-issue.md explains each key."""

    def script(self, name: str) -> Script | None:
        return SCRIPTS.get(name) or super().script(name)

    def script_names(self) -> list[str]:
        return [*SCRIPTS, *super().script_names()]

    def measures(self) -> dict[str, Metric]:
        return super().measures() | METRICS

    def human_games(self, source: Path) -> list[DuelRecord]:
        return read_casino(self, source)
