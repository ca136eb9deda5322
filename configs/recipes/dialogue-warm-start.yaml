# For train/sft.py: all of a model's layers learn a critic's moves in free text. The recipe `dialogue` goes on from it.
market: dialogue
output_dir: runs/dialogue/warm-start
critic: qnet
empty_tags: talk  # scripts ignore words, so none would earn anything. `+voice:` can speak for the adapter
chat_template_path: terse
per_device_train_batch_size: 1  # which needs no attention mask
games_per_product: 1
lora_top_layers: 12
lora_r: 32
lora_alpha: 64
optimizer: soap
adam_beta1: 0.8
learning_rate: 2.0e-3
max_steps: 2400
eval_episodes: 0
for_default_model:
  max_minutes: 60
