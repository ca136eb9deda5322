# Plain GRPO, which every other GRPO recipe changes. For a good seller, see critic.yaml or outcomes.yaml.
output_dir: runs/grpo
max_steps: 200
per_device_train_batch_size: 8  # games in a step
generation_batch_size: 32       # games played at once
num_generations: 4              # games that share one hidden market
games_per_product: 4
learning_rate: 3.0e-4
warmup_steps: 4
adam_beta2: 0.95
lora_top_layers: 10
logging_steps: 8
seed: 0
report_to: none
