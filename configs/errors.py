"""The error that users are meant to see."""

import difflib
import errno
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pydantic import ValidationError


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
    """Wraps a command, so that bad input and Ctrl-C end it with one line and no traceback."""
    try:
        yield
    except InputError as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        raise SystemExit(2) from None
    except OSError as error:
        if error.filename is None and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        print(printable(f"error: {error.filename or 'cannot write'}: {error.strerror}"), file=sys.stderr)
        raise SystemExit(2) from None
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        raise SystemExit(130) from None
