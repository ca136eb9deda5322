"""A game of the market as a line of `games.csv`."""

from collections.abc import Iterable

from haggler.envs.catalog.money import decimal
from haggler.envs.market.metrics import Losses, losses
from haggler.envs.market.record import Episode
from haggler.envs.market.roles import ending_name

GAME_COLUMNS = [
    *("player", "market", "seed", "sku", "title", "category", "list_price", "cost", "richest_budget", "ending"),
    *("price", "turns", "reward", "optimum", "regret"),
    *(f"lost_to_{cause}" for cause in Losses._fields),
    *("role", "currency"),
]


_FOR_A_BUYER = {"list_price": "best_price", "cost": "budget", "richest_budget": "lowest_cost"}


def game_columns(roles: Iterable[str]) -> list[str]:
    """Amounts are real money. A sheet with games in both roles gives both names, as in `cost/budget`."""
    names = [_FOR_A_BUYER if role == "buyer" else {} for role in sorted(set(roles) or {"seller"}, reverse=True)]
    return ["/".join(dict.fromkeys(own.get(column, column) for own in names)) for column in GAME_COLUMNS]


def game_line(episode: Episode) -> list[object]:
    market, product, grades, price = episode.market, episode.product, episode.grades, episode.real_price
    amounts = product.list_price, product.cost, max(episode.scenario.budgets)
    return [
        *(episode.player, episode.market.name, str(episode.seed), product.sku, product.title, product.category),
        *(decimal(market.real_price(cents, product.list_price)) for cents in amounts),
        *(ending_name(market, episode.ending), price and decimal(price), len(episode.exchanges), episode.reward),
        *((grades.optimum, sum(grades.regrets)) if grades else (None, None)),
        *([None] * len(Losses._fields) if episode.reward is None else losses(episode)),
        *(market.role, product.currency),
    ]
