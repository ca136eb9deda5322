"""Training and evaluating from Python: python examples/train_from_python.py [MODEL]

These runs are far too short to make a good seller; `make demo` makes one.
"""

import sys

from haggler import api

model = sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct"
market = {"name": "short", "buyers": 2, "turns": 4}  # a dict serves where a market file does
short = {"max_steps": 4, "eval_episodes": 0}

warm = api.train("sft", config=short, market=market, model_name_or_path=model, output_dir="runs/python/warm")
run = api.train("grpo", config=short, market=market, model_name_or_path=warm.adapter, output_dir="runs/python/grpo")

evaluation = api.evaluate([run.player, "probe"], run.folder / "eval", market=market, episodes=20)
for result in evaluation.results:
    print(f"{result['player']} earns {result['reward']:.3f}")
print(f"The report is {evaluation.folder / 'report.html'}")
