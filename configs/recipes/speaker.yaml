# A speaker: a warm start on templated answers, then GRPO on rewards/talk.py. Sized for a 135M model on one core.
output_dir: runs/speaker
questions_per_listing: 9
remarks_per_listing: 1
warm_start_steps: 900  # until it can find an answer, "I will check" pays best, and GRPO learns to say little else
warm_start_learning_rate: 2.0e-3
max_steps: 80
num_generations: 4
per_device_train_batch_size: 80  # replies in a step: four for each of twenty cases, about two listings
max_completion_length: 32
scale_rewards: none  # a false statement then weighs more than a needless "I will check"
learning_rate: 3.0e-4
warmup_steps: 6
adam_beta2: 0.95
logging_steps: 10
save_steps: 20
seed: 0
report_to: none
