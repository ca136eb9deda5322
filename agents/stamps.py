"""Knows a model's folder by its content, so that a copy is the same player and a retrained one is not."""

import hashlib
import json
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from haggler.configs.errors import InputError, describe
from haggler.configs.saving import save_text

STAMPS_NAME = "models.json"
_STAMPS = TypeAdapter(dict[str, int | str])


class ModelStamps:
    """A stamp for each content that an evaluation or audit has met, kept in its folder.

    The first release stamped a model with the time of its last change, and stored plans hold those stamps. So new
    content still takes that time as its stamp, unless other content has.
    """

    def __init__(self, out: Path | None = None) -> None:
        self._path = out and out / STAMPS_NAME
        try:
            self._stamps = _STAMPS.validate_json(self._path.read_bytes()) if self._path and self._path.exists() else {}
        except ValidationError as error:
            raise InputError(f"{self._path}: {describe(error)}") from None

    def of(self, folder: Path) -> int | str:
        files = {file: file.stat() for file in sorted(folder.iterdir()) if file.is_file()}
        parts = [(file.name, _digest(file, status.st_ctime_ns)) for file, status in files.items()]
        if (content := hashlib.sha256(repr(parts).encode()).hexdigest()) not in self._stamps:
            changed = max((status.st_mtime_ns for status in files.values()), default=0)
            self._stamps[content] = content if changed in self._stamps.values() else changed
            if self._path:
                save_text(self._path, json.dumps({"format": 1} | self._stamps, indent=1))
        return self._stamps[content]


@cache
def _digest(file: Path, changed: int) -> str:
    """Weights may be large, so a file is read again only if it has `changed`."""
    with file.open("rb") as data:
        return hashlib.file_digest(data, "sha256").hexdigest()
