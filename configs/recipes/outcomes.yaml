# GRPO on outcomes alone, with no critic or teacher, sized for a 135M model on two cores.
output_dir: runs/outcomes
max_steps: 2000
max_minutes: 55
lr_scheduler_type: constant_with_warmup  # the time limit winds it down
per_device_train_batch_size: 16          # whole groups, whose games share their first tokens
generation_batch_size: 16
num_generations: 8
games_per_product: 8
advantages: state
branch_turns: 7
exploration_weight: 0.004
scale_rewards: none
optimizer: soap
learning_rate: 1.0e-3
logging_steps: 20
eval_steps: 200
