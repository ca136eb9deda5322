# `make demo`, for train/grpo.py: the recipe `critic` on a mix of markets, with a larger critic.
market: varied
output_dir: runs/demo
critic: qnet
critic_config: {max_steps: 3200, games: 160, width: 128, max_minutes: 5.5}
grade_weight: 25
imitation_weight: 1
teacher_temperature: 0.015
scale_rewards: none
num_generations: 2
optimizer: soap
learning_rate: 3.0e-3
max_steps: 448
max_minutes: 18
logging_steps: 16
eval_steps: 224
eval_episodes: 72
