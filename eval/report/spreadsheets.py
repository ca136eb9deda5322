"""`results.csv` and `games.csv`, written so that a spreadsheet takes no cell for a formula."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from haggler.envs.catalog.money import decimal
from haggler.envs.market.losses import Losses, losses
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


@contextmanager
def sheet(path: Path, header: Sequence[str]) -> Iterator[Callable[[Iterable[object]], object]]:
    """Gives a function that adds a line. The byte-order mark tells Excel that the text is UTF-8."""
    with path.open("w", newline="", encoding="utf-8-sig", errors="replace") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        yield lambda cells: writer.writerow(map(_inert, cells))


def _inert(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # Some spreadsheets split on semicolons and tabs, which would start a cell in the middle of a text.
    text = " ".join(cell.split()).replace(";", ",")
    return f"'{text}" if text.startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")) else text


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


def write_results(path: Path, results: Sequence[dict[str, Any]]) -> None:
    lines = [dict(_flat(result)) for result in results]
    columns = list(dict.fromkeys(key for line in lines for key in line))
    with sheet(path, columns) as add:
        for line in lines:
            add(map(line.get, columns))


def _flat(result: dict[str, Any]) -> Iterator[tuple[str, object]]:
    for key, value in result.items():
        if key.endswith("_interval"):
            ends = (key.replace("interval", end) for end in ("low", "high"))
            yield from zip(ends, value or (None, None), strict=True)
        elif key not in ("by_price_quintile", "by_role"):
            yield key, " ".join(value) if key == "served_by" else value
