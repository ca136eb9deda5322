"""Cross-validates the whole loop on an offer log: python -m haggler.scripts.bench.replay TRAINER LOG CATALOG FOLDER

For each fold it fits, trains with `qnet` or `grpo` on one core, and replays the held-out buyers: in an evaluation, and
through `haggler serve`, behind a guard with a 5% margin. Running it again resumes.
"""

import sys
from collections import defaultdict
from contextlib import closing
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from haggler.agents.threshold import best_falling
from haggler.envs.catalog.money import decimal, parse_money
from haggler.envs.engine.records import records_of
from haggler.envs.market.record import Episode
from haggler.eval.replay import RULES
from haggler.eval.run import evaluate
from haggler.eval.stats.intervals import ratio
from haggler.scripts.bench.service import Client, server
from haggler.train.fit import fit

NETWORK = {"max_steps": 600, "informed": 0, "games": 96}  # no replayed buyer is informed
FOLDS = {"qnet": 5, "grpo": 2}
KEYS: dict[str, dict[str, Any]] = {
    "qnet": NETWORK,
    "grpo": {
        "config": "critic",
        "critic_config": NETWORK,
        "max_steps": 400,
        "eval_episodes": 0,
        "cpu_threads": 1,
    },
}


def served_reward(client: Client, game: Episode) -> float:
    """The same buyer, over HTTP."""
    product, bids = game.product, game.buyers[0].pace
    (channel,) = client.call("/negotiations", {"sku": product.sku, "item": str(game.seed)})["channels"]
    route, token = f"/channels/{channel['id']}", channel["token"]
    for bid in bids:
        client.call(f"{route}/bids", {"price": decimal(bid)}, token)
        state = client.call(route, token=token)
        if state["offer"] and parse_money(state["offer"]["price"]) <= max(bids):
            state = client.call(f"{route}/acceptance", {"offer": state["offer"]["id"]}, token)
        if state["status"] != "your_turn":
            break
    return (
        (parse_money(state["deal"]["price"]) - product.cost) / (product.list_price - product.cost)
        if state["deal"]
        else 0
    )


def rule_rewards(log: str, catalog: str, folder: Path) -> dict[str, dict[int, float]]:
    """Those of the rules tuned on other buyers, and of the falling threshold that is best on these very buyers."""
    evaluate(list(RULES), folder, catalog=catalog, replay=log)
    scenarios = {game.seed: game.scenario for game in records_of(Episode, folder / "episodes.jsonl")}
    hindsight = "threshold:" + ",".join(map(str, best_falling(list(scenarios.values())).percents))
    evaluate([hindsight], folder, catalog=catalog, replay=log)
    rewards: dict[str, dict[int, float]] = defaultdict(dict)
    for game in records_of(Episode, folder / "episodes.jsonl"):
        rewards[game.player][game.seed] = game.reward or 0
    return rewards


def main(trainer: str, log: str, catalog: str, folder: str) -> None:
    rewards: dict[str, dict[int, float]] = defaultdict(dict)  # by player, and then by the buyer's seed
    for fold in range(FOLDS[trainer]):
        run = Path(folder, f"{trainer}-{fold}")
        market, held_out, _, _ = fit(log, run.with_suffix(".yaml"), folds=FOLDS[trainer], fold=fold, overwrite=True)
        keys = {"market": str(market), "catalog": catalog, "output_dir": str(run), "resume_from_checkpoint": True}
        import_module(f"haggler.train.{trainer}").train(KEYS[trainer] | keys)
        player = f"qnet:{run}" if trainer == "qnet" else f"hf:{run / 'adapter'}"
        evaluate([player], run / "replay", market=market, catalog=catalog, replay=held_out)
        games = [game for game in records_of(Episode, run / "replay/episodes.jsonl") if game.player == player]
        rewards[trainer] |= {game.seed: game.reward or 0 for game in games}
        with server(player, "--catalog", catalog) as port, closing(Client(port)) as client:
            rewards[f"{trainer}, served"] |= {game.seed: served_reward(client, game) for game in games}
    rules = rule_rewards(log, catalog, Path(folder, "rules"))
    for name, theirs in (rewards | rules).items():
        print(f"{name}: {fmean(theirs.values()):.3f} over {len(theirs)} buyers")
        for rule in rules:
            lead = ratio([reward - rules[rule][seed] for seed, reward in theirs.items()], np.ones(len(theirs)))
            ends = " to ".join(f"{end:+.3f}" for end in lead.interval or ())
            print(f"  {lead.value:+.3f} ({ends}) against {rule}")


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 5 and sys.argv[1] in FOLDS else sys.exit(__doc__)
