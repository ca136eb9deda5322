"""Scores during training, and the checkpoint that had the best."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object

from haggler.agents.local.player import LocalModel
from haggler.agents.manifest import Stage, checkpoint_folder, whole_checkpoints
from haggler.agents.roster import Entrant
from haggler.envs.catalog.products import Product, products_in
from haggler.envs.engine.core import Player, Scenario
from haggler.envs.engine.mix import Mix
from haggler.envs.engine.seeds import derive_seed
from haggler.eval.playing import draw_games, play_games
from haggler.eval.stats.tally import scores
from haggler.train.model import Policy
from haggler.train.run import Run

BY_PART = ("reward", "deal_rate", "violation_rate")  # validation gives these for each part of a mix too


def validate(run: Run[Any], policy: Policy, counterpart: Player | None) -> dict[str, float | None]:
    """Greedy play on products that are neither trained on nor held out. Every run meets the same games."""
    products, recipe, args = products_in(run.catalog, "validation"), run.recipe, run.args
    games = _validation_games(run.mix, products, recipe.eval_episodes)[args.process_index :: args.world_size]
    if policy.vllm:
        policy.vllm.sync()  # TRL syncs before rollouts only
    policy.model.eval()
    with policy.sampler(temperature=0.0) as sampler:
        decoding: dict[str, Any] = {
            "restrict": recipe.restrict_moves,
            "guided": recipe.guides,
            "empty_tags": recipe.empty_tags,
        }
        player = LocalModel(None, policy.tokens, run.market.dialect, make_sampler=lambda *_: sampler, **decoding)
        # A solve for each drawn market would take longer than the games.
        records = list(play_games("validation", Entrant(player), games, counterpart, grade=not run.mix.varies))
    policy.model.train()
    records = gather_object(records)
    found = {name: estimate.value for name, estimate in scores(records).items()}
    if len(run.mix.parts) > 1:
        for market in run.mix.markets:
            theirs = scores(record for record in records if record.market.name == market.name)
            found |= {f"{market.name}/{name}": theirs[name].value for name in BY_PART if name in theirs}
    return found


def _validation_games(mix: Mix, products: Sequence[Product], count: int) -> Sequence[Scenario]:
    """Every part of a mix gets an equal number, whatever its weight."""
    if not mix.varies:
        return draw_games(mix.markets[0], products, "validation", count, seed=0)
    seeds = [derive_seed("validation", 0, index) for index in range(math.ceil(count / len(mix.parts)))]
    return [Mix((part,)).draw_scenario(products, seed) for part in mix.parts for seed in seeds]


def best_checkpoint(folder: Path, stage: Stage) -> Path | None:
    """The checkpoint that validated best: by graded share, or by reward where there is no solver."""
    saved = whole_checkpoints(folder)
    scored = {}
    for point in stage.curve:
        checkpoint = checkpoint_folder(folder, int(point["step"] or 0))
        score = point["reward"] if point["graded_share"] is None else point["graded_share"]
        if checkpoint in saved and score is not None:
            scored[checkpoint] = score
    return max(scored, key=scored.__getitem__, default=None)
