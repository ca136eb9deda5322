# For train/grpo.py on a node of eight 80 GB cards: the setting of arXiv 2607.05863. docs/how-to/gpus.md has the commands.
# Never run on a GPU.
#
# We know that paper from its abstract and others' summaries. They give the base model's family, the three budget
# bands, the range of opening bids, and the products (AmazonHistoryPrice; name your copy with --catalog).
#
# Not known from it, and taken from its follow-up, arXiv 2609.33289:
#   the exact checkpoint; 7 messages, 3 for a buyer; the reward, and -1 for a violation; 400 tokens for the seller and
#   300 for a buyer; temperatures of 1.0 and 0.7; CISPO with an upper clip of 6; a learning rate of 3e-5 and no KL term;
#   64 markets of 8 games for each of 60 iterations; seed 42.
# Not known from either, and ours:
#   the LoRA rank and scale; Adam's settings and gradient clipping; scaling advantages by the group's deviation; a
#   constant learning rate; the words of both prompts; two retries for a buyer that breaks a rule, after which
#   code repeats its last bid, or voids the game if nothing could be read; no top-p or top-k.
# Departures:
#   The buyers are the frozen base model, unless --base_buyer names a trained one, as `haggler sweep paper` does.
#   Budgets are whole percentages of the list price.
#   Code sets every opening bid, and the model words it. The follow-up tells the model the bid, half of the time.
#   The tags are <thought>, <target>, <talk> and <action>, and buyers have letters.
#   TRL's CISPO has no lower clip; the follow-up's is 0.8.
#   A batch serves 4 steps and not 3, which does not divide 512 games.
#   LoRA adapts attention only, since peft would round an expert's update into its bfloat16 weights.
#   vLLM samples, with a truncated importance weight on each token. The papers train on the Tinker service.
#   The 802 / 128 split is that of arXiv 2604.09855's code. This paper has the same counts, and may have other products.
#   Validation is greedy; the follow-up evaluates at temperature 0.7.
#
# This learning rate is for LoRA. Used on all the weights of a dense 4B model, it made a replication collapse in one step.
model_name_or_path: Qwen/Qwen3-30B-A3B-Instruct-2507
min_gpu_memory: 80
output_dir: runs/paper
market: paper
column: [split=paper]
base_buyer: api:Qwen/Qwen3-30B-A3B-Instruct-2507@http://127.0.0.1:8001/v1
use_vllm: true
vllm_mode: server
max_completion_length: 400
loss_type: cispo
epsilon_high: 6.0
learning_rate: 3.0e-5
lr_scheduler_type: constant
warmup_steps: 0
beta: 0.0
form_weight: 0.0
seed: 42
# With four training processes a step takes 128 games.
max_steps: 240
generation_batch_size: 512
per_device_train_batch_size: 1
gradient_accumulation_steps: 32
num_generations: 8
games_per_product: 8
lora_r: 32
lora_alpha: 32
lora_target_modules: [q_proj, k_proj, v_proj, o_proj]
lora_top_layers: null
logging_steps: 4
eval_steps: 40
eval_episodes: 128
save_steps: 20
ddp_timeout: 7200  # a process whose games end early waits for the others
