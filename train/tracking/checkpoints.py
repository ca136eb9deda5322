"""Which checkpoint to resume from, and which to keep."""

import shutil
from pathlib import Path

from haggler.agents.manifest import MANIFEST_NAME, whole_checkpoints
from haggler.configs.errors import InputError


def resume_point(run: Path, asked: bool | str | None) -> Path | None:
    """The checkpoint to continue from; None to start afresh. Never lets a run overwrite another's results."""
    saved = whole_checkpoints(run)
    if not asked:
        if saved or (run / "adapter").exists():
            raise InputError(f"{run} already holds a run; add --resume_from_checkpoint, or choose another --output_dir")
        return None
    if asked is True:
        if not saved and (run / "adapter").exists():
            raise InputError(f"{run} holds an adapter but no checkpoint to resume; choose another --output_dir")
        return saved[-1] if saved else None
    checkpoint = Path(asked)
    if not (checkpoint / MANIFEST_NAME).exists() or not (checkpoint / "trainer_state.json").exists():
        raise InputError(f"{asked} is not a whole checkpoint; --resume_from_checkpoint alone finds the latest that is")
    if saved and not saved[-1].samefile(checkpoint):
        raise InputError(
            f"{run} has got as far as {saved[-1].name}; to go on from {asked}, choose another --output_dir"
        )
    return checkpoint


def prune(run: Path, keep_latest: int, best: Path | None) -> None:
    for checkpoint in whole_checkpoints(run)[:-keep_latest]:
        if checkpoint != best:
            (checkpoint / MANIFEST_NAME).unlink()
            shutil.rmtree(checkpoint)
