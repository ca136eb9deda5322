"""What a run shows its model and what teaches it, for the manifest."""

from collections.abc import Sequence
from typing import Any

from haggler.agents.manifest import FORM, Exposure, Lesson, Teaching
from haggler.agents.qnet.network import read_network_manifest
from haggler.envs.adapters.seat import SELF
from haggler.envs.catalog.products import products_in
from haggler.envs.engine.game import Record
from haggler.train.recipe import SftRecipe
from haggler.train.run import Run


def exposures_of(run: Run[Any], imitated: Sequence[Record]) -> list[Exposure]:
    """All that the run shows the model, so that an evaluation knows what it may call held out."""
    products = list(products_in(run.catalog, "train"))
    against = SELF if run.recipe.self_play else ""
    stock = {} if run.mix.varies else {run.market: products.copy()}
    for record in imitated:
        stock.setdefault(record.market, [] if record.products else products).extend(record.products)
    seen = [Exposure.to(part, products, against) for part in run.mix.parts if run.mix.varies]
    seen += [Exposure.to(market, theirs, against) for market, theirs in stock.items()]
    if run.recipe.critic != "solver" and not imitated:  # what a critic has met, it passes on
        seen += [theirs for theirs in read_network_manifest(run.critic_folder).stage.trained_on if theirs not in seen]
    return seen


def teaching_of(run: Run[Any], keep_layers: int | None) -> Teaching:
    """What teaches the model, as its log, manifest, report and card state it."""
    recipe, args = run.recipe, run.args
    if isinstance(recipe, SftRecipe):
        lessons = [Lesson(source="recorded games" if recipe.imitates_records else _critic_name(run), loss="imitation")]
    else:
        critic = _critic_name(run)
        lessons = [
            Lesson(source="outcomes", loss=f"{recipe.trainer.upper()} with the {args.loss_type} loss"),
            Lesson(source=critic, loss="expected regret", weight=recipe.grade_weight),
            Lesson(source=critic, loss="imitation", weight=recipe.imitation_weight),
            Lesson(source="exploration", loss="a log barrier", weight=recipe.exploration_weight),
        ]
    if recipe.restrict_moves:
        lessons.append(Lesson(source=FORM, loss="over the whole vocabulary", weight=recipe.form_weight))
    return Teaching(
        lessons=[lesson for lesson in lessons if lesson.weight],
        optimizer=recipe.optimizer or args.optim.value,
        learning_rate=args.learning_rate,
        warm_start_share=getattr(recipe, "warm_start_share", 0.0),
        keep_layers=keep_layers,
    )


def _critic_name(run: Run[Any]) -> str:
    if run.recipe.critic == "solver":
        return "the solver" if run.has_solver else f"the script {run.market.sound_script}"
    stage = read_network_manifest(run.critic_folder).stage
    return f"a learned critic that took {stage.steps_run} steps" if stage.cut_short else "a learned critic"
