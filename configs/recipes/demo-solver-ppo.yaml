# The second stage of `make demo-solver`, for train/ppo.py instead.
model_name_or_path: runs/demo-solver/warm-start/adapter
output_dir: runs/demo-solver-ppo
max_steps: 72
max_minutes: 6.5
generation_batch_size: 24
games_per_product: 6
# PPO scales advantages to a deviation of 1, several times GRPO's unscaled ones, so these two grow with them.
grade_weight: 400
imitation_weight: 16
learning_rate: 3.0e-4
logging_steps: 6
eval_steps: 72
eval_episodes: 64
