# GRPO with a learned critic, sized for a 135M model on two cores. train/grpo.py takes it when given no method.
critic: qnet
grade_weight: 25
imitation_weight: 1   # without it the seller settles on one closing price, and stops seeing the others' grades
teacher_temperature: 0.015
warm_start_share: 0.75
scale_rewards: none   # keeps outcomes in units of reward, as the grades are
num_generations: 2    # the grades need no group, and more distinct games teach more
optimizer: soap
learning_rate: 3.0e-3
max_steps: 600
max_minutes: 20
logging_steps: 20
eval_steps: 600
