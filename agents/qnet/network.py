"""The value network, its folder, and the player that it makes. It plays on numpy and learns on torch.

One small MLP reads each channel, and the sum and the maximum over channels are fed back to each, so any number will
do. For each move it gives the chance of closing a deal and the value of the game after a refusal:

    Q = chance * gain + (1 - chance) * value after a refusal
"""

import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv
from pydantic import BaseModel, Field, ValidationError
from scipy.special import expit

from haggler.agents.advice import Advice, forgiving_move
from haggler.agents.manifest import Stage
from haggler.agents.qnet.encoding import Array, DuelEncoder, Encoder, Positions, Sizes, TextEncoder
from haggler.agents.qnet.market import COST_STEPS, MarketEncoder
from haggler.configs.errors import InputError, describe
from haggler.configs.saving import replacing, save_text
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import AnyView, Rules
from haggler.envs.engine.keys import split_voice
from haggler.envs.market.moves import SellerView
from haggler.envs.market.rules import Market

MANIFEST_NAME, WEIGHTS_NAME = "qnet.json", "qnet.npz"
MAX_LEVELS, MAX_WIDTH = 100, 1024
PREFIX = "qnet:"
Weights = Mapping[str, Any]  # numpy's arrays, or torch's tensors


class Outputs(NamedTuple):
    """Each is [game, channel, move]."""

    closing: Any  # the logit of the chance
    later: Any  # the value after a refusal
    gains: Any  # as rewards


def weight_shapes(sizes: Sizes, width: int) -> dict[str, tuple[int, ...]]:
    outputs = dict.fromkeys(("input", "own", "sum", "max", "joint", "last"), width)
    outputs |= {"closing": sizes.basis, "later": sizes.coarse}
    if sizes.scaled:
        outputs["scale"] = sizes.coarse
    shapes: dict[str, tuple[int, ...]] = {}
    for name, size in outputs.items():
        shapes[name] = (sizes.features if name == "input" else width, size)
        shapes[f"{name}.bias"] = (size,)
    return shapes


def forward(weights: Weights, positions: Positions, library: Any = np) -> Outputs:
    features, present, basis, gains = (library.asarray(part) for part in positions[:4])

    def layer(name: str, inputs: Any) -> Any:
        rows = inputs.reshape(-1, inputs.shape[-1]) @ weights[name] + weights[f"{name}.bias"]
        return rows.reshape(*inputs.shape[:-1], -1)

    def by_move(name: str) -> Any:
        numbers = layer(name, hidden)
        return numbers @ basis[..., : numbers.shape[-1]].swapaxes(1, 2)

    relu = library.relu if library is not np else lambda inputs: np.maximum(inputs, 0)
    own = relu(layer("own", relu(layer("input", features)))) * present[..., None]
    others = layer("sum", own.sum(1)) / 3 + layer("max", library.amax(own, 1))
    hidden = relu(layer("joint", own) + others[:, None])
    hidden = hidden + relu(layer("last", hidden))
    if "scale" in weights:
        gains = gains * (1 + by_move("scale"))
    return Outputs(by_move("closing"), by_move("later") / 4, gains)


def move_values(outputs: Outputs, positions: Positions) -> Array:
    """Q, as [game, channel, move], from outputs in numpy."""
    chance = np.where(positions.certain, 1, expit(outputs.closing))
    values = chance * outputs.gains + (1 - chance) * outputs.later * positions.goes_on[..., None]
    return np.asarray(np.where(positions.gains < 0, positions.gains, values))


_Level = Annotated[int, Field(ge=0, le=MAX_LEVELS)]
_ByCost = Annotated[list[_Level], Field(min_length=COST_STEPS + 1, max_length=COST_STEPS + 1)]


class League(BaseModel):
    """What a network in the market has learned from buyers who know its policy."""

    informed: float  # the share of such buyers
    reserves: list[_ByCost]  # the lowest level that it sells at, by the number of buyers and the cost
    exploiters: list[list[float]] = []  # how far towards its limit each bids, from the poorest buyers to the richest


class NetworkManifest(BaseModel):
    format: Literal[1] = 1
    levels: int = Field(ge=1, le=MAX_LEVELS)  # of its offers, in the market
    width: int = Field(ge=1, le=MAX_WIDTH)
    finished: bool
    stage: Stage
    league: League | None = Field(default=None, exclude_if=lambda league: league is None)


def network_folder(name: str) -> Path | None:
    """The folder in a name such as qnet:DIR; None for any other player."""
    return Path(split_voice(name)[0].removeprefix(PREFIX)).expanduser() if name.startswith(PREFIX) else None


def read_network_manifest(folder: Path) -> NetworkManifest:
    path = folder / MANIFEST_NAME
    if not path.is_file():
        raise InputError(f"{folder}: no value network here; make one with haggler train qnet --output_dir {folder}")
    try:
        return NetworkManifest.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from None


def read_weights(folder: Path, shapes: Mapping[str, tuple[int, ...]]) -> dict[str, Array]:
    path = folder / WEIGHTS_NAME
    try:
        with path.open("rb") as file:
            weights = {name: array.astype(np.float32) for name, array in dict(np.load(file)).items()}
    except (OSError, ValueError, EOFError, TypeError, zipfile.BadZipFile):
        raise InputError(f"{path}: missing or damaged; train the network again") from None
    if {name: array.shape for name, array in weights.items()} != shapes:
        raise InputError(f"{path}: these are not the weights that its manifest describes")
    if not all(np.isfinite(array).all() for array in weights.values()):
        raise InputError(f"{path}: some weights are not numbers; train the network again, with a lower learning_rate")
    return weights


def save_network(folder: Path, manifest: NetworkManifest, weights: Mapping[str, Array]) -> None:
    """Each file is replaced whole, so that a crash leaves a network that plays."""
    with replacing(folder / WEIGHTS_NAME) as draft, draft.open("wb") as file:
        np.savez(file, **weights)  # type: ignore[arg-type]
    save_text(folder / MANIFEST_NAME, manifest.model_dump_json(indent=1))


def encoder_for(manifest: NetworkManifest) -> Encoder:
    market = manifest.stage.trained_on[0].market
    _refuse_other_seats(market)
    if isinstance(market, Market):
        return MarketEncoder(manifest.levels, manifest.league.reserves if manifest.league else ())
    if not (grammar := _moves(market)):
        raise InputError(f"{market.name}: a value network needs the game's moves listed, in the compact dialect")
    return DuelEncoder(market) if isinstance(market, Duel) else TextEncoder(grammar)


class ValueNetwork:
    """Plays the move of the highest value."""

    def __init__(self, weights: Weights, trained_in: Rules, encoder: Encoder, name: str = "the value network") -> None:
        self.weights, self.trained_in, self.encoder, self.name = weights, trained_in, encoder, name

    @classmethod
    def load(cls, folder: Path, encoder: Encoder | None = None) -> "ValueNetwork":
        """`encoder` is for a network that was trained with one other than its game's."""
        manifest = read_network_manifest(folder)
        market = manifest.stage.trained_on[0].market
        encoder = encoder or encoder_for(manifest)
        return cls(
            read_weights(folder, weight_shapes(encoder.sizes, manifest.width)), market, encoder, f"qnet:{folder}"
        )

    def check_fit(self, market: Rules) -> None:
        """It plays any market of any size, but in another game only the deals that it was trained with."""
        _refuse_other_seats(market)
        own = self.trained_in
        if isinstance(market, Market) and market.denominator != "list":
            raise InputError(f"{market.name}: a value network needs denominator: list, to know what a price pays")
        if market.game != own.game or not (isinstance(market, Market) or _moves(market) == _moves(own)):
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


def _refuse_other_seats(market: Rules) -> None:
    if isinstance(market, Market) and market.seat:
        raise InputError(f"{market.name}: seat: in the market a value network takes seat 0; to buy, use `role: buyer`")


def _moves(market: Rules) -> tuple[str, ...] | None:
    return market.dialect_for("compact").grammar(market)


# Added to the regret of a move that the network never plays. A price between its levels is nearly as good as the level
# above, but a student that spreads its chances over those learns slowly, and ends by asking 86 where 90 would do.
DISCOURAGED = 0.1


class NetworkAdvice(Advice):
    """The network's estimates, where the solver would give exact grades."""

    def __init__(self, env: VectorEnv[Any, Any, Any], network: ValueNetwork) -> None:
        super().__init__(env)
        self.network = network

    def _advice(self, view: AnyView) -> dict[str, Any]:
        dialect, values = view.market.dialect_for(), self.network.reply_values(view)
        advice: dict[str, Any] = {"regrets": values.max() - values}
        if dialect.grammar(view.market):
            advice["regrets"] += DISCOURAGED * self.network.encoder.never_played(view)
        else:
            move = forgiving_move(view, values) if isinstance(view, SellerView) else self.network.act([view])[0]
            advice["best_reply"] = dialect.demonstrate(move, view)
        return advice
