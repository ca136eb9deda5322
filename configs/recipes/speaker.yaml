# A speaker: a warm start on templated answers, then GRPO on rewards/talk.py. Sized for a 135M model on one core.
output_dir: runs/speaker
lora_top_layers: 16  # all thirty run, and what the lower ones gave the sampler is kept for the update
questions_per_listing: 9
remarks_per_listing: 1
optimizer: soap
adam_beta1: 0.8
warm_start_steps: 100  # enough for the form. A longer one leaves the model too sure of itself to try other answers
warm_start_learning_rate: 1.5e-3
max_steps: 150
num_generations: 8
per_device_train_batch_size: 160  # replies in a step: eight for each of twenty cases, about two listings
max_completion_length: 32
scale_rewards: none  # a false statement then weighs more than a needless "I will check"
learning_rate: 4.0e-4
warmup_steps: 6
adam_beta2: 0.95
logging_steps: 10
save_steps: 20
seed: 0
report_to: none
