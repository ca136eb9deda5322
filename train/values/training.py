"""Trains a value network into a folder, with progress, a time limit, and saves to resume from."""

import gc
import math
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from pytorch_optimizer import SOAP

from haggler.agents.manifest import Exposure, Lesson, Stage, Teaching
from haggler.agents.qnet.encoding import Encoder
from haggler.agents.qnet.files import MANIFEST_NAME, NetworkManifest, read_network_manifest, read_weights, save_network
from haggler.agents.qnet.market import MarketEncoder
from haggler.agents.qnet.player import ValueNetwork, encoder_for
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product, products_in
from haggler.envs.engine.mix import Mix
from haggler.envs.engine.seeds import derive_seed
from haggler.train.prepare.recipe import QnetRecipe
from haggler.train.values.fitting import first_weights, learn_from_batch
from haggler.train.values.market_simulation import MarketSimulation, can_simulate
from haggler.train.values.simulation import EngineSimulation, Simulation

OPTIMIZER_NAME = "optimizer.pt"
SAVE_STEPS = 200
WARMUP_STEPS = 10
FEWEST_LEVELS, MOST_LEVELS = 20, 50


def train_network(recipe: QnetRecipe, mix: Mix, catalog: Sequence[Product]) -> None:
    """Trains to the end, from the folder's last save if it has one. A finished network is left as it is."""
    folder, products = Path(recipe.output_dir), products_in(catalog, "train")
    manifest = _fresh_manifest(recipe, mix, products)
    encoder = encoder_for(mix.markets[0], manifest.levels)
    arrays = first_weights(encoder.sizes, recipe.width, np.random.default_rng(recipe.seed))
    for market in mix.samples(products[0]):
        ValueNetwork(arrays, mix.markets[0], manifest.levels).check_fit(market)
    if resumes := (folder / MANIFEST_NAME).exists():
        manifest, arrays = _saved_manifest(folder, manifest), read_weights(folder)
    if manifest.finished:
        return
    # The tensors share their memory with the arrays, which are what is saved.
    weights = {name: torch.from_numpy(array).requires_grad_() for name, array in arrays.items()}
    optimizer = SOAP(weights.values(), recipe.learning_rate, (0.9, 0.99), weight_decay=0.0, precondition_frequency=20)
    if resumes:
        optimizer.load_state_dict(torch.load(folder / OPTIMIZER_NAME))
    folder.mkdir(parents=True, exist_ok=True)
    simulation, stage, rewards = _simulation(mix, products, encoder), manifest.stage, []
    with _set_for_small_tensors():
        while not manifest.finished:
            began = time.monotonic()
            done = max(stage.steps / recipe.max_steps, stage.minutes / (recipe.max_minutes or math.inf))
            rate = recipe.learning_rate * min(1 - done, (stage.steps + 1) / WARMUP_STEPS)
            optimizer.param_groups[0]["lr"] = max(0.0, rate)
            first_seed = derive_seed("qnet", recipe.seed, stage.steps)
            simulation.start(range(first_seed, first_seed + recipe.games))
            batch = learn_from_batch(weights, simulation, np.random.default_rng(first_seed))
            optimizer.zero_grad()
            batch.loss.backward()
            optimizer.step()
            rewards.append(batch.reward)
            stage.steps, stage.minutes = stage.steps + 1, stage.minutes + (time.monotonic() - began) / 60
            manifest.finished = stage.steps >= recipe.max_steps or stage.minutes >= (recipe.max_minutes or math.inf)
            if manifest.finished or stage.steps % SAVE_STEPS == 0:
                stage.curve.append({"step": stage.steps, "minutes": stage.minutes, "training_reward": fmean(rewards)})
                torch.save(optimizer.state_dict(), folder / "optimizer.part")
                (folder / "optimizer.part").replace(folder / OPTIMIZER_NAME)
                save_network(folder, manifest, arrays)
                progress = f"step {stage.steps}/{recipe.max_steps}  {stage.minutes:.1f} min"
                print(
                    f"value network: {progress}  reward, exploring {fmean(rewards):z.3f}", file=sys.stderr, flush=True
                )
                rewards = []
    (folder / OPTIMIZER_NAME).unlink()


def _fresh_manifest(recipe: QnetRecipe, mix: Mix, products: Sequence[Product]) -> NetworkManifest:
    for market in mix.markets:
        if market.opponent_models:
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
    return NetworkManifest(levels=levels, width=recipe.width, finished=False, stage=stage)


def _saved_manifest(folder: Path, fresh: NetworkManifest) -> NetworkManifest:
    saved = read_network_manifest(folder)
    same: dict[str, Any] = {"width": True, "stage": {"trained_on", "seed"}}
    if saved.model_dump(mode="json", include=same) != fresh.model_dump(mode="json", include=same):
        raise InputError(f"{folder} holds a network of another market, catalogue, seed or width; choose another folder")
    return saved


def _simulation(mix: Mix, products: Sequence[Product], encoder: Encoder) -> Simulation:
    if isinstance(encoder, MarketEncoder) and all(map(can_simulate, mix.markets)):
        return MarketSimulation(mix, products, encoder)
    return EngineSimulation(mix, products, encoder)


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
