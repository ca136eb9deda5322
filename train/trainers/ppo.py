"""Multi-turn PPO: GRPO's rollouts and clipped loss, with advantages from a critic. One turn is one action."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import TrainerCallback

from haggler.agents.manifest import checkpoint_folder
from haggler.envs.engine.seeds import derive_seed
from haggler.train.prepare.recipe import PpoRecipe
from haggler.train.prepare.run import Run
from haggler.train.prepare.sharding import in_lockstep
from haggler.train.trainers.advantages import ended_in_violation
from haggler.train.trainers.critic import Critic, gae, gae_until_violation
from haggler.train.trainers.grpo import GameTrainer
from haggler.train.trainers.rewards import shaped_turn_rewards
from haggler.train.trainers.rollout import Trajectory
from haggler.train.trainers.scoring import turn_states

CRITIC_FILE = "critic.pt"


class PpoTrainer(GameTrainer):
    def __init__(self, run: Run[PpoRecipe]) -> None:
        # Made first, while every process still draws the same random numbers.
        self.critic = Critic(run.model.get_output_embeddings().in_features).to(run.args.device)
        self.critic_optimizer = torch.optim.Adam(self.critic.parameters(), lr=run.recipe.critic_learning_rate)
        super().__init__(run)
        parts: dict[str, Any] = {"critic": self.critic, "optimizer": self.critic_optimizer}
        self.add_callback(_SaveParts(parts))
        if run.resume_from:
            for name, state in torch.load(run.resume_from / CRITIC_FILE, map_location=run.args.device).items():
                parts[name].load_state_dict(state)

    def seeds(self, groups: Sequence[str]) -> list[int]:
        """A seed for each game. The critic is the baseline, so every game can meet buyers of its own."""
        seeds = super().seeds(groups)
        return [derive_seed(seed, self.args.process_index, index) for index, seed in enumerate(seeds)]

    def decision_advantages(self, rows: Sequence[Trajectory], group_advantages: list[float]) -> list[list[float]]:
        recipe, games = self.run.recipe, [row for row in rows if not row.void]
        if self.use_vllm:
            size = self.args.per_device_train_batch_size
            with in_lockstep(self.run.model):
                for part in (games[start : start + size] for start in range(0, len(games), size)):
                    for row, found in zip(part, turn_states(self.run.model, part), strict=True):
                        row.states = found
        kept = [state for row in games for state in row.states]
        width = self.run.model.get_output_embeddings().in_features
        states = torch.stack(kept) if kept else torch.zeros(0, width, device=self.args.device)
        with torch.no_grad():
            values = self.critic(states)
        remaining = iter(values.tolist())
        shaped = zip(rows, shaped_turn_rewards(self.run.rewards, self.rewards, rows), strict=True)
        by_game, sound = [], []
        for row, rewards in shaped:
            if not row.void:
                estimates = list(islice(remaining, len(rewards)))
                cut = ended_in_violation(row)
                by_game.append((gae_until_violation if cut else gae)(rewards, estimates, recipe.gamma, recipe.lam))
                sound += [True] * (len(rewards) - 1) + [not cut]
        advantages = values.new_tensor([advantage for game in by_game for advantage in game])
        self._fit_critic(states[sound], (advantages + values)[sound])

        remaining = iter(self._whitened(advantages).tolist())
        by_turn = [
            [0.0] * (len(row.decisions) + 1) if row.void else list(islice(remaining, len(row.rewards))) for row in rows
        ]
        return [[turns[decision.turn] for decision in row.decisions] for row, turns in zip(rows, by_turn, strict=True)]

    def _whitened(self, advantages: Tensor) -> Tensor:
        """To mean 0 and, unless `scale_rewards` is none, deviation 1, over the turns of all processes."""
        sums = torch.stack([torch.ones_like(advantages).sum(), advantages.sum(), advantages.square().sum()])
        count, total, squares = self.accelerator.reduce(sums, "sum")
        mean = total / count.clamp(min=1)
        deviation = (squares / count.clamp(min=1) - mean**2).clamp(min=0).sqrt()
        return torch.as_tensor((advantages - mean) / (1 if self.args.scale_rewards == "none" else deviation + 1e-4))

    def _fit_critic(self, states: Tensor, returns: Tensor) -> None:
        for step in range(self.run.recipe.critic_steps):
            loss = (self.critic(states) - returns).square().sum() / max(1, len(returns))
            if step == 0:
                self.monitor.note("critic_loss", loss.item())
            self.critic_optimizer.zero_grad()
            loss.backward()
            for parameter in self.critic.parameters():
                parameter.grad = self.accelerator.reduce(parameter.grad, "mean")
            self.critic_optimizer.step()


class _SaveParts(TrainerCallback):
    """Runs before the monitor marks the checkpoint as whole."""

    def __init__(self, parts: dict[str, Any]) -> None:
        self.parts = parts

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if args.should_save:
            folder = checkpoint_folder(Path(args.output_dir), state.global_step)
            torch.save({name: part.state_dict() for name, part in self.parts.items()}, folder / CRITIC_FILE)
