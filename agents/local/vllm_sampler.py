"""Samples replies through vLLM, from the same distribution as agents/local/sampler.py and into the same form."""

import random
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from haggler.agents.local.chat_tokens import ChatTokens
from haggler.agents.local.forward import Options
from haggler.agents.local.guide import allowed_ids, free_part
from haggler.agents.local.sampler import Choice, Reply, Request, append_token
from haggler.configs.errors import InputError

FREE: Options = ()
Wanted = Options | str  # of a call: one token among these, a free reply, or text in this grammar


class Call(NamedTuple):
    """What one call asks of vLLM. TRL's interface gives a whole call the same settings."""

    contexts: list[list[int]]
    rngs: list[random.Random]
    settings: dict[str, object]  # of vLLM's SamplingParams


Generate = Callable[[Call], list[tuple[list[int], list[float]]]]  # the ids for each context, with log-probabilities


class VllmSampler:
    """Samples replies through vLLM.

    Under a grammar it asks for one token at a time, naming those allowed; vLLM's prefix cache makes that cheap.

    Under a form, vLLM's own llguidance writes the free texts. The rest differs from game to game, and so goes a token
    at a time too.
    """

    games_at_once = 256  # in an evaluation

    def __init__(
        self,
        generate: Generate,
        limit: int,
        chat: ChatTokens,
        temperature: float,
        max_reply_tokens: int,
        agree: Callable[[Collection[Wanted]], Collection[Wanted]] = set,
    ) -> None:
        """Where processes must call vLLM together, `agree` gives the union of what each of them wants to ask."""
        self.generate, self.limit, self.agree = generate, limit, agree
        self.chat, self.temperature, self.max_reply_tokens = chat, temperature, max_reply_tokens

    def write(self, requests: Sequence[Request]) -> list[Reply | None]:
        """A reply for each request; None where the context has no room for one."""
        replies = {
            i: Reply() for i, ask in enumerate(requests) if len(ask.context) + self.max_reply_tokens <= self.limit
        }
        drafts = [_Draft(requests[index], reply, self.chat, self.max_reply_tokens) for index, reply in replies.items()]
        while drafts := [draft for draft in drafts if not draft.finished]:
            waiting: dict[Wanted, list[_Draft]] = defaultdict(list)
            for draft in drafts:
                waiting[draft.wanted].append(draft)
            for wanted in sorted(self.agree(waiting.keys()), key=repr):
                batch = waiting.get(wanted, [])
                contexts = [draft.request.context + draft.reply.ids for draft in batch]
                written = self.generate(Call(contexts, [draft.request.rng for draft in batch], self._settings(wanted)))
                for draft, (ids, logprobs) in zip(batch, written, strict=True):
                    draft.take(ids, logprobs)
        return [replies.get(index) for index in range(len(requests))]

    def wait_for_others(self) -> None:
        """A process whose games have ended joins the others' calls, with nothing to ask, until theirs have too."""
        while theirs := self.agree(()):
            for wanted in sorted(theirs, key=repr):
                self.generate(Call([], [], self._settings(wanted)))

    def _settings(self, wanted: Wanted) -> dict[str, object]:
        if wanted and isinstance(wanted, tuple):
            return {"temperature": self.temperature, "max_tokens": 1, "allowed_token_ids": list(wanted)}
        until = (
            {"structured_outputs": {"grammar": wanted}} if wanted else {"stop_token_ids": sorted(self.chat.stop_ids)}
        )
        return {"temperature": self.temperature, "max_tokens": self.max_reply_tokens, **until}


class _Draft:
    """A reply that is being written."""

    def __init__(self, request: Request, reply: Reply, chat: ChatTokens, max_reply_tokens: int) -> None:
        self.request, self.reply, self.chat, self.cap = request, reply, chat, max_reply_tokens
        self.trie, self.guide = request.trie, request.guide(chat, max_reply_tokens)

    @property
    def finished(self) -> bool:
        ids = self.reply.ids
        if self.trie:
            return not self.trie.options
        return bool(ids) and (not self.guide or ids[-1] in self.chat.stop_ids or len(ids) >= self.guide.cap)

    @property
    def wanted(self) -> Wanted:
        if not self.guide:
            return self.trie.options if self.trie else FREE
        return (not self.reply.ids and free_part(self.request.form or (), self.cap)) or allowed_ids(self.guide.mask)

    def take(self, ids: list[int], logprobs: list[float]) -> None:
        reply, start = self.reply, len(self.reply.ids)
        for place, (token, logprob) in enumerate(zip(ids, logprobs, strict=True), start):
            if self.guide and place > start and token in self.chat.stop_ids:
                break  # the end of the free part
            if place < len(reply.ids):
                if token != reply.ids[place]:
                    break  # the whole form forces a longer token than its free part does
                continue
            if self.guide and not self.guide.allows(token):
                if place > start:
                    break
                raise InputError("vLLM left a reply's form; start it with --structured-outputs-config.backend guidance")
            # vLLM gives no entropy, but the surprise of a sample has the entropy as its mean.
            reply.choices.append(Choice(place, self.trie, logprob, -logprob))
            self.trie = append_token(reply, token, self.trie)
            if self.guide:
                reply.follow(self.guide)
