"""Guided decoding: the tokens that keep a reply within its form, from llguidance."""

import sys
from functools import lru_cache
from typing import Any

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.envs.engine.form import FREE_TEXT, Form

Mask = bytes  # a bit for each token id, the lowest first


class Guide:
    """Follows one reply as it is written."""

    def __init__(self, form: Form, chat: ChatTokens, max_reply_tokens: int) -> None:
        from llguidance import LLMatcher

        self.grammar, self._closing = _lark(form, chat, max_reply_tokens), chat.reply("")
        self._matcher = LLMatcher(_vocabulary(chat), self.grammar, log_level=0)
        if self._matcher.is_error():
            raise ValueError(f"llguidance cannot follow a dialect's form: {self._matcher.get_error()}")
        self.mask = _shared(self._matcher.compute_bitmask())  # of the next token

    def advance(self, token: int) -> list[int]:
        """Takes a chosen token, and returns those that it forces. After the last come the ids that end a turn."""
        forced: list[int] = []
        while self._matcher.consume_token(token) and not self._matcher.is_stopped():
            self.mask = _shared(self._matcher.compute_bitmask())
            if (bits := int.from_bytes(self.mask, "little")) & (bits - 1):
                return forced
            token = bits.bit_length() - 1
            forced.append(token)
        return forced + self._closing


def can_guide(chat: ChatTokens) -> bool:
    return _vocabulary(chat) is not None


@lru_cache(maxsize=8)
def _vocabulary(chat: ChatTokens) -> Any:
    from llguidance.hf import from_tokenizer

    try:
        return from_tokenizer(chat.tokenizer, eos_token=chat.end_of_turn)
    except ValueError as error:
        name = chat.tokenizer.name_or_path
        print(f"warning: {name}: its replies are not guided, as llguidance cannot read its tokenizer: {error}", file=sys.stderr)
        return None


@lru_cache(maxsize=1024)
def _shared(mask: Mask) -> Mask:
    """Training keeps a mask for every token, and nearly all are one of a few."""
    return mask


@lru_cache(maxsize=256)
def _lark(form: Form, chat: ChatTokens, max_reply_tokens: int) -> str:
    """The form in llguidance's notation. Its header makes vLLM choose llguidance too, and so the same masks."""
    alternatives = [pattern.split(FREE_TEXT) for pattern in form]
    # A pattern is longer than what it matches, so its own tokens are room enough for the tags and the action.
    reserved = max(len(chat.reply("".join(parts))) for parts in alternatives)
    texts = max(1, *(len(parts) - 1 for parts in alternatives))
    each = max(1, max(max_reply_tokens - reserved, max_reply_tokens // 4) // texts)
    start = " | ".join(" text ".join(map(_terminal, parts)) for parts in alternatives)
    return f"%llguidance {{}}\nstart: {start}\ntext[max_tokens={each}]: /{FREE_TEXT}/\n"


def _terminal(pattern: str) -> str:
    return "/{}/".format(pattern.replace("/", r"\/").replace("\\\n", "\n").replace("\n", r"\n"))
