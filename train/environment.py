"""The games of a run: who plays the other seats, and the critic that grades the learner's moves."""

from pathlib import Path
from typing import Any

from haggler.agents.advice import ScriptAdvice
from haggler.agents.api.spending import CallCache
from haggler.agents.local.player import LocalBackend
from haggler.agents.qnet.network import NetworkAdvice, ValueNetwork, network_folder
from haggler.agents.roster import Roster
from haggler.agents.solver.grading import SolverGrades
from haggler.agents.solver.induction import solve
from haggler.configs.errors import InputError
from haggler.envs.adapters.env import GameVectorEnv, SeatVectorEnv
from haggler.envs.adapters.seat import BothSeats
from haggler.envs.engine.core import Player, Rules
from haggler.envs.engine.registry import changed_rules
from haggler.envs.market.rules import Market
from haggler.train.config import layered_settings
from haggler.train.critic.training import train_network
from haggler.train.model import Policy
from haggler.train.recipe import QnetRecipe, mix_of
from haggler.train.rollout import Env
from haggler.train.run import Run

# At most, unless critic_config says otherwise, so that a trial run does not wait for its critic.
CRITIC_STEPS_PER_STEP = 20


def load_counterpart(run: Run[Any], policy: Policy) -> Player | None:
    """The players in the other seats, or None for the market's scripts. `base` is the policy without its adapter."""
    if not any(market.opponent_models or market.seated_players for market in run.mix.markets):
        return None
    base = LocalBackend(run.base_model, policy.base_sampler, policy.without_adapter)
    # Each process keeps the answers that it paid for, so that a resumed run neither pays again nor forgets the sum.
    rank = run.args.process_index
    cache = CallCache(run.folder / (f"calls-{rank}.sqlite" if rank else "calls.sqlite"))
    api_config, concurrency = run.recipe.api_config, run.recipe.api_concurrency
    roster = Roster(run.market, run.catalog, api_config=api_config, concurrency=concurrency, cache=cache)
    counterpart = roster.counterpart(*run.mix.markets, base=base)
    roster.spending.limit /= run.args.world_size
    return counterpart


def make_env(run: Run[Any], games: int, counterpart: Player | None) -> Env:
    """So many games at once, on the training products."""
    if not run.recipe.self_play:
        return GameVectorEnv(games, run.mix, run.catalog, "train", counterpart)
    if games % 2:
        raise InputError(f"self-play needs an even number of games at once on each process, not {games}")
    return SeatVectorEnv(games, BothSeats(run.mix, run.catalog, "train", counterpart))


def with_critic(env: Env, run: Run[Any]) -> Env:
    """Adds to each step's `info` the best reply and the regret of every other, by the recipe's critic."""
    if run.recipe.critic != "solver":
        network = ValueNetwork.load(network_folder(run.recipe.critic) or _train_critic(run))
        for market in run.mix.markets:
            network.check_fit(market)
        return NetworkAdvice(env, network)
    if not run.has_solver:
        return ScriptAdvice(env)
    for market in run.mix.markets:
        assert isinstance(market, Market), "a mix is of one game"
        solve(market, run.catalog[0])  # a market with no solver fails here, before training
    return SolverGrades(env)


def _train_critic(run: Run[Any]) -> Path:
    """A value network of the run's own, which resumes from its last save."""
    recipe, args = run.recipe, run.args
    keys = {"output_dir": str(run.critic_folder), "catalog": recipe.catalog, "seed": args.seed}
    settings, _ = layered_settings(["qnet"], keys | {"config": recipe.critic_config}).split(QnetRecipe)
    if "max_steps" not in settings.model_fields_set:
        settings.max_steps = min(settings.max_steps, CRITIC_STEPS_PER_STEP * args.max_steps)
    mix = run.mix
    if "market" in settings.model_fields_set:  # it learns fast enough for a wider mix than its student's
        mix = mix_of(recipe.model_copy(update={"market": settings.market}))
    with args.main_process_first():
        if args.should_save:
            train_network(settings, mix.with_each(_without_wording), run.catalog)
    return run.critic_folder


def _without_wording(market: Rules) -> Rules:
    """Models that only word the scripts' moves change no reward, so a critic learns against the scripts alone."""
    if isinstance(market, Market) and market.buyer_models and not market.models_decide:
        return changed_rules(market, {"buyer_models": (), "personas": ()}, "critic")
    return market
