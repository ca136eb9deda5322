"""Well-formed replies: a trie of token ids where they can be listed, and llguidance's masks for free text."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.solver.beliefs import Floats
from haggler.envs.engine.dialect import FREE_TEXT, Form


class ReplyTrie:
    """A point partway through a reply. A finished reply has no options."""

    def __init__(self, endings: dict[int, Sequence[int]]) -> None:
        """`endings` maps each reply still possible, by its place in the grammar, to the ids that it has left."""
        by_token: dict[int, dict[int, Sequence[int]]] = defaultdict(dict)
        for reply, ids in endings.items():
            if ids:
                by_token[ids[0]][reply] = ids[1:]
        self.replies = np.array(list(endings))
        self.children = {token: ReplyTrie(rest) for token, rest in by_token.items()}
        self.options = tuple(self.children)
        # The share of the replies that goes through each option.
        self.shares = np.array([len(child.replies) / len(endings) for child in self.children.values()])

    def option_regrets(self, reply_regrets: Floats) -> Floats:
        """What each next token gives up: the regret of the best reply through it, less that of the best from here."""
        regrets = np.array([reply_regrets[child.replies].min() for child in self.children.values()])
        return np.asarray(regrets - regrets.min())


@lru_cache(maxsize=32)
def reply_trie(grammar: tuple[str, ...], chat: ChatTokens) -> ReplyTrie:
    return ReplyTrie({index: chat.reply(reply) for index, reply in enumerate(grammar)})


Mask = bytes  # a bit for each token id, the lowest first
FORM_TOKENS = 160  # of a reply's cap, kept for its tags and action. Its free texts share the rest equally


class Guide:
    """Follows one reply as it is written."""

    def __init__(self, form: Form, chat: ChatTokens, max_reply_tokens: int) -> None:
        from llguidance import LLMatcher

        self._closing = chat.reply("")
        # A form with no free text bounds its replies itself, as a grammar does.
        self.cap = max_reply_tokens if FREE_TEXT in form[0] else max(max_reply_tokens, FORM_TOKENS)
        self._matcher = LLMatcher(_vocabulary(chat), _lark(form, max_reply_tokens), log_level=0)
        if self._matcher.is_error():
            raise ValueError(f"llguidance cannot follow a dialect's form: {self._matcher.get_error()}")
        self.mask = _shared(self._matcher.compute_bitmask())  # of the next token

    def allows(self, token: int) -> bool:
        return bool(int.from_bytes(self.mask, "little") >> token & 1)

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


def allowed_ids(mask: Mask) -> tuple[int, ...]:
    return tuple(np.unpackbits(np.frombuffer(mask, np.uint8), bitorder="little").nonzero()[0].tolist())


def can_guide(chat: ChatTokens) -> bool:
    return _vocabulary(chat) is not None


@lru_cache(maxsize=8)
def _vocabulary(chat: ChatTokens) -> Any:
    from llguidance.hf import from_tokenizer

    try:
        return from_tokenizer(chat.tokenizer, eos_token=chat.end_of_turn)
    except ValueError as error:
        name = chat.tokenizer.name_or_path
        print(
            f"warning: {name}: its replies are not guided, as llguidance cannot read its tokenizer: {error}",
            file=sys.stderr,
        )
        return None


@lru_cache(maxsize=1024)
def _shared(mask: Mask) -> Mask:
    """Training keeps a mask for every token, and nearly all are one of a few."""
    return mask


def _lark(form: Form, max_reply_tokens: int) -> str:
    """The form in llguidance's notation. Its header makes vLLM choose llguidance too, and so the same masks."""
    alternatives = [pattern.split(FREE_TEXT) for pattern in form]
    texts = max(1, *(len(parts) - 1 for parts in alternatives))
    each = max(1, max(max_reply_tokens - FORM_TOKENS, max_reply_tokens // 4) // texts)
    start = " | ".join(" text ".join(map(_terminal, parts)) for parts in alternatives)
    return f"%llguidance {{}}\nstart: {start}\ntext[max_tokens={each}]: /{FREE_TEXT}/\n"


def free_part(form: Form, max_reply_tokens: int) -> str:
    """A grammar for a reply as far as its last free text, which games share. Empty if it has none."""
    cut = [pattern.rpartition(FREE_TEXT) for pattern in form]
    if not all(text for _, text, _ in cut):
        return ""
    # The start of the next tag is what ends the text.
    return _lark(tuple(before + text + after.partition(">")[0] for before, text, after in cut), max_reply_tokens)


def _terminal(pattern: str) -> str:
    return "/{}/".format(pattern.replace("/", r"\/").replace("\\\n", "\n").replace("\n", r"\n"))
