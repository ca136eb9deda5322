"""Greedy play on products that are neither trained on nor held out."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from accelerate.utils import gather_object

from haggler.agents.local.player import LocalModel
from haggler.agents.manifest import Stage, checkpoint_folder, whole_checkpoints
from haggler.agents.roster import Entrant
from haggler.envs.catalog.products import Product, products_in
from haggler.envs.engine.core import Scenario
from haggler.envs.engine.mix import Mix
from haggler.envs.engine.seeds import derive_seed
from haggler.eval.playing import draw_games, play_games
from haggler.eval.stats.tally import scores
from haggler.train.prepare.run import Run

BY_PART = ("reward", "deal_rate", "violation_rate")


def validate(run: Run[Any]) -> dict[str, float | None]:
    """The same games every time, and in every run, so that scores can be compared."""
    products, args = products_in(run.catalog, "validation"), run.args
    if run.vllm:
        run.vllm.generation.sync_weights()  # TRL syncs before rollouts only
    run.model.eval()
    with run.sampler(temperature=0.0) as sampler:
        decoding: dict[str, Any] = {"restrict": run.recipe.restrict_moves, "guided": run.recipe.guides}
        model = LocalModel(None, run.tokens, run.market.dialect, make_sampler=lambda *_: sampler, **decoding)
        games = _games(run.mix, products, run.recipe.eval_episodes)[args.process_index :: args.world_size]
        # A solve for each drawn market would take longer than the games.
        episodes = list(play_games("validation", Entrant(model), games, run.buyers, grade=not run.mix.varies))
    run.model.train()
    episodes = gather_object(episodes)
    found = {name: estimate.value for name, estimate in scores(episodes).items()}
    for market in run.mix.markets if len(run.mix.parts) > 1 else ():
        theirs = scores(episode for episode in episodes if episode.market.name == market.name)
        found |= {f"{market.name}/{name}": theirs[name].value for name in BY_PART if name in theirs}
    return found


def _games(mix: Mix, products: Sequence[Product], count: int) -> Sequence[Scenario]:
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
