# For train/grpo.py: the recipe `critic` on a mix of markets.
market: varied
output_dir: runs/demo
critic: qnet
grade_weight: 5
imitation_weight: 1
teacher_temperature: 0.015
warm_start_share: 0.33  # which leaves over half of the games, and two thirds of the time, to the model
scale_rewards: none
num_generations: 2
generation_batch_size: 64
optimizer: soap
adam_beta1: 0.8
learning_rate: 4.0e-4
max_steps: 2400
logging_steps: 80
save_steps: 200
eval_steps: 400
eval_episodes: 72
# For the default model on two cores. A model that you name stays whole, with the usual LoRA scale and no time limit.
for_default_model:
  keep_layers: 4
  lora_r: 64
  lora_alpha: 3200
  max_minutes: 21
