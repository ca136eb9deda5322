"""Many token sequences merged into one tree, so that a model computes each shared prefix once.

The tree runs as a single sequence, in which a token attends to its ancestors only and takes its depth as its
position. That gives every token the hidden state that it would have had in its own sequence.

Masked attention over a large tree costs each token the length of every game in the batch, which on a CPU is more
than the rest of the model costs. Attention by paths gathers each game's keys instead, and gives the same result.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

ROOT = -1
TokenPath = list[int]  # the node of each token in one sequence


class TokenTree:
    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.depths: list[int] = []
        self._nodes: dict[tuple[int, int], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def extend(self, path: TokenPath, tokens: Iterable[int]) -> TokenPath:
        """Continues `path` in place, making the nodes that are missing."""
        for token in tokens:
            node = self._nodes.setdefault((path[-1] if path else ROOT, token), len(self.tokens))
            if node == len(self.tokens):
                self.tokens.append(token)
                self.depths.append(len(path))
            path.append(node)
        return path

    def keep(self, nodes: Sequence[int]) -> dict[int, int]:
        """Drops all other nodes, and returns the new number of each kept one. A kept node's ancestors must be kept."""
        renumbered = {old: new for new, old in enumerate(nodes)} | {ROOT: ROOT}
        self.tokens = [self.tokens[node] for node in nodes]
        self.depths = [self.depths[node] for node in nodes]
        self._nodes = {
            (renumbered[parent], token): renumbered[node]
            for (parent, token), node in self._nodes.items()
            if node in renumbered
        }
        return renumbered

    def visibility(self, paths: Sequence[TokenPath], start: int, end: int) -> NDArray[np.bool_]:
        """[node in start:end, node in :end]: which nodes each may attend to. Each must lie on one of `paths`."""
        on_path = np.zeros((len(paths), len(self)), bool)
        for index, path in enumerate(paths):
            on_path[index, path] = True
        depths = np.array(self.depths[:end])
        return np.asarray(on_path[on_path[:, start:end].argmax(0), :end] & (depths <= depths[start:, None]))


ATTENTION_NAME = "haggler_paths"
SMALL_TREE = 384  # tokens, up to which gathering costs more than it saves
GATHERED_BYTES = 2**22  # of keys at a time, so that they stay in the processor's cache


class Paths(NamedTuple):
    """New nodes, each listed under the first path that it lies on. Both tables are padded with node 0."""

    queries: Tensor  # [path, place]: new nodes, counted from the first of them
    keys: Tensor  # [path, depth]: nodes of the tree
    visible: Tensor  # [path, 1, place, depth]
    places: Tensor  # [new node]: where it is in `queries`, flattened

    @classmethod
    def of(cls, paths: Sequence[TokenPath], depths: Sequence[int], start: int, end: int) -> "Paths":
        unclaimed, owners = set(range(start, end)), []
        for path in paths:
            if own := [node for node in path if node in unclaimed]:
                unclaimed.difference_update(own)
                owners.append((own, path[: depths[own[-1]] + 1]))
        queries = np.zeros((len(owners), max(len(own) for own, _ in owners)), np.int64)
        keys = np.zeros((len(owners), max(len(path) for _, path in owners)), np.int64)
        places = np.zeros(end - start, np.int64)
        for number, (own, path) in enumerate(owners):
            queries[number, : len(own)], keys[number, : len(path)] = np.subtract(own, start), path
            places[np.subtract(own, start)] = number * queries.shape[1] + np.arange(len(own))
        visible = np.arange(keys.shape[1]) <= np.array(depths[start:end])[queries][:, None, :, None]
        return cls(*map(torch.from_numpy, (queries, keys, visible, places)))


def gains_by_paths(model: Any, nodes: int) -> bool:
    """A GPU has attention to spare. sdpa cannot cap logits or add sinks, so such models keep their own."""
    plain = model._supports_sdpa and not getattr(model.config.get_text_config(), "attn_logit_softcapping", None)
    return bool(nodes > SMALL_TREE and model.device.type == "cpu" and model.is_backend_compatible() and plain)


@contextmanager
def attending_by_paths(model: Any) -> Iterator[None]:
    """Within this, the model's forward pass takes `paths`."""
    config = model.config.get_text_config()
    before, config._attn_implementation = config._attn_implementation, ATTENTION_NAME
    try:
        yield
    finally:
        config._attn_implementation = before


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *_: Any,
    paths: Paths,
    scaling: float | None = None,
    **__: Any,
) -> tuple[Tensor, None]:
    def gathered(states: Tensor, nodes: Tensor) -> Tensor:
        by_node = states[0].transpose(0, 1)
        return torch.unflatten(by_node.index_select(0, nodes.flatten()), 0, nodes.shape).transpose(1, 2)

    def attended(queries: Tensor, keys: Tensor, visible: Tensor) -> Tensor:
        # Heads that share their keys go in as one head with more queries, so that the keys are read once.
        by_head, sharing = gathered(query, queries), query.size(1) // key.size(1)
        by_key_head = torch.unflatten(by_head, 1, (-1, sharing)).flatten(2, 3)
        output = scaled_dot_product_attention(
            by_key_head, gathered(key, keys), gathered(value, keys), visible.repeat(1, 1, sharing, 1), scale=scaling
        )
        return torch.unflatten(output, 2, (sharing, -1)).flatten(1, 2)

    at_once = max(1, GATHERED_BYTES // (paths.keys.size(1) * key[0, :, 0].nbytes))
    output = torch.cat(
        list(map(attended, *(table.split(at_once) for table in (paths.queries, paths.keys, paths.visible))))
    )
    return output.transpose(1, 2).flatten(0, 1)[paths.places][None], None


AttentionInterface.register(ATTENTION_NAME, _attend)
