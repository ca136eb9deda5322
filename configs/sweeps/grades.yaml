# An ablation for one core: what the solver's grades add to outcomes, in the paper's three budget bands.
seeds: [0, 1, 2]
train:
  config: critic
  critic: solver
  market: bands
  column: [split=paper]
  warm_start_share: 0
  num_generations: 4
  games_per_product: 8
  generation_batch_size: 32
  keep_layers: 2
  lora_r: 16
  lora_alpha: 320
  optimizer: null
  max_minutes: null
  max_steps: 80
  eval_steps: 16
  eval_episodes: 24
  cpu_threads: 1
methods:
  with grades: {}
  outcomes alone: {grade_weight: 0, imitation_weight: 0}
baselines: [probe, best-fixed]
eval: {episodes: 128}
