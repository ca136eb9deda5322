"""The keys and values of a batch of games, a row each, under the model's own attention. It suits any model."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache

from haggler.agents.local.forward import bare, row_states

BATCH_TOKENS = 32_768  # with padding; about 5 GB of keys and values in a 4B model


class RowCache:
    """Serves one turn. Rows grow unevenly between turns, and a recurrent layer cannot skip padding among its tokens."""

    def __init__(self, model: Any, contexts: Sequence[list[int]]) -> None:
        self.model, device = model, bare(model).device
        self._cache = DynamicCache(config=bare(model).config)
        self._rows, self._read = list(range(len(contexts))), 0
        width = max(map(len, contexts))
        self._mask = torch.tensor([[0] * (width - len(ids)) + [1] * len(ids) for ids in contexts], device=device)
        self._states = self._run([[0] * (width - len(ids)) + ids for ids in contexts])

    def advance(self, written: Mapping[int, list[int]]) -> dict[int, Tensor]:
        """As `TreeCache.advance`, but a token at a time, so it leaves out a reply that the grammar has run ahead in."""
        if any(written.values()):
            if len(written) < len(self._rows):
                kept = torch.tensor([self._rows.index(index) for index in written], device=self._mask.device)
                self._cache.reorder_cache(kept)
                self._rows, self._mask = list(written), self._mask[kept]
            self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
            self._states = self._run([[ids[self._read]] for ids in written.values()])
            self._read += 1
        states = zip(self._rows, self._states, strict=True)
        return {index: state for index, state in states if len(written[index]) == self._read}

    def _run(self, tokens: list[list[int]]) -> Tensor:
        positions = (self._mask.cumsum(1) - 1).clamp(min=0)[:, -len(tokens[0]) :]
        states = row_states(self.model, tokens, self._cache, attention_mask=self._mask, position_ids=positions)
        return states[:, -1].clone()  # a view would keep every position's state alive
