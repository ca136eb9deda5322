"""Language models as counterparts, in a game whose dialect serves every seat."""

import random
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any

from haggler.agents.api.player import ApiPlayer, moves_at_once
from haggler.envs.engine.core import Player
from haggler.envs.engine.keys import is_model
from haggler.envs.engine.turns import Ask, answers_of, in_groups


class ModelOpponents:
    """A counterpart in which each seat is the model or the script that it drew from `counterpart`."""

    name = ""

    def __init__(self, models: Mapping[str, Callable[[], Any]], others: Player) -> None:
        """Each model is loaded when it is first asked. `others` plays the seats that drew none of them."""
        self.others = others
        self.models = {name: cache(load) for name, load in models.items()}
        self.rng = random.Random(0)  # shared by the local ones, so that one seed sets the luck of all

    def act(self, views: Sequence[Any]) -> list[Any]:
        return in_groups(views, lambda view: view.strategy, self._answer)

    def _answer(self, strategy: str, views: list[Any]) -> Sequence[Any]:
        asks = [Ask(place, view.seat, view) for place, view in enumerate(views)]
        if strategy not in self.models:
            return answers_of(self.others, asks)
        model = self.models[strategy]()
        if not isinstance(model, ApiPlayer):
            if is_model(strategy):
                model.rng = self.rng
            return answers_of(model, asks)
        # A seat's luck names its game, so that its answers are cached where there is a cache to keep them.
        return moves_at_once([model.in_game(view.luck) if model.client.cache.path else model for view in views], views)
