# The decider of `make demo`, for train/grpo.py: the recipe `critic` on a mix of markets, on one core.
market: demo
output_dir: runs/demo
critic: qnet
grade_weight: 10
imitation_weight: 1
teacher_temperature: 0.015
warm_start_share: 0.5
scale_rewards: none
num_generations: 2
per_device_train_batch_size: 12
generation_batch_size: 72
optimizer: soap
adam_beta1: 0.8
learning_rate: 4.0e-4
max_steps: 2400
logging_steps: 60
save_steps: 120
eval_steps: 1200
eval_episodes: 72
# For the default model. A model that you name stays whole, with the usual LoRA scale and no time limit.
for_default_model:
  keep_layers: 4
  lora_r: 64
  lora_alpha: 3200
  max_minutes: 30
