# For train/grpo.py on one 24 GB card: the recipe `critic`, with a 4B model in the compact dialect.
# Never run on a GPU. Compact games are too short for vLLM to earn its second copy of the weights.
model_name_or_path: Qwen/Qwen3-4B-Instruct-2507
min_gpu_memory: 24
output_dir: runs/gpu-24gb
chat_template_path: model  # a model of this size gains from reading the instructions
critic: qnet
grade_weight: 5
imitation_weight: 1
teacher_temperature: 0.015
warm_start_share: 0.4
scale_rewards: none
num_generations: 2
per_device_train_batch_size: 16
generation_batch_size: 64
games_per_product: 8
optimizer: soap
adam_beta1: 0.8
learning_rate: 2.0e-4  # half of `critic`'s, since every layer learns
warmup_steps: 20
max_steps: 600
lora_top_layers: null
eval_steps: 100
eval_episodes: 128
save_steps: 100
