"""Greedy play on products that are neither trained on nor held out."""

from pathlib import Path
from typing import Any

from accelerate.utils import gather_object

from haggler.agents.local.player import LocalModel
from haggler.agents.manifest import Stage, checkpoint_folder, whole_checkpoints
from haggler.agents.roster import Entrant
from haggler.envs.catalog.products import products_in
from haggler.eval.play.batches import draw_games, play_games
from haggler.eval.stats.tally import scores
from haggler.train.prepare.run import Run


def validate(run: Run[Any]) -> dict[str, float | None]:
    """The same games every time, and in every run, so that scores can be compared."""
    products, args = products_in(run.catalog, "validation"), run.args
    if run.vllm:
        run.vllm.generation.sync_weights()  # TRL syncs before rollouts only
    run.model.eval()
    with run.sampler(temperature=0.0) as sampler:
        restrict = run.recipe.restrict_moves
        model = LocalModel(None, run.tokens, run.market.dialect, restrict=restrict, make_sampler=lambda *_: sampler)
        games = draw_games(run.market, products, "validation", run.recipe.eval_episodes, seed=0)
        episodes = list(
            play_games("validation", Entrant(model), games[args.process_index :: args.world_size], run.buyers)
        )
    run.model.train()
    episodes = gather_object(episodes)
    return {name: estimate.value for name, estimate in scores(episodes).items()}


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
