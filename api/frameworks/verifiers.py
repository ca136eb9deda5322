"""Any game as a taskset of verifiers."""

import itertools
import os
from collections.abc import Iterator
from functools import cache
from typing import Any

import prime_runs
import verifiers.v1 as vf
from verifiers.v1.harnesses.null import NullHarnessConfig

from haggler.api.loading import make_env
from haggler.configs.files import SHIPPED
from haggler.envs.adapters.env import SeatEnv
from haggler.envs.adapters.seat import LearnerSeat
from haggler.envs.catalog.products import Split
from haggler.envs.engine.seeds import derive_seed


class GameConfig(vf.TasksetConfig):
    market: str = "market"
    counterpart: str | None = None
    catalog: str = "demo"
    split: Split = "train"
    seed: int = 0
    upload_private: bool = False  # whether vf-eval may upload games of your own catalogue or market


class GameData(vf.TaskData):
    game_seed: int


class GameTask(vf.Task[GameData]):
    pass


class GameTaskset(vf.Taskset[GameTask, GameConfig]):
    """The games of `haggler eval` for the same split and seed, without end."""

    INFINITE = True

    def load(self) -> Iterator[GameTask]:
        config = self.config
        shipped = config.catalog == "demo" and config.market in (file.stem for file in SHIPPED.glob("markets/*.yaml"))
        if not (shipped or config.upload_private):
            # vf-eval uploads every prompt by default, costs included. It reads this switch after loading the tasks.
            os.environ[prime_runs.MODE_ENV] = "disabled"
        env = _env(config)
        for number in itertools.count():
            seed = derive_seed(config.split, config.seed, number)
            observation, info = env.reset(seed=seed)
            data = GameData(
                name=f"game {number}", prompt=observation, system_prompt=info["instructions"], game_seed=seed
            )
            yield GameTask(data, config.task)


class PlayConfig(vf.EnvConfig):
    # The defaults would give the model a shell, in a rented sandbox. This harness runs no code of the model's.
    player: vf.AgentConfig = vf.AgentConfig(harness=NullHarnessConfig(id="null"), runtime=vf.SubprocessConfig())


class Play(vf.Env[PlayConfig]):
    async def run(self, task: GameTask, agents: Any) -> None:
        env, over = _env(self.taskset.config), False
        env.reset(seed=task.data.game_seed)
        async with agents.player.interaction(task) as interaction:
            segment = await interaction.turn()
            while not over:
                # A model that was stopped, as at a cap on tokens, has made no readable move.
                observation, reward, over, void, _ = env.step("" if segment.terminated else segment.last_reply)
                if void:
                    raise RuntimeError("the game is void: the counterpart failed")
                if not over:
                    segment = await interaction.turn(observation)
        if not interaction.trace.errors:  # a server's fault is not the model's violation
            interaction.trace.record_reward("surplus", reward)


def _env(config: GameConfig) -> SeatEnv:
    return SeatEnv(_seat(config.market, config.counterpart, config.catalog, config.split))


@cache
def _seat(market: str, counterpart: str | None, catalog: str, split: Split) -> LearnerSeat:
    return make_env(market, counterpart=counterpart, catalog=catalog, split=split).seat
