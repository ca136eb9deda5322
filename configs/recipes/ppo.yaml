# PPO on outcomes alone, sized for a 135M model on two cores.
output_dir: runs/ppo
max_steps: 200
per_device_train_batch_size: 8  # games in a step
generation_batch_size: 32       # games played at once; clipping acts on the later steps that they serve
num_generations: 2              # the least that TRL takes; PPO gives every game its own buyers
games_per_product: 4
learning_rate: 3.0e-4
warmup_steps: 4
adam_beta2: 0.95
lora_top_layers: 10
logging_steps: 8
seed: 0
report_to: none
