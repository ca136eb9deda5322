"""Samples replies for many games at once, keeping the key-value cache from turn to turn."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor
from transformers import DynamicCache

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.forward import bare, entropy_of, hidden_states, next_token_logprobs
from haggler.agents.local.frozen_layers import frozen_layers, recording
from haggler.agents.local.path_attention import Paths, attending_by_paths, gains_by_paths
from haggler.agents.local.reply_trie import ReplyTrie
from haggler.agents.local.token_tree import TokenPath, TokenTree

PREFILL_TOKENS = 512  # per forward pass, which bounds the attention mask


class Request(NamedTuple):
    context: list[int]
    trie: ReplyTrie | None  # None lets the model write freely
    rng: random.Random  # the game's own, so that its draws do not depend on which games share its batch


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
    frozen_states: Tensor | None = None  # the frozen layers' output, for each token before the last choice


class ReplyWriter(Protocol):
    """The sampler below, or vLLM's."""

    chat: ChatTokens
    temperature: float

    def write(self, requests: Sequence[Request]) -> list[Reply | None]: ...


SamplerMaker = Callable[[ChatTokens, float, int], ReplyWriter]  # from a chat, a temperature and a cap on tokens


def context_limit(model: Any) -> int:
    return context_of(model.config)


def context_of(config: Any) -> int:
    """The most tokens that a model can be given.

    A token tree's mask has no sliding window, so such a model is exact only within its window.
    """
    config = config.get_text_config()
    slides = "sliding_attention" in (getattr(config, "layer_types", None) or ["sliding_attention"])
    limits = [getattr(config, "max_position_embeddings", None), slides and getattr(config, "sliding_window", None)]
    return min((limit for limit in limits if limit), default=2**20)


class Sampler:
    """Holds a cache, so it is good only while the model's weights stay the same. Temperature 0 is greedy."""

    def __init__(self, model: Any, chat: ChatTokens, temperature: float, max_reply_tokens: int) -> None:
        self.model, self.chat, self.temperature, self.max_reply_tokens = model, chat, temperature, max_reply_tokens
        self._limit = context_limit(model)
        self._tree, self._cache = TokenTree(), DynamicCache()
        self._states: Tensor = torch.zeros(0)  # one for each node computed so far
        self._frozen_layers, self._frozen_states = frozen_layers(model), torch.zeros(0)

    @torch.no_grad()
    def write(self, requests: Sequence[Request]) -> list[Reply | None]:
        """A reply for each request; None where the context has no room for one."""
        fits = [len(request.context) + self.max_reply_tokens <= self._limit for request in requests]
        replies = iter(self._write([request for request, fit in zip(requests, fits, strict=True) if fit]))
        return [next(replies) if fit else None for fit in fits]

    def _write(self, requests: Sequence[Request]) -> list[Reply]:
        paths = self._replant([request.context for request in requests])
        replies = [Reply() for _ in requests]
        tries = [request.trie for request in requests]
        writing = list(range(len(requests)))
        while writing:
            for index in writing:
                written = len(paths[index]) - len(requests[index].context)
                self._tree.extend(paths[index], replies[index].ids[written:])
            self._compute(paths)
            for free in (True, False):
                if batch := [index for index in writing if (tries[index] is None) == free]:
                    states = self._states[[paths[index][-1] for index in batch]]
                    drawn = self._draw(states, [tries[index] for index in batch], [requests[i].rng for i in batch])
                    for index, state, (token, logprob, entropy) in zip(batch, states, drawn, strict=True):
                        reply = replies[index]
                        reply.state = reply.state if reply.ids else state
                        reply.choices.append(Choice(len(reply.ids), tries[index], logprob, entropy))
                        tries[index] = append_token(reply, token, tries[index])
            writing = [index for index in writing if not self._finished(replies[index], tries[index])]
        for reply, request, path in zip(replies, requests, paths, strict=True):
            if request.trie and len(self._frozen_states):  # free text is too long to keep them for
                reply.frozen_states = self._frozen_states[path]
        return replies

    def _finished(self, reply: Reply, trie: ReplyTrie | None) -> bool:
        if trie:
            return not trie.options
        return reply.ids[-1] in self.chat.stop_ids or len(reply.ids) >= self.max_reply_tokens

    def _draw(
        self, states: Tensor, tries: Sequence[ReplyTrie | None], rngs: Sequence[random.Random]
    ) -> list[tuple[int, float, float]]:
        options = [trie.options for trie in tries if trie] or None
        logprobs = next_token_logprobs(self.model, states, options, self.temperature or 1.0)
        if self.temperature:
            cumulative = logprobs.exp().cumsum(-1)
            # Drawn from (0, 1], so the first column to reach the draw is never one with no probability.
            draws = cumulative.new_tensor([[1 - rng.random()] for rng in rngs]) * cumulative[:, -1:]
            columns = torch.searchsorted(cumulative, draws)
        else:
            columns = logprobs.argmax(-1, keepdim=True)
        tokens = columns[:, 0].tolist()
        if options:
            tokens = [row[column] for row, column in zip(options, tokens, strict=True)]
        return list(zip(tokens, logprobs.gather(1, columns)[:, 0].tolist(), entropy_of(logprobs).tolist(), strict=True))

    def _replant(self, contexts: Sequence[list[int]]) -> list[TokenPath]:
        """Adds the contexts to the tree, and drops what none of them needs: the games that have finished."""
        computed = len(self._tree)
        paths = [self._tree.extend([], context) for context in contexts]
        needed = sorted({node for path in paths for node in path})
        if len(needed) == len(self._tree):
            return paths
        renumbered = self._tree.keep(needed)
        cached = [node for node in needed if node < computed]
        self._states = self._states[cached]
        self._frozen_states = self._frozen_states[cached] if len(self._frozen_states) else self._frozen_states
        for layer in self._cache.layers:
            layer.keys, layer.values = layer.keys[:, :, cached], layer.values[:, :, cached]
        if not cached:
            self._cache = DynamicCache()
        return [[renumbered[node] for node in path] for path in paths]

    def _compute(self, paths: Sequence[TokenPath]) -> None:
        tree = self._tree
        for start in range(len(self._states), len(tree), PREFILL_TOKENS):
            end = min(start + PREFILL_TOKENS, len(tree))
            visible = tree.visibility(paths, start, end)[None]
            inputs = self.model, [tree.tokens[start:end]], [tree.depths[start:end]], visible, self._cache
            with recording(self._frozen_layers) as below:
                if gains_by_paths(bare(self.model), end):
                    with attending_by_paths(bare(self.model)):
                        states = hidden_states(*inputs, paths=Paths.of(paths, tree.depths, start, end))
                else:
                    states = hidden_states(*inputs)
            self._states = torch.cat([self._states, states[0]]) if start else states[0]
            if below:
                self._frozen_states = torch.cat([self._frozen_states, below[0][0]]) if start else below[0][0]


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
