"""A value network as a grader, where no solver applies. Its figures are estimates, and never the optimum."""

from array import array
from collections import defaultdict
from typing import Any

from haggler.agents.qnet.network import ValueNetwork, network_folder
from haggler.configs.errors import InputError
from haggler.envs.engine.game import Record
from haggler.eval.stats.intervals import flat, ratio
from haggler.rewards.surplus import VIOLATION


class EstimatedRegret:
    def __init__(self, grader: str) -> None:
        if not (folder := network_folder(grader)):
            raise InputError(f"--grader: expected a value network, as in qnet:runs/qnet (got {grader!r})")
        self.name, self.network = grader, ValueNetwork.load(folder)
        self._regrets: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))

    def add(self, record: Record) -> None:
        if record.reward is None:
            return
        market, regret = record.market, 0.0
        self.network.check_fit(market)
        dialect = market.dialect_for("compact")
        grammar = dialect.grammar(market) or ()
        for view, move in record.turns_of(record.seat):
            values, reply = self.network.reply_values(view), dialect.write(move, view)
            if move.kind == "unreadable":
                regret += values.max() - VIOLATION
            elif reply in grammar:  # the network has no value for another, such as an offer above list
                regret += values.max() - values[grammar.index(reply)]
        self._regrets[record.player, market.name].append(regret)

    def summary(self) -> list[dict[str, Any]]:
        return [
            {"player": player, "market": market, "grader": self.name}
            | flat({"estimated_regret": ratio(regrets, [1] * len(regrets))})
            for (player, market), regrets in self._regrets.items()
        ]
