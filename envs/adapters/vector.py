"""The vector form of an environment: many games at once, with the counterpart's calls batched."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from haggler.envs.adapters.seat import LearnerSeat, Step
from haggler.envs.adapters.single import SEED_RANGE, UnicodeText
from haggler.envs.catalog.load import CatalogSource
from haggler.envs.catalog.products import Split
from haggler.envs.engine.core import Game, Player
from haggler.envs.engine.mix import MixSource, load_mix
from haggler.envs.engine.registry import with_role

Texts = tuple[str, ...]
_IDLE = Step("", 0.0, False, False, {})


def batch_infos(infos: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Gymnasium's layout: an array under each key, and under `_key` which games have a value."""
    batch: dict[str, Any] = {}
    for index, info in enumerate(infos):
        for key, value in info.items():
            if key not in batch:
                kind = type(value) if isinstance(value, bool | float) else object
                batch[key] = np.full(len(infos), None if kind is object else 0, kind)
                batch[f"_{key}"] = np.zeros(len(infos), bool)
            batch[key][index] = value
            batch[f"_{key}"][index] = True
    return batch


class SeatVectorEnv(VectorEnv[Texts, Texts, NDArray[Any]]):
    """A finished game idles until the next reset: it ignores its action, pays nothing and keeps its flags."""

    metadata: ClassVar[dict[str, Any]] = {"autoreset_mode": AutoresetMode.DISABLED, "render_modes": []}  # type: ignore[misc]

    def __init__(self, num_envs: int, seat: LearnerSeat) -> None:
        self.num_envs, self.seat = num_envs, seat
        self.single_observation_space = UnicodeText()
        self.single_action_space = UnicodeText()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._games: list[Game] = []
        self._latest: list[Step] = []

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Texts, dict[str, Any]]:
        """`seed` is one for each game, or the first of consecutive ones. Equal seeds give equal hidden markets.

        With `options={"product_seeds": [...]}` the products are drawn from those, and only the buyers from `seed`.
        """
        if seed is None:
            seed = self.np_random.integers(SEED_RANGE, size=self.num_envs).tolist()
        elif isinstance(seed, int | np.integer):
            seed = range(seed, seed + self.num_envs)
        if len(seed) != self.num_envs:
            raise ValueError(f"{len(seed)} seeds for {self.num_envs} games")
        super().reset(seed=int(seed[0]))
        self._games, steps = self.seat.start(seed, (options or {}).get("product_seeds"))
        # Even a game that ended at its opening bids reports that in a step, since reset has no flags.
        self._latest = [_IDLE] * self.num_envs
        return tuple(step.observation for step in steps), batch_infos([step.info for step in steps])

    def step(self, actions: Sequence[str]) -> tuple[Texts, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        if not self._games:
            raise ResetNeeded("no games are running; call reset()")
        if len(actions) != self.num_envs:
            raise ValueError(f"{len(actions)} actions for {self.num_envs} games")
        running = [index for index, step in enumerate(self._latest) if not (step.terminated or step.truncated)]
        steps = self.seat.reply([self._games[index] for index in running], [actions[index] for index in running])
        self._latest = [Step("", 0.0, step.terminated, step.truncated, {}) for step in self._latest]
        for index, step in zip(running, steps, strict=True):
            self._latest[index] = step
        observations, rewards, terminated, truncated, infos = zip(*self._latest, strict=True)
        return observations, np.array(rewards), np.array(terminated), np.array(truncated), batch_infos(infos)


class GameVectorEnv(SeatVectorEnv):
    """Any game, by its market file. `role` replaces the learner's."""

    def __init__(
        self,
        num_envs: int = 1,
        market: MixSource = "market",
        catalog: CatalogSource = "demo",
        split: Split = "train",
        counterpart: Player | None = None,
        role: str | None = None,
    ) -> None:
        mix = load_mix(market).with_each(lambda rules: with_role(rules, role))
        super().__init__(num_envs, LearnerSeat(mix, catalog, split, counterpart))
