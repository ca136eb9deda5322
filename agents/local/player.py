"""A local language model as a player in any seat, or as the voice of a market's buyers."""

import random
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from haggler.agents.counterparts import Prompt
from haggler.agents.local.chat_tokens import ChatTokens, Sampled
from haggler.agents.local.guide import ReplyTrie, can_guide, reply_trie
from haggler.agents.local.model_files import check_model, load_for_play, load_tokenizer, stop_ids
from haggler.agents.local.sampler import Reply, Request, Sampler, SamplerMaker
from haggler.agents.manifest import SPEAKER_MARK, manifest_of
from haggler.agents.scaffold import NOTE_TOKENS, Messages, Scaffold
from haggler.envs.catalog.demo import demo_catalog
from haggler.envs.engine.core import AnyView, Failure, Rules, chat_of, dialect_of
from haggler.envs.engine.dialect import FREE_TEXT, Form, emptied
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.keys import BuyerModel

MAX_REPLY_TOKENS = {"compact": 16, "dialogue": 400}
REMEMBERED_REPLIES = 20_000
BATCH_SIZE = 32  # of buyers' replies, which bounds the key-value cache; vLLM bounds its own
Loader = Callable[[str], tuple[SamplerMaker, ChatTokens]]


class LocalModel:
    """A local model as a player. It keeps a key-value cache, so make a new one after the weights change."""

    failure = Failure.OVERFLOW  # the only reason for which it answers None

    def __init__(
        self,
        model: Any,
        tokens: ChatTokens,
        dialect: str,
        *,
        restrict: bool = True,
        temperature: float = 0.0,
        max_reply_tokens: int | None = None,
        seed: int = 0,
        make_sampler: SamplerMaker | None = None,
        guided: bool = False,
        empty_tags: Sequence[str] = (),
    ) -> None:
        """Temperature 0 is greedy. With `make_sampler`, such as vLLM's, `model` is not used.

        `restrict` keeps replies to the dialect's grammar, or where it has none and `guided` is on, to its form.
        That form leaves nothing in the `empty_tags`.
        """
        self.dialect, self.restrict, self.guided = dialect, restrict, restrict and guided
        self.empty_tags = empty_tags
        self._make_sampler = make_sampler = make_sampler or partial(Sampler, model)
        self.scaffold: Scaffold | None = None
        self.sampler = make_sampler(tokens, temperature, max_reply_tokens or MAX_REPLY_TOKENS[dialect])
        self.rng = random.Random(derive_seed("local model", seed))
        self._sampled: Sampled = {}

    @classmethod
    def load(
        cls, name: str, dialect: str, restrict: bool, temperature: float, seed: int, loader: Loader = load_for_play
    ) -> "LocalModel":
        """An adapter speaks the dialect that it was trained in, guided only if it was then. Others speak `dialect`."""
        make_sampler, tokens = loader(name)
        manifest = manifest_of(name)
        return cls(
            None,
            tokens,
            manifest.market.dialect if manifest else dialect,
            restrict=restrict,
            temperature=temperature,
            max_reply_tokens=manifest.max_completion_length if manifest else None,
            seed=seed,
            make_sampler=make_sampler,
            guided=manifest.guided if manifest else True,
            empty_tags=manifest.empty_tags if manifest else (),
        )

    def setup(self, market: Rules) -> str:
        decoding = f"temperature {self.sampler.temperature}" if self.sampler.temperature else "greedy"
        if self._grammar(market):
            return f"{self.dialect}, {decoding}, restricted"
        guided = self._form(market.longest_game(demo_catalog()[0])[0]) and can_guide(self.sampler.chat)
        return f"{self.dialect}, {decoding}, {'guided' if guided else 'unrestricted'}"

    def act(self, views: Sequence[AnyView]) -> list[Any]:
        chats = [chat_of(view, self.dialect) for view in views]
        prefaced = self.scaffold.prefaced(chats, self._write_notes) if self.scaffold else chats
        fitting = {place: chat for place, chat in enumerate(prefaced) if not isinstance(chat, Failure)}
        moves = iter(self._moves([views[place] for place in fitting], list(fitting.values())))
        return [next(moves) if place in fitting else None for place in range(len(views))]

    def _write_notes(self, chats: Sequence[Messages]) -> list[str | Failure]:
        tokens = self.sampler.chat
        sampler = self._make_sampler(tokens, self.sampler.temperature, NOTE_TOKENS)
        replies = sampler.write([Request(tokens.context(chat), None, self.rng) for chat in chats])
        return [tokens.text_of(reply.ids) if reply else self.failure for reply in replies]

    def _moves(self, views: Sequence[AnyView], chats: Sequence[Messages]) -> list[Any]:
        tokens, requests = self.sampler.chat, []
        for view, chat in zip(views, chats, strict=True):
            grammar = self._grammar(view.market, view.seat)
            trie = reply_trie(grammar, tokens) if grammar else None
            context = tokens.context(chat, self._sampled)
            requests.append(Request(context, trie, self.rng, None if trie else self._form(view)))
        sampler = self.sampler
        if self.dialect == "compact" and any(request.form and FREE_TEXT in request.form[0] for request in requests):
            # This seat has no compact dialect, and a compact reply's cap would cut off all that it says.
            sampler = self._make_sampler(tokens, sampler.temperature, MAX_REPLY_TOKENS["dialogue"])
        replies = sampler.write(requests)
        for request, reply in zip(requests, replies, strict=True):
            if reply and not request.trie:
                self._remember(request.context, reply)
        return [self._read(reply, view) if reply else None for reply, view in zip(replies, views, strict=True)]

    def _remember(self, context: list[int], reply: Reply) -> None:
        """In training a model reads back the very ids that it sampled, so it must here too. A view has only text."""
        tokens = self.sampler.chat
        text, ids = tokens.text_of(reply.ids), tokens.closed(reply.ids)
        if ids != tokens.reply(text):
            self._sampled[hash(tuple(context)), text] = ids
            if len(self._sampled) > REMEMBERED_REPLIES:
                del self._sampled[next(iter(self._sampled))]

    def _read(self, reply: Reply, view: AnyView) -> Any:
        tokens = self.sampler.chat
        dialect = dialect_of(view, self.dialect)
        read = dialect.read if reply.ids[-1] in tokens.stop_ids else dialect.read_cut_off
        return read(tokens.text_of(reply.ids), view)

    def _grammar(self, market: Rules, seat: int | None = None) -> tuple[str, ...] | None:
        dialect = market.dialect_for(self.dialect) if seat is None else market.dialect_in(seat, self.dialect)
        return dialect.grammar(market) if self.restrict else None

    def _form(self, view: AnyView) -> Form | None:
        form = dialect_of(view, self.dialect).form(view) if self.guided else None
        return tuple(emptied(pattern, self.empty_tags) for pattern in form) if form else None


class LocalBackend:
    failure = Failure.OVERFLOW  # the only reason for which it answers None

    def __init__(
        self, name: str, make_sampler: SamplerMaker, frozen: Callable[[], AbstractContextManager[Any]] = nullcontext
    ) -> None:
        """`frozen` switches off the adapter of a model that is being trained."""
        self.make_sampler, self.frozen = make_sampler, frozen
        # A player's adapter may have a chat template that leaves out the instructions, as `terse` does.
        base = check_model(name) or name
        is_speaker = (Path(name) / SPEAKER_MARK).is_file()
        self.tokens = ChatTokens(
            load_tokenizer(name, base) if is_speaker else load_tokenizer(base, None), stop_ids(base)
        )
        self._lock = threading.Lock()  # an API seller plays each game in a thread

    def __call__(self, prompts: Sequence[Prompt], member: BuyerModel) -> list[str | None]:
        # The games of a group have the same buyers with the same luck, so most of their opening prompts are equal.
        distinct = {repr(prompt): prompt for prompt in prompts}
        tokens, waiting, texts = self.tokens, list(distinct.values()), []
        with self._lock, self.frozen():
            while waiting:
                sampler = self.make_sampler(tokens, member.temperature, member.max_tokens)
                size = BATCH_SIZE if isinstance(sampler, Sampler) else len(waiting)
                replies, waiting = sampler.write([self._request(prompt) for prompt in waiting[:size]]), waiting[size:]
                texts += [tokens.text_of(reply.ids) if reply else None for reply in replies]
        answers = dict(zip(distinct, texts, strict=True))
        return [answers[repr(prompt)] for prompt in prompts]

    def _request(self, prompt: Prompt) -> Request:
        trie = ReplyTrie(dict(enumerate(map(self.tokens.reply, prompt.choices)))) if prompt.choices else None
        return Request(self.tokens.context(prompt.messages), trie, random.Random(prompt.seed), prompt.form)
