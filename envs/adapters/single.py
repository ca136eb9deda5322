"""A Gymnasium environment of one game at a time."""

import string
from typing import Any, ClassVar

import gymnasium
from gymnasium.spaces import Text
from gymnasium.vector.utils import create_shared_memory

from haggler.envs.adapters.seat import LearnerSeat
from haggler.envs.catalog.load import CatalogSource
from haggler.envs.catalog.products import Split
from haggler.envs.engine.core import Game, Player
from haggler.envs.engine.dialect import MAX_REPLY_CHARACTERS
from haggler.envs.engine.mix import MixSource, load_mix
from haggler.envs.engine.registry import with_role

SEED_RANGE = 2**48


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
            raise gymnasium.error.ResetNeeded("no game is running; call reset()")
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
