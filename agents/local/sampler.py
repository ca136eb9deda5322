"""Samples replies for many games at once, in a token tree where that suits the model, and otherwise in rows."""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor

from haggler.agents.local.caches import BATCH_TOKENS, RowCache, TreeCache, suits_tree
from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.forward import entropy_of, next_token_logprobs
from haggler.agents.local.guide import Guide, Mask, ReplyTrie, can_guide
from haggler.envs.engine.dialect import Form


class Request(NamedTuple):
    context: list[int]
    trie: ReplyTrie | None  # None lets the model write freely
    rng: random.Random  # the game's own, so that its draws do not depend on which games share its batch
    form: Form | None = None  # what a reply without a trie is held to

    def guide(self, chat: ChatTokens, max_reply_tokens: int) -> Guide | None:
        return Guide(self.form, chat, max_reply_tokens) if self.form and not self.trie and can_guide(chat) else None


class Choice(NamedTuple):
    """A token that was chosen. Where the grammar leaves one option, the token is no choice and has no record."""

    offset: int  # within the reply
    trie: ReplyTrie | None  # where in the grammar it was chosen
    logprob: float = 0.0
    entropy: float = 0.0


@dataclass
class Reply:
    ids: list[int] = field(default_factory=list)
    choices: list[Choice] = field(default_factory=list)
    state: Tensor | None = None  # the hidden state at the end of the context
    frozen_states: Tensor | None = None  # the frozen layers' output, for each token but the last
    masks: list[Mask] = field(default_factory=list)  # for each choice of a guided reply, the tokens allowed
    cut_short: bool = False  # whether its guide closed a free text before the model did

    def follow(self, guide: Guide) -> None:
        """Shows the guide the token just chosen, and appends those that it forces."""
        self.masks.append(guide.mask)
        if forced := guide.advance(self.ids[-1]):
            self.ids += forced[: guide.cap - len(self.ids)]
            self.cut_short = guide.cut_short


class ReplyWriter(Protocol):
    """The sampler below, or vLLM's."""

    chat: ChatTokens
    temperature: float

    def write(self, requests: Sequence[Request]) -> list[Reply | None]: ...


SamplerMaker = Callable[[ChatTokens, float, int], ReplyWriter]  # from a chat, a temperature and a cap on tokens


def context_of(config: Any) -> int:
    """The most tokens that a model can be given."""
    return getattr(config.get_text_config(), "max_position_embeddings", None) or 2**20


class Sampler:
    """Holds a cache, so it is good only while the model's weights stay the same. Temperature 0 is greedy."""

    def __init__(self, model: Any, chat: ChatTokens, temperature: float, max_reply_tokens: int) -> None:
        self.model, self.chat, self.temperature, self.max_reply_tokens = model, chat, temperature, max_reply_tokens
        self._limit, self._tree = context_of(model.config), TreeCache(model)

    @torch.no_grad()
    def write(self, requests: Sequence[Request]) -> list[Reply | None]:
        """A reply for each request; None where the context has no room for one."""
        fits = [len(request.context) + self.max_reply_tokens <= self._limit for request in requests]
        fitting = [request for request, fit in zip(requests, fits, strict=True) if fit]
        longest = max((len(request.context) for request in fitting), default=0) + self.max_reply_tokens
        if suits_tree(self.model, longest, free=any(request.trie is None for request in fitting)):
            replies = iter(self._write_in_tree(fitting))
        else:
            replies = self._write_in_rows(fitting, max(1, BATCH_TOKENS // longest))
        return [next(replies) if fit else None for fit in fits]

    def _write_in_tree(self, requests: Sequence[Request]) -> list[Reply]:
        self._tree.start([request.context for request in requests])
        replies = self._write(requests, self._tree)
        if self._tree.frozen_layers:  # training also scores the tokens that were forced after the last choice
            self._tree.advance({index: reply.ids[:-1] for index, reply in enumerate(replies)})
            for index, reply in enumerate(replies):
                reply.frozen_states = self._tree.frozen_states(index)
        return replies

    def _write_in_rows(self, requests: Sequence[Request], batch_size: int) -> Iterator[Reply]:
        for start in range(0, len(requests), batch_size):
            batch = requests[start : start + batch_size]
            yield from self._write(batch, RowCache(self.model, [request.context for request in batch]))

    def _write(self, requests: Sequence[Request], cache: TreeCache | RowCache) -> list[Reply]:
        replies = [Reply() for _ in requests]
        tries = [request.trie for request in requests]
        guides = [request.guide(self.chat, self.max_reply_tokens) for request in requests]
        writing = list(range(len(requests)))
        while writing:
            states = cache.advance({index: replies[index].ids for index in writing})
            for free in (True, False):
                if batch := [index for index in states if (tries[index] is None) == free]:
                    stacked = torch.stack([states[index] for index in batch])
                    masks = [guide.mask if (guide := guides[index]) else None for index in batch]
                    drawn = self._draw(stacked, [tries[i] for i in batch], masks, [requests[i].rng for i in batch])
                    for index, (token, logprob, entropy) in zip(batch, drawn, strict=True):
                        reply = replies[index]
                        reply.state = reply.state if reply.ids else states[index]
                        reply.choices.append(Choice(len(reply.ids), tries[index], logprob, entropy))
                        tries[index] = append_token(reply, token, tries[index])
                        if guide := guides[index]:
                            reply.follow(guide)
            writing = [index for index in writing if not self._finished(replies[index], tries[index], guides[index])]
        return replies

    def _finished(self, reply: Reply, trie: ReplyTrie | None, guide: Guide | None) -> bool:
        if trie:
            return not trie.options
        return reply.ids[-1] in self.chat.stop_ids or len(reply.ids) >= (guide.cap if guide else self.max_reply_tokens)

    def _draw(
        self,
        states: Tensor,
        tries: Sequence[ReplyTrie | None],
        masks: Sequence[Mask | None],
        rngs: Sequence[random.Random],
    ) -> list[tuple[int, float, float]]:
        options = [trie.options for trie in tries if trie] or None
        rows = torch.arange(len(states), device=states.device)
        if options is None and not any(masks) and states.device.type == "cpu":
            # A group's replies are mostly alike, and the whole vocabulary is the dearest part of a small model.
            states, rows = states.unique(dim=0, return_inverse=True)
        logprobs = next_token_logprobs(self.model, states, options, self.temperature or 1.0, masks)
        if self.temperature:
            cumulative = logprobs.exp().cumsum(-1)[rows]
            # Drawn from (0, 1], so the first column to reach the draw is never one with no probability.
            draws = cumulative.new_tensor([[1 - rng.random()] for rng in rngs]) * cumulative[:, -1:]
            columns = torch.searchsorted(cumulative, draws)
        else:
            columns = logprobs.argmax(-1, keepdim=True)[rows]
        tokens = columns[:, 0].tolist()
        if options:
            tokens = [row[column] for row, column in zip(options, tokens, strict=True)]
        chosen, entropies = logprobs[rows, columns[:, 0]], entropy_of(logprobs)[rows]
        return list(zip(tokens, chosen.tolist(), entropies.tolist(), strict=True))


def append_token(reply: Reply, token: int, trie: ReplyTrie | None) -> ReplyTrie | None:
    """Appends a chosen token and any that the grammar then forces, and returns the point reached in the grammar."""
    reply.ids.append(token)
    if trie is None:
        return None
    trie = trie.children[token]
    while len(trie.options) == 1:
        reply.ids.append(trie.options[0])
        trie = trie.children[trie.options[0]]
    return trie
