# The first stage of `make demo-solver`, for train/sft.py: its default recipe, held to a time limit.
output_dir: runs/demo/warm-start
max_minutes: 11
eval_steps: 400
eval_episodes: 64
