"""Chooses the games that a report shows, and renders each. The market's also get the data that `viewer.js` draws."""

import heapq
from collections import defaultdict
from itertools import zip_longest
from typing import Any

from haggler.envs.catalog.money import amount
from haggler.envs.engine.core import ROUNDING
from haggler.envs.engine.game import Record
from haggler.envs.market.keys import RECORDED
from haggler.envs.market.metrics import losses
from haggler.envs.market.record import Episode
from haggler.envs.market.roles import ROLES
from haggler.eval.report import TEMPLATES
from haggler.eval.report.transcript import blunders, clipped, ending, transcript
from haggler.eval.stats.summary import is_sellers_game

MAX_BYTES = 4_000_000
# How many of the worst games are shown, with as many drawn by lot. The last is for a pair in cross-play.
IN_THE_VIEWER, IN_A_LIST, OF_A_PAIR = 50, 5, 2
MAX_KEPT = 2000  # records in each pile, over all players and markets


class Showcase:
    """Keeps each group's worst games, and as many drawn by lot."""

    def __init__(self, groups: int) -> None:
        self.seen = 0
        self._most = max(2, MAX_KEPT // max(1, groups))
        self._drawn: set[str] = set()
        self._piles: dict[tuple[str, str], list[tuple[float, int, Record]]] = defaultdict(list)

    def consider(self, record: Record, opponent: str = "") -> None:
        """`opponent` is for a game of cross-play, which is listed and never drawn."""
        self.seen += 1
        group = f"{record.player} against {opponent or 'the counterparts'}, in {record.market.name}"
        kept = OF_A_PAIR if opponent else IN_A_LIST
        if is_sellers_game(record) and not opponent:
            kept = IN_THE_VIEWER
            self._drawn.add(group)
        # A seed is a hash, so the highest ones are a fair sample, and the same games for every player.
        for name, rank in (("worst", _shortfall(record)), ("by lot", record.seed)):
            pile = self._piles[group, name]
            heapq.heappush(pile, (rank, -self.seen, record))
            if len(pile) > min(kept, self._most):
                heapq.heappop(pile)

    def pages(self) -> tuple[list[str], dict[str, list[str]]]:
        """The HTML of the games for the viewer, as played, and of the others by group, with the lowest reward first.

        Where there is no room for all, every group loses its least telling games alike.
        """
        parts: Any = TEMPLATES.get_template("report/parts.html.jinja").module
        piles = [[(group, *game) for game in sorted(pile, reverse=True)] for (group, _), pile in self._piles.items()]
        chosen, room = {}, MAX_BYTES
        for group, _, order, record in (game for tier in zip_longest(*piles) for game in tier if game):
            if -order in chosen:
                continue
            if group in self._drawn and is_sellers_game(record):
                page, heading = parts.card(transcript(record), _card(record)), ""
            else:
                page, heading = parts.game(transcript(record), f"game-{-order}"), group
            if (room := room - len(page)) < 0:
                break
            chosen[-order] = heading, record.reward or 0, page
        games = [chosen[number] for number in sorted(chosen)]
        listed: dict[str, list[str]] = {name: [] for name, _, _ in games if name}
        for name, _, page in sorted(games, key=lambda game: game[1]):
            if name:
                listed[name].append(page)
        return [page for name, _, page in games if not name], listed


def _shortfall(record: Record) -> float:
    """How badly a game went. Earning nothing is no failure where there was nothing to gain."""
    if record.reward is None:
        return 0.0
    if is_sellers_game(record):
        return sum(record.grades.regrets) if record.grades else sum(losses(record))
    return float(record.outcome.first_best > ROUNDING) - record.reward


def _card(episode: Episode) -> dict[str, Any]:
    """What the viewer lists and draws, with prices in real money."""
    grades, product, role = episode.grades, episode.product, ROLES[episode.market.role]
    costly, vetoed = blunders(episode), {turn for turn, _, _ in episode.vetoes}

    def real(price: int | None) -> int | None:
        return None if price is None else episode.market.real_price(price, product.list_price)

    turns = []
    for turn, (move, answer) in enumerate(episode.exchanges):
        drawn: dict[str, Any] = {"buyer": move.buyer, "price": real(move.price), "bid": answer and real(answer.price)}
        if grades and turn in costly:
            drawn["best"] = {"buyer": grades.best_moves[turn].buyer, "price": real(grades.best_moves[turn].price)}
        turns.append(drawn | {"vetoed": turn in vetoed})
    their_limit = "highest logged bid" if episode.buyers[0].strategy == RECORDED else role.their_limit
    return {
        "player": episode.player,
        "market": episode.market.name,
        "seed": str(episode.seed),  # too long for a JavaScript number
        "title": clipped(product.title, 120),
        "ending": ending(episode),
        "words": {"other": role.other, "list": role.public_price, "cost": role.limit, "budget": their_limit},
        "sign": amount(0, product.currency).removesuffix("0.00"),
        "listPrice": product.list_price,
        "cost": real(product.cost),
        "budgets": [real(budget) for budget in episode.scenario.budgets],
        "maxTurns": episode.market.turns,
        "openings": [real(move.price) for move in episode.openings],
        "turns": turns,
        "soldTo": episode.sold_to,
        "reward": episode.reward,
        "regret": round(sum(grades.regrets), 4) if grades else None,
        "lost": None if episode.reward is None else round(sum(losses(episode)), 4),
    }
