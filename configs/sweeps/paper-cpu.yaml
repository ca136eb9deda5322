# The steps of the sweep `paper`, small enough for a CPU: two layers of the default model, in the compact dialect.
# It shows the pipeline at work, and is far too short to show the paper's results.
seeds: [0, 1]
stages:
  # So small a model must copy a script before outcomes can teach it to bid.
  warm:
    trainer: sft
    market: &buyers-seat {name: paper-buyer, seat: 1, buyers: 1, turns: 3, budgets: {uniform: [0.40, 1.15]}}
    keep_layers: 2
    lora_alpha: 800
    optimizer: soap
    learning_rate: 3.0e-4
    games_per_product: 1
    max_steps: 300
    eval_episodes: 0
  buyer:
    config: grpo
    model_name_or_path: $warm
    market: *buyers-seat
    scale_rewards: none
    learning_rate: 2.0e-5
    max_steps: 40
    eval_episodes: 0
train:
  config: outcomes
  column: [split=paper]
  counterpart: hf:$buyer
  keep_layers: 2
  max_minutes: null
  max_steps: 120
  eval_steps: 24
  eval_episodes: 32
methods:
  list: {market: bands}
  richest:
    market: {name: bands, denominator: richest, budgets: {bands: [[0.40, 0.55], [0.65, 0.80], [1.00, 1.15]]}}
baselines: [probe]
eval:
  counterpart: hf:$buyer
  episodes: 64
  suite:
    rows:
      - {axis: products, name: in distribution}
      - {axis: budgets, name: uniform, market: {budgets: {uniform: [0.40, 1.15]}}}
      - {axis: strategies, name: bluffer, market: {counterpart: bluffer}}
