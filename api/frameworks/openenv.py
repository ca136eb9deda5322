"""Any game as an OpenEnv server."""

from typing import Any
from uuid import uuid4

from fastapi import FastAPI
from openenv.core.env_server import Action, Environment, Observation, State, create_app
from pydantic import Field

from haggler.api.loading import MarketArgument, make_env
from haggler.envs.adapters.env import SeatEnv
from haggler.envs.adapters.seat import LearnerSeat


class Reply(Action):
    text: str = Field(description="One move, in the form that the instructions give")


class Turn(Observation):
    """Trainers show a model all of this, so it holds nothing but what the seat is told."""

    instructions: str = Field("", description="The rules, at the start of a game")
    text: str = Field(description="What has happened since the last move")


class GameEnvironment(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True
    REQUIRES_SINGLE_THREAD_EXECUTOR = True  # the sessions share one counterpart, which may be a local model

    def __init__(self, seat: LearnerSeat) -> None:
        super().__init__()
        self._env, self._state = SeatEnv(seat), State()

    def reset(self, seed: int | None = None, episode_id: str | None = None, **_: Any) -> Turn:
        observation, info = self._env.reset(seed=seed)
        self._state = State(episode_id=episode_id or str(uuid4()))
        return Turn(instructions=info["instructions"], text=observation)

    def step(self, action: Reply, timeout_s: float | None = None, **_: Any) -> Turn:
        observation, reward, terminated, void, _info = self._env.step(action.text)
        self._state.step_count += 1
        return Turn(text=observation, reward=None if void else reward, done=terminated or void)

    @property
    def state(self) -> State:
        return self._state


def make_app(market: MarketArgument = "market", *, max_sessions: int = 64, **keys: Any) -> FastAPI:
    """The server, for uvicorn. `keys` are those of `api.make_env`."""
    seat = make_env(market, **keys).seat
    app: FastAPI = create_app(lambda: GameEnvironment(seat), Reply, Turn, "haggler", max_sessions)
    return app
