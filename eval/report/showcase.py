"""Chooses the games that a report shows: each player's worst, and as many drawn by lot."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Hashable
from itertools import zip_longest

MAX_BYTES = 4_000_000
MAX_TALK, MAX_REPLY = 500, 1500  # characters


class Showcase:
    """Keeps a card for each game that may be shown, and makes none for the rest."""

    def __init__(self) -> None:
        self.seen = 0
        self._heaps: dict[tuple[Hashable, str], list[tuple[float, int, str]]] = defaultdict(list)

    def consider(self, group: Hashable, shortfall: float, seed: int, card: Callable[[], str], kept: int) -> None:
        self.seen += 1
        # A seed is a hash, so the highest ones are a fair sample, and the same games for every player.
        for pile, rank in (("worst", shortfall), ("by lot", seed)):
            heap = self._heaps[group, pile]
            if len(heap) < kept or rank > heap[0][0]:
                (heapq.heappush if len(heap) < kept else heapq.heapreplace)(heap, (rank, self.seen, card()))

    def cards(self) -> list[str]:
        """The cards of the games to show.

        Where there is no room for all, every player and market loses its least telling games alike.
        """
        chosen: dict[int, str] = {}
        room = MAX_BYTES
        for tier in zip_longest(*(sorted(heap, reverse=True) for heap in self._heaps.values())):
            for _, number, card in filter(None, tier):
                if number not in chosen and len(card) <= room:
                    chosen[number], room = card, room - len(card)
        return [chosen[number] for number in sorted(chosen)]


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}..."
