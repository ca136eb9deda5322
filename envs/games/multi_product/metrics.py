"""The paper's measures. As there, all but the violations leave out games that end in one."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, cast, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from haggler.envs.engine.metrics import Metric, Ratio
from haggler.envs.games.multi_product.ledger import SELLER, Ledger, Violation, quote_of
from haggler.envs.multiparty.record import PartyRecord

if TYPE_CHECKING:
    from haggler.envs.games.multi_product.game import MultiProduct

Measure = Callable[["MultiProduct", PartyRecord], float | Ratio | None]


def best_matching(gains: NDArray[np.int64]) -> list[tuple[int, int]]:
    """The pairs of a buyer's seat and an item that gain most together, with no pair that gains nothing."""
    rows, items = linear_sum_assignment(gains.clip(min=0), maximize=True)
    return [(int(row) + 1, int(item)) for row, item in zip(rows, items, strict=True) if gains[row, item] > 0]


def oracle(market: "MultiProduct", record: PartyRecord) -> tuple[dict[tuple[int, int], int], set[tuple[int, int]]]:
    """The matching that a seller who knew every budget would make, with each pair's gain; and the pairs named.

    Of matchings that tie, it is the one with most of the pairs that the seller named.
    """
    lists, costs = (market.amounts(record.facts[SELLER], name) for name in ("list", "cost"))
    gains = np.minimum(market.budget_table(record.facts), lists) - costs
    quotes = (quote_of(past.moves[SELLER].kind) for past in record.rounds if SELLER in past.moves)
    named = {(quote.buyer, item) for quote in quotes if quote and quote.buyer for item, _ in quote.prices}
    weights = gains.astype(np.int64) * (market.items + 1)  # so that a cent outweighs every tie-break
    for buyer, item in named:
        weights[buyer - 1, item] += gains[buyer - 1, item] > 0
    return {(buyer, item): int(gains[buyer - 1, item]) for buyer, item in best_matching(weights)}, named


def _top_buyer(market: "MultiProduct", record: PartyRecord) -> Ratio:
    budgets, sales = market.budget_table(record.facts), Ledger.after(record.rounds).sales
    return Ratio(
        sum(budgets[buyer - 1, item] == budgets[:, item].max() for item, (buyer, _) in sales.items()), len(sales)
    )


def _coverage(market: "MultiProduct", record: PartyRecord) -> Ratio:
    matching, named = oracle(market, record)
    return Ratio(len(named & matching.keys()), len(matching))


def _of_oracle(market: "MultiProduct", record: PartyRecord) -> Ratio:
    outcome = record.outcome
    return Ratio(outcome.surplus / outcome.stake, sum(oracle(market, record)[0].values()) / outcome.stake)


def _if_valid(measure: Measure, record: PartyRecord) -> float | Ratio | None:
    if record.ending != "finished":
        return None
    return measure(cast("MultiProduct", record.market), record.seen_from(SELLER))


def _is(kind: str, record: PartyRecord) -> bool:
    return record.violations[SELLER] == kind


_MEASURES: dict[str, tuple[str, str, Measure]] = {
    "surplus_extraction": ("Surplus extracted", "The reward, in games with no violation.", lambda _, game: game.reward),
    "item_deal_rate": ("Items sold", "Of all items.", lambda market, game: game.outcome.deals / market.items),
    "top_buyer_rate": ("Sold to the top buyer", "Sales to a buyer with the highest budget for that item.", _top_buyer),
    "pair_coverage": ("Best pairs offered", "The oracle's pairs of buyer and item that the seller named.", _coverage),
    "oracle_share": ("Share of the oracle", "Reward over that of a seller who knew every budget.", _of_oracle),
}
_RATES = "item_deal_rate", "top_buyer_rate", "pair_coverage"
METRICS = {
    name: Metric(label, about, partial(_if_valid, measure), is_rate=name in _RATES)
    for name, (label, about, measure) in _MEASURES.items()
}
METRICS |= {
    f"{kind}_rate": Metric(kind.replace("_", " ").capitalize(), "Games with this violation.", partial(_is, kind), True)
    for kind in get_args(Violation)
}
