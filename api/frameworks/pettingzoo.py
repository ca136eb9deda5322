"""Any game as a PettingZoo environment, in which agents take turns."""

from typing import Any, ClassVar

from gymnasium.spaces import Dict
from gymnasium.utils import seeding
from pettingzoo import AECEnv

from haggler.api.loading import MarketArgument, make_env
from haggler.envs.adapters.env import SEED_RANGE, UnicodeText
from haggler.envs.engine.core import Failure
from haggler.envs.engine.turns import is_counterpart, take_turns
from haggler.envs.market.rules import Market
from haggler.rewards.surplus import reward_for


class GameAECEnv(AECEnv):
    """Every seat is an agent, but in the market only the learner's is. `keys` are those of `api.make_env`."""

    metadata: ClassVar[dict[str, Any]] = {"name": "haggler_v0", "render_modes": [], "is_parallelizable": False}

    def __init__(self, market: MarketArgument = "market", **keys: Any) -> None:
        super().__init__()
        self._seat = make_env(market, **keys).seat
        self._alone = isinstance(self._seat.market, Market)
        (game,) = self._seat.new_games([0], None)
        self._numbers = {
            name: number
            for number, name in enumerate(self._seat.market.seats)
            if number == game.learner or not self._alone
        }
        self.possible_agents = list(self._numbers)
        self.observation_spaces = {
            agent: Dict(instructions=UnicodeText(), text=UnicodeText()) for agent in self.possible_agents
        }
        self.action_spaces = {agent: UnicodeText() for agent in self.possible_agents}
        self._rng, _ = seeding.np_random()

    def observation_space(self, agent: str) -> Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> UnicodeText:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            self._rng, _ = seeding.np_random(seed)
        (self._game,) = self._seat.new_games([int(self._rng.integers(SEED_RANGE)) if seed is None else seed], None)
        self.agents = self.possible_agents.copy()
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos: dict[str, Any] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[0]
        self._go_on()

    def observe(self, agent: str) -> dict[str, str]:
        """The `text` is what has happened since the agent's last move, and is empty unless its next is due."""
        game, number = self._game, self._numbers[agent]
        text = self._seat.turn_of(game, number).observation if number in game.to_move() else ""
        return {"instructions": self._seat.speech(game, number).instructions, "text": text}

    def step(self, action: str | None) -> None:
        if self._game.ending:
            self._was_dead_step(action)
            return
        number = self._numbers[self.agent_selection]
        self._seat.say(self._game, number, action or "")
        self._go_on()

    def _go_on(self) -> None:
        game = self._game
        if self._alone:
            take_turns([game], self._seat.counterpart, is_counterpart)
            if game.counterpart_broke_a_rule():
                game.void(Failure.BROKEN_RULE)
        if not game.ending:
            self.agent_selection = self._seat.market.seats[game.to_move()[0]]
            return
        for agent, number in self._numbers.items():
            reward = reward_for(game.outcome(number))
            self.rewards[agent] = reward or 0.0
            self.terminations[agent], self.truncations[agent] = reward is not None, reward is None
        self._accumulate_rewards()
