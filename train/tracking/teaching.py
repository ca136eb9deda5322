"""What teaches the model in a run, as its manifest, report and model card state it."""

from typing import Any

from haggler.agents.manifest import Lesson, Teaching
from haggler.envs.market.rules import Market
from haggler.train.prepare.recipe import GrpoRecipe, SftRecipe
from haggler.train.prepare.run import Run


def teaching(run: Run[Any]) -> Teaching:
    recipe, args = run.recipe, run.args
    exact = "the solver" if isinstance(run.market, Market) else f"the script {run.market.sound_script}"
    critic = exact if recipe.critic == "solver" else "a learned critic"
    if isinstance(recipe, SftRecipe):
        lessons = [Lesson(source=critic if recipe.teacher == "solver" else "recorded games", loss="imitation")]
    else:
        assert isinstance(recipe, GrpoRecipe)
        lessons = [
            Lesson(source="outcomes", loss=f"{recipe.trainer.upper()}'s clipped loss"),
            Lesson(source=critic, loss="expected regret", weight=recipe.grade_weight),
            Lesson(source=critic, loss="imitation", weight=recipe.imitation_weight),
            Lesson(source="exploration", loss="a log barrier", weight=recipe.exploration_weight),
        ]
    return Teaching(
        lessons=[lesson for lesson in lessons if lesson.weight],
        optimizer=recipe.optimizer or args.optim.value,
        learning_rate=args.learning_rate,
        warm_start_share=getattr(recipe, "warm_start_share", 0.0),
        keep_layers=run.resolved.get("keep_layers"),
    )
