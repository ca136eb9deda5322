"""Trains a value network by fitted Q-iteration, with progress, a time limit, and saves to resume from."""

import gc
import io
import math
import pickle
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from pytorch_optimizer import SOAP
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from haggler.agents.manifest import Exposure, Lesson, Stage, Teaching
from haggler.agents.qnet.encoding import Array, Encoder
from haggler.agents.qnet.network import (
    MANIFEST_NAME,
    NetworkManifest,
    Outputs,
    ValueNetwork,
    Weights,
    encoder_for,
    forward,
    move_values,
    read_network_manifest,
    read_weights,
    save_network,
    weight_shapes,
)
from haggler.configs.errors import InputError
from haggler.configs.saving import replacing
from haggler.envs.catalog.products import Product, products_in
from haggler.envs.engine.mix import Mix
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.rules import Market
from haggler.train.critic.league import LeagueGames, new_league
from haggler.train.critic.simulation import MarketSimulation, Simulation, simulation_for
from haggler.train.recipe import QnetRecipe

OPTIMIZER_NAME = "optimizer.pt"
SAVE_STEPS = 200
WARMUP_STEPS = 10
FEWEST_LEVELS, MOST_LEVELS = 20, 50
DIVERGED_LOSS = 1e4  # a sound run's is below 10
TEMPERATURE = 0.02  # in reward: most moves are drawn from among the nearly best
RANDOM_MOVES = 0.1  # the others are any legal offer, since a student will make those too
VALUE_WEIGHT = 10  # a squared error in reward is small beside a cross-entropy
HEADS = ("closing", "later", "scale")


def train_network(
    recipe: QnetRecipe, mix: Mix, catalog: Sequence[Product], extend: bool = False, encoder: Encoder | None = None
) -> None:
    """Trains from the folder's last save, if it has one. A finished network trains further only with `extend`."""
    folder, products = Path(recipe.output_dir), products_in(catalog, "train")
    manifest = _fresh_manifest(recipe, mix, products)
    if resumes := (folder / MANIFEST_NAME).exists():
        manifest = _saved_manifest(folder, manifest)
    stage, encoder = manifest.stage, encoder or encoder_for(manifest)
    shapes = weight_shapes(encoder.sizes, recipe.width)
    arrays = read_weights(folder, shapes) if resumes else _first_weights(shapes, recipe.seed)
    for market in mix.samples(products[0]):
        ValueNetwork(arrays, mix.markets[0], encoder).check_fit(market)
    if manifest.finished and (not extend or _progress(stage, recipe) >= 1):
        print(f"value network: already finished, after {stage.steps} steps in {stage.minutes:.1f} min", file=sys.stderr)
        return
    # The tensors share their memory with the arrays, which are what is saved.
    weights = {name: torch.from_numpy(array).requires_grad_() for name, array in arrays.items()}
    optimizer = SOAP(weights.values(), recipe.learning_rate, (0.9, 0.99), weight_decay=0.0, precondition_frequency=20)
    if resumes and not manifest.finished:
        _load_optimizer(optimizer, folder / OPTIMIZER_NAME)
    folder.mkdir(parents=True, exist_ok=True)
    simulation, rewards = simulation_for(mix, products, encoder), []
    league = None
    if manifest.league and isinstance(simulation, MarketSimulation):
        league = LeagueGames(manifest.league, simulation, recipe.games, recipe.seed)
    manifest.finished, stage.max_steps = False, recipe.max_steps
    with _set_for_small_tensors():
        while not manifest.finished:
            began = time.monotonic()
            rate = recipe.learning_rate * min(1 - _progress(stage, recipe), (stage.steps + 1) / WARMUP_STEPS)
            optimizer.param_groups[0]["lr"] = max(0.0, rate)
            first_seed = derive_seed("qnet", recipe.seed, stage.steps)
            if league:
                league.start(stage.steps, arrays)
            else:
                simulation.start(range(first_seed, first_seed + recipe.games))
            loss, reward = _play_batch(weights, simulation, np.random.default_rng(first_seed))
            if not loss < DIVERGED_LOSS:  # so written that NaN fails too
                raise InputError(f"the value network diverged at step {stage.steps + 1}; lower its learning_rate")
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            rewards.append(reward)
            stage.steps += 1
            stage.minutes += (time.monotonic() - began) / 60
            manifest.finished = _progress(stage, recipe) >= 1
            if manifest.finished or stage.steps % SAVE_STEPS == 0:
                stage.curve.append({"step": stage.steps, "minutes": stage.minutes, "training_reward": fmean(rewards)})
                _save_optimizer(optimizer, folder / OPTIMIZER_NAME)
                save_network(folder, manifest, arrays)
                place = f"step {stage.steps}/{recipe.max_steps}  {stage.minutes:.1f} min"
                print(f"value network: {place}  reward, exploring {fmean(rewards):z.3f}", file=sys.stderr, flush=True)
                rewards = []
    if stage.cut_short:
        print(f"value network: max_minutes ended it after {stage.steps_run} steps", file=sys.stderr)
    (folder / OPTIMIZER_NAME).unlink()


def _progress(stage: Stage, recipe: QnetRecipe) -> float:
    return max(stage.steps / recipe.max_steps, stage.minutes / (recipe.max_minutes or math.inf))


def _save_optimizer(optimizer: SOAP, path: Path) -> None:
    state = io.BytesIO()  # torch's own writer would hide a full disk behind a RuntimeError
    torch.save(optimizer.state_dict(), state)
    with replacing(path) as draft:
        draft.write_bytes(state.getvalue())


def _load_optimizer(optimizer: SOAP, path: Path) -> None:
    try:
        optimizer.load_state_dict(torch.load(path))
    except (OSError, RuntimeError, EOFError, ValueError, KeyError, pickle.UnpicklingError):
        print(f"{path} is missing or damaged, so the saved weights go on with a new optimizer", file=sys.stderr)


def _fresh_manifest(recipe: QnetRecipe, mix: Mix, products: Sequence[Product]) -> NetworkManifest:
    for market in mix.markets:
        if market.opponent_models or market.seated_players:
            raise InputError(
                f"{market.name}: a value network learns against scripts, and {market.counterpart_kind} cannot be "
                "simulated; train on outcomes, or give a network that learned elsewhere, as in --critic qnet:DIR"
            )
    # A buyer's limits lie on its market's price steps, so the best offers do too.
    steps = min(getattr(market, "price_steps", FEWEST_LEVELS) for market in mix.markets)
    lesson = Lesson(source="simulated outcomes", loss="fitted Q-iteration")
    stage = Stage(
        trainer="qnet",
        catalog=Path(recipe.catalog).name,
        trained_on=[Exposure.to(part, products) for part in mix.parts],
        seed=recipe.seed,
        steps=0,
        minutes=0,
        curve=[],
        teaching=Teaching(lessons=[lesson], optimizer="soap", learning_rate=recipe.learning_rate),
    )
    levels = min(MOST_LEVELS, steps * math.ceil(FEWEST_LEVELS / steps))
    manifest = NetworkManifest(levels=levels, width=recipe.width, finished=False, stage=stage)
    if recipe.informed and isinstance(mix.markets[0], Market):
        lesson.source = f"simulated outcomes, with {recipe.informed:.0%} of buyers informed"
        manifest.league = new_league(recipe.informed, mix, products, levels)
    return manifest


def _saved_manifest(folder: Path, fresh: NetworkManifest) -> NetworkManifest:
    saved = read_network_manifest(folder)
    same: dict[str, Any] = {"width": True, "stage": {"trained_on", "seed"}}
    if saved.model_dump(mode="json", include=same) != fresh.model_dump(mode="json", include=same):
        raise InputError(f"{folder} holds a network of another market, catalogue, seed or width; choose another folder")
    if saved.league and saved.league.informed != (fresh.league.informed if fresh.league else 0):
        raise InputError(f"{folder} holds a network with informed: {saved.league.informed}; choose another folder")
    return saved


@contextmanager
def _set_for_small_tensors() -> Iterator[None]:
    """Denormal numbers and the collector's walks over torch's own objects would each add a third to a step."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)


def _first_weights(shapes: Mapping[str, tuple[int, ...]], seed: int) -> dict[str, Array]:
    rng = np.random.default_rng(seed)
    weights = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    for name, array in weights.items():
        if array.ndim == 2 and name not in HEADS:
            array[:] = rng.normal(0, len(array) ** -0.5, array.shape)
    return weights


def _play_batch(weights: Weights, simulation: Simulation, rng: np.random.Generator) -> tuple[Tensor, float]:
    """The loss and the mean reward. One pass serves to play a position, to learn it, and as the last one's target."""
    losses, moves = [], 0
    rewards: list[float] = []
    waiting: Tensor | None = None  # the values that were expected after the last refusals, in games that still run
    while positions := simulation.positions():
        outputs = forward(weights, positions, torch)
        values = move_values(Outputs(*(part.detach().numpy() for part in outputs)), positions)
        flat = values.reshape(len(values), -1)
        if waiting is not None:
            losses.append(VALUE_WEIGHT * _squared_error(waiting, flat.max(1)))
        offers = ((positions.gains >= 0) & ~positions.certain).reshape(flat.shape)
        channels, columns = np.divmod(_choose(flat, offers, rng), values.shape[2])
        played = np.arange(len(values)), channels, columns
        ended, paid, closes = simulation.play(positions, channels, columns)

        known = torch.from_numpy(~np.isnan(closes) & ~positions.certain)
        answers = torch.from_numpy(closes).nan_to_num()
        errors = binary_cross_entropy_with_logits(outputs.closing, answers, reduction="none")
        losses.append(((errors * known).sum(2) / known.sum(2).clamp(min=1).sqrt()).sum())
        later = outputs.later[played]
        could_go_on = positions.goes_on[played[:2]] & ~positions.certain[played] & (closes[played] == 0)
        losses.append(VALUE_WEIGHT * _squared_error(later[ended & could_go_on], paid[ended & could_go_on]))
        if outputs.gains.requires_grad:
            closed = closes[played] == 1
            losses.append(VALUE_WEIGHT / 4 * _squared_error(outputs.gains[played][closed], paid[closed]))
        waiting, moves = later[~ended], moves + len(values)
        rewards.extend(paid[ended & ~np.isnan(paid)])
    return torch.stack(losses).sum() / moves, float(np.mean(rewards))


def _choose(values: Array, offers: Array, rng: np.random.Generator) -> Array:
    """A draw from the softmax of each row of values, or at times from its `offers` alike."""
    at_random = (rng.random((len(values), 1)) < RANDOM_MOVES) & offers.any(1, keepdims=True)
    weights = np.where(at_random, offers, np.exp((values - values.max(1, keepdims=True)) / TEMPERATURE)).cumsum(1)
    return np.asarray((weights > rng.random((len(values), 1)) * weights[:, -1:]).argmax(1))


def _squared_error(estimates: Tensor, targets: Array) -> Tensor:
    return (estimates - torch.as_tensor(targets, dtype=torch.float32)).square().sum()
