# For train/sft.py: a warm start in free text, sized for a 135M model on a CPU. A critic chooses the moves, and
# templates give the words.
market: dialogue
output_dir: runs/talking
critic: qnet
chat_template_path: terse  # a quarter fewer tokens
per_device_train_batch_size: 1  # a game holds about 450 tokens to learn from
lora_top_layers: 12
lora_r: 32
lora_alpha: 64
optimizer: soap
adam_beta1: 0.8
learning_rate: 2.0e-3
max_steps: 600
eval_episodes: 0
for_default_model:
  max_minutes: 55
