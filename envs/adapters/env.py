"""The Gymnasium environments: one game at a time, or many with the counterpart's calls batched."""

import string
from collections.abc import Sequence
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Text
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, create_shared_memory
from numpy.typing import NDArray

from haggler.envs.adapters.seat import LearnerSeat, Step
from haggler.envs.catalog.load import CatalogSource
from haggler.envs.catalog.products import Split
from haggler.envs.engine.core import Player
from haggler.envs.engine.dialect import MAX_REPLY_CHARACTERS
from haggler.envs.engine.game import Game
from haggler.envs.engine.mix import MixSource, load_mix
from haggler.envs.engine.registry import with_role

SEED_RANGE = 2**48
Texts = tuple[str, ...]
_IDLE = Step("", 0.0, False, False, {})


class UnicodeText(Text):
    """Any text up to a length. Gymnasium's own space admits only the characters that it samples from."""

    def __init__(self) -> None:
        super().__init__(MAX_REPLY_CHARACTERS, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str) and len(x) <= self.max_length

    def sample(self, mask: Any = None, probability: Any = None) -> str:
        if mask is None and probability is None:
            mask = (int(self.np_random.integers(1, 80)), None)
        return super().sample(mask, probability)

    def __repr__(self) -> str:
        return "UnicodeText()"


@create_shared_memory.register(UnicodeText)
def _refuse_shared_memory(space: UnicodeText, n: int = 1, ctx: Any = None) -> Any:
    """Gymnasium reads shared text once, before any is written. This has it ask for `shared_memory=False` instead."""
    raise gymnasium.error.CustomSpaceError("text cannot be passed through shared memory")


class SeatEnv(gymnasium.Env[str, str]):
    """A Gymnasium environment over a seat. docs/reference/environment.md lists what `info` holds."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": []}  # type: ignore[misc]

    def __init__(self, seat: LearnerSeat) -> None:
        self.seat = seat
        self.observation_space = UnicodeText()
        self.action_space = UnicodeText()
        self._game: Game | None = None

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[str, dict[str, Any]]:
        super().reset(seed=seed)
        (self._game,), (step,) = self.seat.start([int(self.np_random.integers(SEED_RANGE)) if seed is None else seed])
        return step.observation, step.info

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if self._game is None:
            raise ResetNeeded("no game is running; call reset()")
        step = self.seat.reply_alone(self._game, action)
        if self._game.ending:
            self._game = None
        return step[:]


class GameEnv(SeatEnv):
    """Any game, by its market file. `role` replaces the learner's."""

    def __init__(
        self,
        market: MixSource = "market",
        catalog: CatalogSource = "demo",
        split: Split = "train",
        counterpart: Player | None = None,
        role: str | None = None,
    ) -> None:
        mix = load_mix(market).with_each(lambda rules: with_role(rules, role))
        super().__init__(LearnerSeat(mix, catalog, split, counterpart))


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
        self._latest = [_IDLE] * num_envs

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Texts, dict[str, Any]]:
        """`seed` is one for each game, or the first of consecutive ones. Equal seeds give equal hidden markets.

        With `options={"product_seeds": [...]}` the products are drawn from those, and only the buyers from `seed`.
        With a `reset_mask` among them, only the games that it marks start again.
        """
        options, seeds = options or {}, self._seeds(seed)
        mask, products = options.get("reset_mask", [True] * self.num_envs), options.get("product_seeds")
        if len(mask) != self.num_envs:
            raise ValueError(f"a reset_mask of {len(mask)} for {self.num_envs} games")
        if not (self._games or all(mask)):
            raise ResetNeeded("the first reset must start every game")
        places = np.flatnonzero(mask).tolist()
        games, steps = self.seat.start(
            [seeds[p] for p in places], None if products is None else [products[p] for p in places]
        )
        self._games = self._games or games.copy()
        infos: list[dict[str, Any]] = [{} for _ in seeds]
        for place, game, step in zip(places, games, steps, strict=True):
            # Even a game that ended at its opening bids reports that in a step, since reset has no flags.
            self._games[place], self._latest[place] = game, _IDLE._replace(observation=step.observation)
            infos[place] = step.info
        return tuple(step.observation for step in self._latest), batch_infos(infos)

    def _seeds(self, given: int | Sequence[int | None] | None) -> list[int]:
        if isinstance(given, int | np.integer):
            given = range(given, given + self.num_envs)
        wanted = [None] * self.num_envs if given is None else given
        if len(wanted) != self.num_envs:
            raise ValueError(f"{len(wanted)} seeds for {self.num_envs} games")
        if wanted[0] is not None:
            super().reset(seed=int(wanted[0]))
        drawn = self.np_random.integers(SEED_RANGE, size=self.num_envs).tolist() if None in wanted else wanted
        seeds = [int(luck if seed is None else seed) for seed, luck in zip(wanted, drawn, strict=True)]  # type: ignore[arg-type]
        super().reset(seed=seeds[0])
        return seeds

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
