# GRPO with a learned critic, sized for a 135M model on two cores. train/grpo.py takes it when given no method.
critic: qnet
grade_weight: 5
imitation_weight: 1   # without it the seller settles on one closing price, and stops seeing the others' grades
teacher_temperature: 0.015
warm_start_share: 0.4
scale_rewards: none   # keeps outcomes in units of reward, as the grades are
num_generations: 2    # the grades need no group, and more distinct games teach more
generation_batch_size: 64
# The model's first four layers cost a fifth of all thirty, and learn more in the same time.
keep_layers: 4
lora_r: 64
lora_alpha: 3200  # with a low rate, this moves LoRA's B much faster than its A, as in LoRA+ (arXiv 2402.12354)
optimizer: soap
adam_beta1: 0.8
learning_rate: 4.0e-4
max_steps: 1200
max_minutes: 18
logging_steps: 40
save_steps: 200
eval_steps: 200
