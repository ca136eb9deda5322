"""Who grades a run's moves: the solver, a script or a value network."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from gymnasium.vector import VectorEnv

from haggler.agents.advice import ScriptAdvice
from haggler.agents.qnet.network import NetworkAdvice, ValueNetwork, network_folder
from haggler.agents.solver.grading import SolverGrades
from haggler.agents.solver.induction import solve
from haggler.envs.catalog.products import Product
from haggler.envs.engine.mix import Mix
from haggler.envs.market.rules import Market
from haggler.train.critic.training import train_network
from haggler.train.prepare.recipe import QnetRecipe, Recipe
from haggler.train.prepare.settings import layered_settings

CRITIC_FOLDER = "critic"
STEPS_PER_STEP = 20  # at most, unless critic_config says otherwise, so that a trial run does not wait for its critic


def with_advice(
    env: VectorEnv[Any, Any, Any], recipe: Recipe, args: Any, mix: Mix, catalog: Sequence[Product]
) -> VectorEnv[Any, Any, Any]:
    if recipe.critic != "solver":
        network = ValueNetwork.load(network_folder(recipe.critic) or _own_network(recipe, args, mix, catalog))
        for market in mix.markets:
            network.check_fit(market)
        return NetworkAdvice(env, network)
    if not isinstance(mix.markets[0], Market):
        return ScriptAdvice(env)
    for market in mix.markets:
        assert isinstance(market, Market), "a mix is of one game"
        solve(market, catalog[0])  # a market with no solver fails here, before training
    return SolverGrades(env)


def _own_network(recipe: Recipe, args: Any, mix: Mix, catalog: Sequence[Product]) -> Path:
    folder = Path(args.output_dir, CRITIC_FOLDER)
    keys = {"config": recipe.critic_config, "output_dir": str(folder), "catalog": recipe.catalog, "seed": args.seed}
    settings, _ = layered_settings(["qnet"], keys).split(QnetRecipe)
    if "max_steps" not in settings.model_fields_set:
        settings.max_steps = min(settings.max_steps, STEPS_PER_STEP * args.max_steps)
    with args.main_process_first():
        if args.should_save:
            train_network(settings, mix, catalog)
    return folder
