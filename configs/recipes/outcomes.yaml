# GRPO on outcomes alone, with no critic or teacher, sized for a 135M model on two cores.
output_dir: runs/outcomes
max_steps: 600
per_device_train_batch_size: 32  # whole groups, whose games share their first tokens
generation_batch_size: 32
num_generations: 8
games_per_product: 8
advantages: state
exploration_weight: 0.005
scale_rewards: none
optimizer: soap
learning_rate: 1.0e-3
logging_steps: 10
