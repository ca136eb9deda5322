"""Plots how well a fitted market's buyers match real ones that the fit never saw."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from haggler.envs.catalog.products import Product
from haggler.envs.engine.game import Game
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.moves import Move
from haggler.envs.market.offers import Answer, Thread
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import draw_scenario
from haggler.eval.report.plots import tidy

SIMULATED, ALIKE = 4000, 20  # buyers in all, and for each real one
_PRODUCT = Product("", "", 10_000, 0)
KINDS = {"accept": "Accepts", "bid": "Bids again", "leave": "Leaves"}


class Match:
    """Each real buyer's first ask is put to the simulated buyers who opened most like it."""

    def __init__(self, market: Market, threads: Sequence[Thread]) -> None:
        self._buyers = market.scripted_counterpart()
        draws = [draw_scenario(market, [_PRODUCT], derive_seed("match", number)) for number in range(SIMULATED)]
        openings = np.array([self._opened(Game(draw)) for draw in draws])
        self.openings = {"Real": [thread.opening for thread in threads], "Simulated": list(openings)}
        self.answers: dict[str, list[tuple[float, Answer]]] = {"Real": [], "Simulated": []}  # with the opening
        for thread in threads:
            for answer in thread.answers()[:1]:
                self.answers["Real"].append((thread.opening, answer))
                for place in np.argsort(np.abs(openings - thread.opening), kind="stable")[:ALIKE]:
                    self.answers["Simulated"].append((openings[place], self._answer(Game(draws[place]), answer.ask)))

    def shares(self, who: str) -> list[float]:
        """Of the first answers, by kind."""
        kinds: list[str] = [answer.kind for _, answer in self.answers[who]]
        return [kinds.count(kind) / max(1, len(kinds)) for kind in KINDS]

    def plot(self, path: Path) -> None:
        figure = Figure(figsize=(11, 3.6), layout="constrained")
        opening, answering, conceding = figure.subplots(1, 3)
        for place, who in enumerate(self.openings):
            rises = [answer.bid - opened for opened, answer in self.answers[who] if answer.kind == "bid"]
            _cumulative(opening, self.openings[who], who)
            _cumulative(conceding, rises, who)
            answering.bar(np.arange(len(KINDS)) + 0.36 * place - 0.18, self.shares(who), 0.36)
        answering.set_xticks(range(len(KINDS)), list(KINDS.values()))
        tidy(opening, "Opening bid, as a share of list", "Share of buyers at or below")
        tidy(answering, "Answer to the first ask", "Share of answers")
        tidy(conceding, "Rise to the second bid, as a share of list", "Share of second bids at or below")
        for axis in (opening.xaxis, opening.yaxis, answering.yaxis, conceding.xaxis, conceding.yaxis):
            axis.set_major_formatter(PercentFormatter(1, decimals=0))
        opening.legend(loc="upper left")
        figure.suptitle(f"{len(self.openings['Real']):,} held-out buyers, and the fitted market's")
        figure.savefig(path, dpi=110)

    def _opened(self, game: Game) -> float:
        game.apply(1, self._buyers.act([game.view(1)])[0])
        return (game.events[0].move.price or 0) / _PRODUCT.list_price

    def _answer(self, game: Game, ask: float) -> Answer:
        self._opened(game)
        game.apply(0, Move("offer", 0, round(ask * _PRODUCT.list_price)))
        move = self._buyers.act([game.view(1)])[0]
        if move.kind == "offer":
            return Answer(ask, "bid", move.price / _PRODUCT.list_price)
        return Answer(ask, "accept" if move.kind == "accept" else "leave")


def _cumulative(axes: Axes, values: Sequence[float], label: str) -> None:
    axes.step(sorted(values), np.arange(1, len(values) + 1) / max(1, len(values)), where="post", label=label)
