"""A run's place in wandb. transformers does the logging, into whichever run is open."""

import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from transformers import TrainerCallback

from haggler.configs.saving import save_text
from haggler.train.run import Run

PROJECT, ID_NAME = "haggler", "wandb-id.txt"


@contextmanager
def wandb_run(run: Run[Any], keys: Mapping[str, Any], trainer: Any) -> Iterator[None]:
    """Opens the folder's own run, if wandb was asked for. One that a program has opened is used, and left open."""
    if "wandb" not in run.args.report_to or run.args.process_index:
        yield
        return
    import wandb

    trainer.add_callback(_RecipeKeys(keys))
    if wandb.run:
        yield
        return
    stored = run.folder / ID_NAME
    if run.resume_from and stored.exists():
        run_id = stored.read_text().strip()
    else:
        run_id = os.environ.get("WANDB_RUN_ID") or secrets.token_hex(6)
        save_text(stored, f"{run_id}\n")
    name = run.args.run_name or os.environ.get("WANDB_NAME") or str(run.folder)
    with wandb.init(project=os.environ.get("WANDB_PROJECT", PROJECT), id=run_id, resume="allow", name=name):
        yield


class _RecipeKeys(TrainerCallback):
    """Comes after transformers' own callback, whose `save_steps` and the like are not the ones in force."""

    def __init__(self, keys: Mapping[str, Any]) -> None:
        self.keys = dict(keys)

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        import wandb

        wandb.config.update(self.keys, allow_val_change=True)  # type: ignore[no-untyped-call]
