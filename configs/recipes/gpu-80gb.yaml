# For train/grpo.py on one 80 GB card, or several: a 4B model in free text, with vLLM beside the trainer.
# Never run on a GPU. --market worded has a model word the buyers' moves. Where models also decide, as in
# --market paper, no critic can be learned: add --critic solver --grade_weight 0.
model_name_or_path: Qwen/Qwen3-4B-Instruct-2507
min_gpu_memory: 80
output_dir: runs/gpu-80gb
market: dialogue
use_vllm: true
vllm_gpu_memory_utilization: 0.65  # with less, a batch of games overflows its prefix cache; see --dry-run
max_completion_length: 400
max_steps: 200
# Each process plays 128 games, and takes one step on them.
per_device_train_batch_size: 4
gradient_accumulation_steps: 32
generation_batch_size: null
num_generations: 8
games_per_product: 8
# The papers' rate, for LoRA. A replication of arXiv 2604.09855 that tuned all the weights of a dense 4B model at that
# rate collapsed, and was stable at 1e-6 with the KL weight below. If the run warns of a collapse, lower the rate.
learning_rate: 3.0e-5
lr_scheduler_type: constant_with_warmup
beta: 0.01
warmup_steps: 5
lora_r: 32
lora_alpha: 32
lora_top_layers: null
logging_steps: 1
eval_steps: 20
eval_episodes: 128
save_steps: 10
# A critic values the move in each reply. The model's thought can change that move, so it stays on;
# --empty_tags "thought talk" samples the move alone.
critic: qnet
grade_weight: 10
scale_rewards: none
