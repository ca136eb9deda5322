# GRPO with a learned critic. It is train/grpo.py's default in a compact market with scripted counterparts.
critic: qnet
grade_weight: 5
imitation_weight: 1   # without it the seller settles on one closing price, and stops seeing the others' grades
teacher_temperature: 0.015
warm_start_share: 0.4
scale_rewards: none   # keeps outcomes in units of reward, as the grades are
num_generations: 2    # the grades need no group, and more distinct games teach more
generation_batch_size: 64
optimizer: soap
adam_beta1: 0.8
learning_rate: 4.0e-4
max_steps: 1200
logging_steps: 40
save_steps: 200
eval_steps: 200
# For the default model on two cores. A model that you name stays whole, with the usual LoRA scale and no time limit.
for_default_model:
  keep_layers: 4  # these cost a fifth of all thirty, and learn more in the same time
  lora_r: 64
  lora_alpha: 3200  # with a low rate, this moves LoRA's B much faster than its A, as in LoRA+ (arXiv 2402.12354)
  max_minutes: 18
