"""Writing so that nothing is lost: to a full disk, to a crash, or to a second run in the same folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from haggler.configs.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a draft to write, which takes the file's place only once it is whole."""
    if path.exists() and not path.is_file():  # such as /dev/stdout
        yield path
        return
    real = path.resolve()
    draft = real.with_name(f"{real.name}.{os.getpid()}.part")
    try:
        yield draft
        if real.exists():
            shutil.copymode(real, draft)
        draft.replace(real)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def save_text(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")


@contextmanager
def sole_use_of(folder: Path, by: str = "evaluation") -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{folder}: another {by} is running there") from None
    with held:
        yield
