# The second stage of `make demo-solver`, for train/grpo.py: the model's own games, with the solver's grades.
model_name_or_path: runs/demo-solver/warm-start/adapter
output_dir: runs/demo-solver
max_steps: 72
max_minutes: 6.5
generation_batch_size: 24
num_generations: 2    # the grades need no group, and more distinct games teach more
games_per_product: 6
grade_weight: 100
imitation_weight: 4   # without it the seller settles on one closing price, and stops seeing the others' grades
scale_rewards: none   # keeps outcomes in units of reward, as the grades are
learning_rate: 3.0e-4
logging_steps: 6
eval_steps: 72
eval_episodes: 64
