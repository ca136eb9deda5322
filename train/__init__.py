"""The trainers: GRPO, PPO and the supervised warm start."""
