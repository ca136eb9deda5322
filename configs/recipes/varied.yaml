# `make demo`, for train/grpo.py: the recipe `critic` on a mix of markets.
market: varied
output_dir: runs/demo
critic: qnet
grade_weight: 25
imitation_weight: 1
teacher_temperature: 0.015
warm_start_share: 0.33  # which leaves over half of the games, and two thirds of the time, to the model
scale_rewards: none
num_generations: 2
optimizer: soap
learning_rate: 3.0e-3
max_steps: 560
max_minutes: 19
logging_steps: 16
eval_steps: 560
eval_episodes: 72
