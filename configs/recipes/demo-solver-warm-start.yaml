# The first stage of `make demo-solver`, for train/sft.py.
output_dir: runs/demo-solver/warm-start
eval_steps: 400
eval_episodes: 64
for_default_model:
  max_minutes: 11
