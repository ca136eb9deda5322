"""Samples replies through vLLM, from the same distribution as agents/local/sampler.py and into the same form."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.forward import Options
from haggler.agents.local.sampler import Choice, Reply, Request, append_token

FREE: Options = ()


class Call(NamedTuple):
    """What one call asks of vLLM. TRL's interface gives a whole call the same settings."""

    contexts: list[list[int]]
    rngs: list[random.Random]
    settings: dict[str, object]  # of vLLM's SamplingParams


Generate = Callable[[Call], list[tuple[list[int], list[float]]]]  # the ids for each context, with log-probabilities


class VllmSampler:
    """Samples replies through vLLM.

    Under a grammar it asks for one token at a time, naming those allowed; vLLM's prefix cache makes that cheap.

    vLLM's own structured output would allow any spelling of a move in tokens, and so sample from a distribution that
    the trainer does not score.
    """

    def __init__(
        self,
        generate: Generate,
        limit: int,
        chat: ChatTokens,
        temperature: float,
        max_reply_tokens: int,
        agree: Callable[[Collection[Options]], Collection[Options]] = set,
    ) -> None:
        """Where processes must call vLLM together, `agree` gives the union of what each of them wants to ask."""
        self.generate, self.limit, self.agree = generate, limit, agree
        self.chat, self.temperature, self.max_reply_tokens = chat, temperature, max_reply_tokens

    def write(self, requests: Sequence[Request]) -> list[Reply | None]:
        """A reply for each request; None where the context has no room for one."""
        replies = {
            i: Reply() for i, ask in enumerate(requests) if len(ask.context) + self.max_reply_tokens <= self.limit
        }
        tries = {index: requests[index].trie for index in replies}
        while tries:
            waiting: dict[Options, list[int]] = defaultdict(list)
            for index, trie in tries.items():
                waiting[trie.options if trie else FREE].append(index)
            for options in sorted(self.agree(waiting.keys())):
                batch = waiting.get(options, [])
                contexts = [requests[index].context + replies[index].ids for index in batch]
                written = self.generate(Call(contexts, [requests[i].rng for i in batch], self._settings(options)))
                for index, (ids, logprobs) in zip(batch, written, strict=True):
                    for token, logprob in zip(ids, logprobs, strict=True):
                        # vLLM gives no entropy, but the surprise of a sample has the entropy as its mean.
                        replies[index].choices.append(Choice(len(replies[index].ids), tries[index], logprob, -logprob))
                        tries[index] = append_token(replies[index], token, tries[index])
            tries = {index: trie for index, trie in tries.items() if trie and trie.options}
        return [replies.get(index) for index in range(len(requests))]

    def wait_for_others(self) -> None:
        """A process whose games have ended joins the others' calls, with nothing to ask, until theirs have too."""
        while wanted := self.agree(()):
            for options in sorted(wanted):
                self.generate(Call([], [], self._settings(options)))

    def _settings(self, options: Options) -> dict[str, object]:
        if options:
            return {"temperature": self.temperature, "max_tokens": 1, "allowed_token_ids": list(options)}
        stops = sorted(self.chat.stop_ids)
        return {"temperature": self.temperature, "max_tokens": self.max_reply_tokens, "stop_token_ids": stops}
