# GRPO or PPO on outcomes alone, with no critic or teacher.
output_dir: runs/outcomes
max_steps: 4000
per_device_train_batch_size: 16  # whole groups, whose games share their first tokens
generation_batch_size: 48
num_generations: 8
games_per_product: 8
advantages: state
branch_turns: 7
exploration_weight: 0.004
scale_rewards: none
optimizer: soap
adam_beta1: 0.8
learning_rate: 3.0e-4
logging_steps: 24
save_steps: 240
eval_steps: 240
# For the default model on two cores. A model that you name stays whole, with the usual LoRA scale and no time limit.
for_default_model:
  keep_layers: 4
  lora_alpha: 800
  max_minutes: 40
  lr_scheduler_type: constant_with_warmup  # the time limit winds it down
