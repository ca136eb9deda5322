"""A trained value network, as a player and as a critic."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from haggler.agents.advice import Advice
from haggler.agents.qnet.duel import DuelEncoder
from haggler.agents.qnet.encoding import Array, Encoder, Positions
from haggler.agents.qnet.files import WEIGHTS_NAME, read_network_manifest, read_weights
from haggler.agents.qnet.market import MarketEncoder
from haggler.agents.qnet.network import Weights, forward, layer_shapes, move_values
from haggler.agents.qnet.text import TextEncoder
from haggler.configs.errors import InputError
from haggler.envs.duel.rules import DuelRules
from haggler.envs.engine.core import AnyView, Rules
from haggler.envs.market.rules import MarketRules


def encoder_for(market: Rules, levels: int) -> Encoder:
    if isinstance(market, MarketRules):
        return MarketEncoder(levels)
    if not (grammar := market.dialect_for("compact").grammar(market)):
        raise InputError(f"{market.name}: a value network needs the game's moves listed, in the compact dialect")
    return DuelEncoder(market) if isinstance(market, DuelRules) else TextEncoder(grammar)


class ValueNetwork:
    """Plays the move of the highest value."""

    def __init__(self, weights: Weights, trained_in: Rules, levels: int, name: str = "the value network") -> None:
        self.weights, self.trained_in, self.name = weights, trained_in, name
        self.encoder = encoder_for(trained_in, levels)

    @classmethod
    def load(cls, folder: Path) -> "ValueNetwork":
        manifest = read_network_manifest(folder)
        network = cls(read_weights(folder), manifest.stage.trained_on[0].market, manifest.levels, f"qnet:{folder}")
        shapes = {name: array.shape for name, array in network.weights.items() if not name.endswith(".bias")}
        if shapes != layer_shapes(network.encoder.sizes, manifest.width):
            raise InputError(f"{folder / WEIGHTS_NAME}: these are not the weights that its manifest describes")
        return network

    def check_fit(self, market: Rules) -> None:
        """It plays any market of any size, but in another game only the deals that it was trained with."""
        own = self.trained_in
        if market.game != own.game or not (isinstance(market, MarketRules) or _moves(market) == _moves(own)):
            raise InputError(f"{self.name} learned the moves of {own.name!r}, and {market.name!r} has others")

    def act(self, views: Sequence[AnyView]) -> list[Any]:
        values = self._values(self.encoder.encode(views))
        channels, columns = np.divmod(values.reshape(len(views), -1).argmax(1), values.shape[2])
        return [self.encoder.move(*choice) for choice in zip(views, channels.tolist(), columns.tolist(), strict=True)]

    def reply_values(self, view: AnyView) -> Array:
        """The estimated reward of each reply in the compact dialect's grammar."""
        return self.encoder.by_reply(view, self._values(self.encoder.encode_replies([view]))[0]).astype(float)

    def _values(self, positions: Positions) -> Array:
        return move_values(forward(self.weights, positions), positions)


def _moves(market: Rules) -> tuple[str, ...] | None:
    return market.dialect_for("compact").grammar(market)


class NetworkAdvice(Advice):
    """The network's estimates, where the solver would give exact grades."""

    def __init__(self, env: VectorEnv[Any, Any, Any], network: ValueNetwork) -> None:
        super().__init__(env)
        self.network = network

    def _advice(self, view: AnyView) -> dict[str, Any]:
        dialect = view.market.dialect_for()
        if not dialect.grammar(view.market):
            return {"best_reply": dialect.demonstrate(self.network.act([view])[0], view), "regrets": None}
        values = self.network.reply_values(view)
        return {"regrets": values.max() - values}
