"""A local model, speaking for buyers."""

import random
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

from haggler.agents.counterparts import Prompt
from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.model_files import check_model, load_tokenizer, stop_ids
from haggler.agents.local.reply_trie import ReplyTrie
from haggler.agents.local.sampler import Request, SamplerMaker
from haggler.envs.engine.core import Failure
from haggler.envs.market.keys import BuyerModel

BATCH_SIZE = 32  # bounds the key-value cache


class LocalBackend:
    failure = Failure.OVERFLOW  # the only reason for which it answers None

    def __init__(
        self, name: str, make_sampler: SamplerMaker, frozen: Callable[[], AbstractContextManager[Any]] = nullcontext
    ) -> None:
        """`frozen` switches off the adapter of a model that is being trained."""
        self.make_sampler, self.frozen = make_sampler, frozen
        # Always the base model's chat template: an adapter's may leave out the instructions, as `terse` does.
        base = check_model(name) or name
        self.tokens = ChatTokens(load_tokenizer(base, None), stop_ids(base))
        self._lock = threading.Lock()  # an API seller plays each game in a thread

    def __call__(self, prompts: Sequence[Prompt], member: BuyerModel) -> list[str | None]:
        tokens, texts = self.tokens, []
        with self._lock, self.frozen():
            for start in range(0, len(prompts), BATCH_SIZE):
                requests = [self._request(prompt) for prompt in prompts[start : start + BATCH_SIZE]]
                replies = self.make_sampler(tokens, member.temperature, member.max_tokens).write(requests)
                texts += [tokens.text_of(reply.ids) if reply else None for reply in replies]
        return texts

    def _request(self, prompt: Prompt) -> Request:
        trie = ReplyTrie(dict(enumerate(map(self.tokens.reply, prompt.choices)))) if prompt.choices else None
        return Request(self.tokens.context(prompt.messages), trie, random.Random(prompt.seed), prompt.form)
