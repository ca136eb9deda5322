"""Greedy play on products that are neither trained on nor held out."""

from pathlib import Path
from typing import Any

from haggler.agents.local_model import LocalModel
from haggler.agents.manifest import Stage, checkpoint_folder, whole_checkpoints
from haggler.agents.players import Seller
from haggler.envs.products import products_in
from haggler.eval.games import draw_games, play_games
from haggler.eval.tally import measure
from haggler.train.run import Run


def validate(run: Run[Any]) -> dict[str, float | None]:
    """The same games every time, and in every run, so that scores can be compared."""
    model = LocalModel(
        run.model.eval(),
        run.tokens,
        run.market.dialect,
        restrict=run.recipe.restrict_moves,
        max_reply_tokens=run.max_reply_tokens,
    )
    products = products_in(run.catalog, "validation")
    scenarios = draw_games(run.market, products, "validation", run.recipe.eval_episodes, seed=0)
    episodes = list(play_games("validation", Seller(model), scenarios))
    run.model.train()
    return {name: estimate.value for name, estimate in measure(episodes).items()}


def best_checkpoint(folder: Path, stage: Stage) -> Path | None:
    """By graded share, or by reward where there is no solver."""
    saved = whole_checkpoints(folder)
    scores = {}
    for point in stage.curve:
        checkpoint = checkpoint_folder(folder, int(point["step"] or 0))
        score = point["reward"] if point["graded_share"] is None else point["graded_share"]
        if checkpoint in saved and score is not None:
            scores[checkpoint] = score
    return max(scores, key=scores.__getitem__, default=None)
