"""The keys and values of many games: as one token tree kept from turn to turn, or as a row each, for any model."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import Cache, DynamicCache, DynamicLayer

from haggler.agents.local.forward import bare, frozen_layers, hidden_states, recording, row_states
from haggler.agents.local.token_tree import Paths, TokenPath, TokenTree, attending_by_paths, gains_by_paths

PREFILL_TOKENS = 512  # per forward pass, which bounds the attention mask


def suits_tree(model: Any, longest: int, free: bool) -> bool:
    """Whether a token tree is exact for sequences up to `longest`, and faster than a row for each.

    It is exact if every layer takes its context from our mask, which has no window, and its place from position ids.
    Free text shares few tokens, and only a CPU has attention by paths to keep its cost from growing with the batch.
    """
    config = bare(model).config.get_text_config()
    layers = set(getattr(config, "layer_types", None) or ["sliding_attention"])
    window = getattr(config, "sliding_window", None) if "sliding_attention" in layers else None
    alibi = getattr(config, "alibi", False) or config.model_type in ("bloom", "mpt")
    recurrent = layers - {"full_attention", "sliding_attention"}
    takes_mask = config._attn_implementation in ("sdpa", "eager")
    exact = takes_mask and not (alibi or recurrent) and longest <= (window or longest)
    return exact and (not free or bare(model).device.type == "cpu")


class _GrowingLayer(DynamicLayer):  # type: ignore[misc]
    """Keeps room to grow. transformers' own copies all its keys and values for each token, which can take seconds."""

    def __init__(self) -> None:
        super().__init__()
        self._room: list[Tensor] = []  # for keys and for values, as [node, head, width]

    def update(self, keys: Tensor, values: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        if not self.is_initialized:
            self.lazy_initialization(keys, values)
        start = self.get_seq_length()
        end, new = start + keys.size(2), [states[0].transpose(0, 1) for states in (keys, values)]
        if not self._room or end > len(self._room[0]):
            earlier, self._room = self._room, [states.new_empty(2 * end, *states.shape[1:]) for states in new]
            for room, states in zip(self._room, earlier, strict=False):
                room[:start] = states[:start]
        for room, states in zip(self._room, new, strict=True):
            room[start:end] = states
        return self._show(end)

    def keep(self, nodes: list[int]) -> None:
        self._room = [room[nodes] for room in self._room]
        self._show(len(nodes))

    def _show(self, nodes: int) -> tuple[Tensor, Tensor]:
        self.keys, self.values = (room[:nodes].transpose(0, 1)[None] for room in self._room)
        return self.keys, self.values


class TreeCache:
    def __init__(self, model: Any) -> None:
        self.model = model
        self._tree, self._cache = TokenTree(), Cache(layer_class_to_replicate=_GrowingLayer)
        self._states: Tensor = torch.zeros(0)  # one for each node computed so far
        self.frozen_layers, self._frozen_states = frozen_layers(model), torch.zeros(0)
        self._paths: list[TokenPath] = []
        self._starts: list[int] = []

    def start(self, contexts: Sequence[list[int]]) -> None:
        self._paths, self._starts = self._replant(contexts), list(map(len, contexts))

    def advance(self, written: Mapping[int, list[int]]) -> dict[int, Tensor]:
        """The hidden state after each of these replies so far, by the number of its context."""
        for index, ids in written.items():
            self._tree.extend(self._paths[index], ids[len(self._paths[index]) - self._starts[index] :])
        self._compute(self._paths)
        return dict(zip(written, self._states[[self._paths[index][-1] for index in written]], strict=True))

    def frozen_states(self, index: int) -> Tensor | None:
        return self._frozen_states[self._paths[index]] if len(self._frozen_states) else None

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
            layer.keep(cached)
        return [[renumbered[node] for node in path] for path in paths]

    def _compute(self, paths: Sequence[TokenPath]) -> None:
        tree = self._tree
        for start in range(len(self._states), len(tree), PREFILL_TOKENS):
            end = min(start + PREFILL_TOKENS, len(tree))
            visible = tree.visibility(paths, start, end)[None]
            inputs = self.model, [tree.tokens[start:end]], [tree.depths[start:end]], visible, self._cache
            with recording(self.frozen_layers) as below:
                if gains_by_paths(bare(self.model), end):
                    with attending_by_paths(bare(self.model)):
                        states = hidden_states(*inputs, paths=Paths.of(paths, tree.depths, start, end))
                else:
                    states = hidden_states(*inputs)
            self._states = torch.cat([self._states, states[0]]) if start else states[0]
            if below:
                self._frozen_states = torch.cat([self._frozen_states, below[0][0]]) if start else below[0][0]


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
