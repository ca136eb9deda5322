"""The market's games in the form that the report's viewer, `viewer.js`, reads."""

import json
from typing import Any

from haggler.envs.catalog.money import amount
from haggler.envs.market.metrics import losses
from haggler.envs.market.moves import Move
from haggler.envs.market.record import Episode
from haggler.eval.report.showcase import MAX_REPLY, MAX_TALK, clipped

KEPT = 50  # of the worst, and as many drawn by lot, for each player in each market


def shortfall(episode: Episode) -> float:
    """How badly a game went: its regret, or where no solver applies, the surplus that it lost."""
    if episode.reward is None:
        return 0.0
    return sum(episode.grades.regrets) if episode.grades else sum(losses(episode))


def viewer_card(episode: Episode) -> str:
    """A game as JSON, with its prices in real money."""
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
