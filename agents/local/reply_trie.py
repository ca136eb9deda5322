"""A dialect's grammar as a trie of token ids, for sampling and scoring only well-formed replies."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.solver.beliefs import Floats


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
        self.shares = np.array(
            [len(child.replies) / len(endings) for child in self.children.values()]
        )  # of the replies

    def option_regrets(self, reply_regrets: Floats) -> Floats:
        """What each next token gives up: the regret of the best reply through it, less that of the best from here."""
        regrets = np.array([reply_regrets[child.replies].min() for child in self.children.values()])
        return np.asarray(regrets - regrets.min())


@lru_cache(maxsize=32)
def reply_trie(grammar: tuple[str, ...], chat: ChatTokens) -> ReplyTrie:
    return ReplyTrie({index: chat.reply(reply) for index, reply in enumerate(grammar)})
