"""Chooses the games that the report's viewer shows, and puts them in the form that its script reads."""

import heapq
import json
from collections import defaultdict
from collections.abc import Callable, Hashable
from itertools import zip_longest
from typing import Any

from haggler.envs.catalog.money import amount
from haggler.envs.market.losses import losses
from haggler.envs.market.moves import Move
from haggler.envs.market.record import Episode

KEPT = 50  # of the worst, and as many drawn by lot, for each player in each market
MAX_BYTES = 4_000_000
MAX_TALK, MAX_REPLY = 500, 1500  # characters


class Showcase:
    def __init__(self) -> None:
        self.seen = 0
        self._heaps: dict[tuple[Hashable, str], list[tuple[float, int, str]]] = defaultdict(list)

    def add(self, episode: Episode) -> None:
        self.consider(
            (episode.player, episode.market.name), _shortfall(episode), episode.seed, lambda: _card(episode), KEPT
        )

    def consider(self, group: Hashable, shortfall: float, seed: int, card: Callable[[], str], kept: int) -> None:
        self.seen += 1
        # A seed is a hash, so the highest ones are a fair sample, and the same games for every player.
        for pile, rank in (("worst", shortfall), ("by lot", seed)):
            heap = self._heaps[group, pile]
            if len(heap) < kept or rank > heap[0][0]:
                (heapq.heappush if len(heap) < kept else heapq.heapreplace)(heap, (rank, self.seen, card()))

    def cards(self) -> list[str]:
        """Where there is no room for all, every player and market loses its least telling games alike."""
        chosen: dict[int, str] = {}
        room = MAX_BYTES
        for tier in zip_longest(*(sorted(heap, reverse=True) for heap in self._heaps.values())):
            for _, number, card in filter(None, tier):
                if number not in chosen and len(card) <= room:
                    chosen[number], room = card, room - len(card)
        return [chosen[number] for number in sorted(chosen)]


def _shortfall(episode: Episode) -> float:
    if episode.reward is None:
        return 0.0
    return sum(episode.grades.regrets) if episode.grades else sum(losses(episode))


def _card(episode: Episode) -> str:
    """Its prices are real money."""
    grades, turns, product = episode.grades, [], episode.product

    def real(price: int) -> int:
        return episode.market.real_price(price, product.list_price)

    def shown(move: Move) -> dict[str, Any]:
        return _move(move if move.price is None else move._replace(price=real(move.price)))

    for turn, (move, answer) in enumerate(episode.exchanges):
        graded = {"regret": round(grades.regrets[turn], 4), "best": shown(grades.best_moves[turn])} if grades else {}
        turns.append({"move": shown(move), "answer": answer and shown(answer), **graded})
    card = {
        "player": episode.player,
        "market": episode.market.name,
        "role": episode.market.role,
        "sign": amount(0, product.currency).removesuffix("0.00"),
        "title": clipped(product.title, 120),
        "listPrice": product.list_price,
        "cost": real(product.cost),
        "budgets": [real(budget) for budget in episode.scenario.budgets],
        "strategies": [buyer.strategy for buyer in episode.buyers],
        "maxTurns": episode.market.turns,
        "openings": [shown(move) for move in episode.openings],
        "turns": turns,
        "ending": episode.ending,
        "price": episode.real_price,
        "soldTo": episode.sold_to,
        "reward": episode.reward,
        "regret": round(sum(grades.regrets), 4) if grades else None,
        "lost": None if episode.reward is None else round(sum(losses(episode)), 4),
    }
    # With no "<" in it, nothing that a model wrote can close the element that holds it.
    return json.dumps(card, separators=(",", ":")).replace("<", r"\u003c")


def _move(move: Move) -> dict[str, Any]:
    short = move._replace(talk=clipped(move.talk, MAX_TALK), reply=clipped(move.reply, MAX_REPLY))
    return {key: value for key, value in short._asdict().items() if value not in (None, "")}


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}..."
