"""The error that users are meant to see."""

import difflib
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydantic import ValidationError

# How the system, SQLite and torch say that the disk is full. Only the system's error is an OSError.
_NO_ROOM = re.compile(
    r"No space left|Disk quota exceeded|File too large|disk is full"
    r"|PytorchStreamWriter failed writing|inline_container\.cc.*unexpected pos"
)


class InputError(ValueError):
    """Something a user supplied is wrong. The message names the file, the place and the cause."""


def printable(text: str) -> str:
    """Names come from users, and must not reach a terminal as escape codes."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)


def suggest(word: str, known: Iterable[str]) -> str:
    """A closing hint for a misspelt word, or nothing when no known word is close."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean {close[0]!r}?" if close else ""


def describe(error: ValidationError, known_keys: Iterable[str] = ()) -> str:
    """Pydantic's findings as one line, each led by the key it concerns."""
    findings = []
    for finding in error.errors()[:10]:
        place = ".".join(map(str, finding["loc"]))
        if finding["type"] == "extra_forbidden":
            findings.append(f"unknown key {place!r}{suggest(str(finding['loc'][-1]), known_keys)}")
            continue
        cause = finding["msg"].removeprefix("Value error, ")
        if isinstance(finding["input"], str | int | float) and place:
            cause += f" (got {repr(finding['input'])[:60]})"
        findings.append(f"{place}: {cause}" if place else cause)
    return "; ".join(findings)


@contextmanager
def plain_errors() -> Iterator[None]:
    """Wraps a command, so that bad input, a full disk and Ctrl-C end it with one line and no traceback."""
    try:
        yield
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        raise SystemExit(130) from None
    except Exception as error:
        if not (line := _in_one_line(error)):
            raise
        print(printable(f"error: {line}"), file=sys.stderr)
        raise SystemExit(2) from None


def _in_one_line(error: BaseException) -> str:
    """Empty for a fault of Haggler's own, which deserves its traceback."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return "cannot write: No space left on device" if _NO_ROOM.search(str(error)) else ""
