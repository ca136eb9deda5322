# A warm start from the solver, sized for a 135M model on two cores.
output_dir: runs/sft
max_steps: 400
per_device_train_batch_size: 6  # games in a step
games_per_product: 6
learning_rate: 3.0e-3
warmup_steps: 8
adam_beta2: 0.95
lora_top_layers: 10
eval_steps: 200
logging_steps: 10
seed: 0
report_to: none
