# The first stage of `make demo`, for train/sft.py: its default recipe, held to a time limit.
output_dir: runs/demo/warm-start
max_minutes: 9
eval_steps: 225
eval_episodes: 64
