"""A local language model in the seller's seat."""

import random
from collections.abc import Sequence
from typing import Any

import torch

from haggler.agents.chat_tokens import ChatTokens
from haggler.agents.manifest import read_manifest
from haggler.agents.model_files import chat_tokens, fast_bfloat16, load_model
from haggler.agents.reply_trie import reply_trie
from haggler.agents.sampler import Reply, Request, Sampler
from haggler.envs.dialects import chat, dialect_in
from haggler.envs.moves import CUT_OFF, Move, SellerView
from haggler.envs.rules import Market
from haggler.envs.scenario import derive_seed

MAX_REPLY_TOKENS = {"compact": 16, "dialogue": 400}


class LocalModel:
    """Holds a key-value cache between calls, so make a new one after the weights change. Temperature 0 is greedy."""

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
    ) -> None:
        self.dialect, self.restrict = dialect, restrict
        self.sampler = Sampler(model, tokens, temperature, max_reply_tokens or MAX_REPLY_TOKENS[dialect])
        self.rng = random.Random(derive_seed("local model", seed))

    @classmethod
    def load(cls, name: str, dialect: str, restrict: bool, temperature: float, seed: int) -> "LocalModel":
        """An adapter speaks the dialect that it was trained in, and any other model speaks `dialect`."""
        manifest = read_manifest(name)
        on_gpu = torch.cuda.is_available()
        model, tokenizer = load_model(name, torch.bfloat16 if fast_bfloat16(on_gpu) else torch.float32, on_gpu)
        return cls(
            model.to("cuda" if on_gpu else "cpu").eval(),
            chat_tokens(model, tokenizer),
            manifest.market.dialect if manifest else dialect,
            restrict=restrict,
            temperature=temperature,
            max_reply_tokens=manifest.max_completion_length if manifest else None,
            seed=seed,
        )

    def setup(self, market: Market) -> str:
        decoding = f"temperature {self.sampler.temperature}" if self.sampler.temperature else "greedy"
        return f"{self.dialect}, {decoding}, {'restricted' if self._grammar(market) else 'unrestricted'}"

    def act(self, views: Sequence[SellerView]) -> list[Move | None]:
        tokens, requests = self.sampler.chat, []
        for view in views:
            grammar = self._grammar(view.market)
            trie = reply_trie(grammar, tokens) if grammar else None
            requests.append(Request(tokens.context(chat(view, dialect_in(view.market, self.dialect))), trie, self.rng))
        replies = self.sampler.write(requests)
        return [self._read(reply, view) if reply else None for reply, view in zip(replies, views, strict=True)]

    def _read(self, reply: Reply, view: SellerView) -> Move:
        tokens = self.sampler.chat
        move = dialect_in(view.market, self.dialect).read(tokens.text_of(reply.ids), view)
        return move._replace(problem=CUT_OFF) if move.problem and reply.ids[-1] not in tokens.stop_ids else move

    def _grammar(self, market: Market) -> tuple[str, ...] | None:
        return dialect_in(market, self.dialect).grammar(market) if self.restrict else None
