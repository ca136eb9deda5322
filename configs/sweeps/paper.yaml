# The experiment of arXiv 2607.05863 with a 4B model, for one 80 GB card: haggler sweep paper --catalog AMAZON_FOLDER --out DIR
# Never run on a GPU. docs/how-to/paper.md lists what is the papers' and what is ours.
seeds: [42, 43, 44]
stages:
  buyer:
    <<: &on-one-card
      config: paper
      model_name_or_path: Qwen/Qwen3-4B-Instruct-2507
      lora_target_modules: all-linear
      per_device_train_batch_size: 4
      vllm_mode: colocate
      vllm_gpu_memory_utilization: 0.45  # leaves room for the other side's model
    market: paper-buyer
    counterpart: hf:Qwen/Qwen3-4B-Instruct-2507
    max_completion_length: 300
    loss_type: dapo
    scale_rewards: none
train:
  <<: *on-one-card
  base_buyer: hf:$buyer
# The paper's denominator is not known, so there is a method for each.
methods:
  list: {market: paper}
  richest: {market: paper-richest}
baselines: [untrained=hf:Qwen/Qwen3-4B-Instruct-2507, probe]
eval: {market: paper, base_buyer: "hf:$buyer", suite: paper, episodes: 512, temperature: 0.7}
