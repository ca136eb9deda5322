"""A reward of your own, beside the game's: python examples/own_reward.py [MODEL]

From the command line: --config grpo --reward_funcs examples/own_reward.py:closes_a_deal per_message
--reward_weights 0.1 0.01
"""

import sys

from haggler import api


def closes_a_deal(outcomes, **_):
    """A number for each game. `records`, `completions` and TRL's other keywords are there too."""
    return [float(outcome.deals > 0) for outcome in outcomes]


if __name__ == "__main__":
    run = api.train(
        "grpo",
        config="grpo",  # on outcomes, since a critic grades the game's own reward alone
        model_name_or_path=sys.argv[1] if len(sys.argv) > 1 else "HuggingFaceTB/SmolLM2-135M-Instruct",
        output_dir="runs/own-reward",
        reward_funcs=[closes_a_deal, "per_message"],
        reward_weights=[0.1, 0.01],
        max_steps=4,
        eval_episodes=0,
    )
    logged = next(entry for entry in run.metrics if "reward" in entry)
    for part in ("surplus", "closes_a_deal", "per_message"):
        print(f"{part}: {logged[f'rewards/{part}/mean']:.3f}")
