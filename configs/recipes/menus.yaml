# For train/grpo.py in the multi-product market, after a warm start; see docs/start/results.md.
# It is outcomes.yaml without the exploration weight, which needs replies that can be listed.
market: multi-product
output_dir: runs/menus
max_steps: 4000
max_minutes: 40
lr_scheduler_type: constant_with_warmup  # the time limit winds it down
per_device_train_batch_size: 16
generation_batch_size: 32
num_generations: 8
games_per_product: 8
advantages: state
branch_turns: 4
scale_rewards: none
optimizer: soap
adam_beta1: 0.8
learning_rate: 5.0e-5  # at 3e-4, from a shorter warm start, the seller learned to quit at once
