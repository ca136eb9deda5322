# For train/grpo.py: a model's own games in free text, where a critic values the move that was read from each reply.
market: dialogue
output_dir: runs/dialogue
critic: qnet
grade_weight: 10
scale_rewards: none  # keeps outcomes in units of reward, as the grades are
empty_tags: talk
chat_template_path: terse
num_generations: 2
games_per_product: 4
per_device_train_batch_size: 4
generation_batch_size: 16
lora_top_layers: 12
optimizer: soap
adam_beta1: 0.8
learning_rate: 5.0e-5
max_steps: 160
max_minutes: 40
logging_steps: 4
eval_episodes: 0
