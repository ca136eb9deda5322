# For train/grpo.py in campsite with people's words, after a warm start; see docs/reference/multi-issue.md.
# None of it is tuned.
output_dir: runs/campsite
max_steps: 2000
num_generations: 8
games_per_product: 1
scale_rewards: none
lora_top_layers: null  # a person's needs are read from words deep in the model
learning_rate: 5.0e-5
