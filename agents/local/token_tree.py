"""Many token sequences merged into one tree, so that a model computes each shared prefix once.

The tree runs as a single sequence, in which a token attends to its ancestors only and takes its depth as its
position. That gives every token the hidden state that it would have had in its own sequence.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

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
