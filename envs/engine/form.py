"""The form of a reply, for replies that cannot be listed. A local model is held to it while it samples."""

import re
from collections.abc import Iterable

Form = tuple[str, ...]  # regular expressions, of which a well-formed reply matches one
FREE_TEXT = "[^<]*"  # the sampler finds these, and limits their tokens so that the reply can be finished
AMOUNT = r"\$(0|[1-9][0-9]{0,8}|[1-9][0-9]{0,2}(,[0-9]{3}){1,3})(\.[0-9]{2})?"


def in_tags(**contents: str) -> str:
    """A pattern for these tags in order, a line each, from a pattern for what each holds."""
    return "\n".join(f"<{tag}>{content}</{tag}>" for tag, content in contents.items())


def either(*patterns: str) -> str:
    return f"({'|'.join(patterns)})"


def one_of(texts: Iterable[str]) -> str:
    return either(*map(re.escape, texts))
