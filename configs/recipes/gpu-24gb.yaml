# For train/grpo.py on one 24 GB card: a 4B model in the compact dialect, with the solver's grades.
# Never run on a GPU. The weights take 8 GB, and compact games are too short for vLLM to earn its second copy.
model_name_or_path: Qwen/Qwen3-4B-Instruct-2507
min_gpu_memory: 24
output_dir: runs/gpu-24gb
chat_template_path: model  # a model of this size gains from reading the instructions
max_steps: 600
per_device_train_batch_size: 16
generation_batch_size: 64
num_generations: 2
games_per_product: 8
grade_weight: 100
imitation_weight: 4
scale_rewards: none
learning_rate: 5.0e-5
warmup_steps: 20
lora_top_layers: null
eval_steps: 100
eval_episodes: 128
save_steps: 100
