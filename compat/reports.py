"""The market's and the duels' own parts of a report."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from haggler.agents.manifest import Stage
from haggler.envs.duel.definition import Duel
from haggler.envs.market.record import Episode
from haggler.eval.duel.report import DuelReport
from haggler.eval.market import report, viewer
from haggler.eval.report import merging, showcase
from haggler.eval.report.curves import curves_figure
from haggler.eval.report.plots import data_url
from haggler.eval.report.tables import Table

Measures = dict[str, dict[str, Any]]
PLAYERS_ACROSS = 6
TRAINERS = {"sft": "Warm start", "grpo": "GRPO", "ppo": "PPO"}


class Merged(merging.Merged):
    @property
    def of_duels(self) -> bool:
        return issubclass(self.kind, Duel)

    def business_games(self) -> Iterator[Episode]:
        return report.business_games(self)


class Showcase(showcase.Showcase):
    def add(self, episode: Episode) -> None:
        group, card = (episode.player, episode.market.name), partial(viewer.viewer_card, episode)
        self.consider(group, viewer.shortfall(episode), episode.seed, card, viewer.KEPT)


def report_duels(merged: merging.Merged, out: Path) -> tuple[dict[str, Any], str]:
    return DuelReport(merged).write(out)


def for_terminal(summary: dict[str, Any]) -> dict[str, Table]:
    return DuelReport.terminal_tables(summary)


def learning_curves(training: dict[str, list[Stage]]) -> dict[str, str]:
    return {name: learning_curve(stages) for name, stages in training.items() if any(s.curve for s in stages)}


def learning_curve(stages: Sequence[Stage]) -> str:
    return data_url(curves_figure({"": stages}, {}, {}) or Figure())
