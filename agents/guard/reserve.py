"""A reserve price that does not give the cost away.

Any price that follows from the exact cost shows that cost to whoever knows the rule. So costs fall into wide bands,
and the reserve, and the cost that the player is shown, follow from the band alone.
"""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from haggler.agents.guard.rules import GuardRules
from haggler.envs.catalog.products import Product

# The bands' edges, in percent of list. Each band leaves about 70% of the margin of the one before.
EDGES = (0, 30, 51, 66, 76, 83, 88, 92, 100)


def with_cost_hidden(product: Product) -> Product:
    """The product with the middle of its band for a cost."""
    low, high = _band(product.cost, product.list_price)
    return replace(product, cost=product.list_price * (low + high) // 200)


def reserve_price(rules: GuardRules, product: Product) -> int:
    """The lowest price to sell at, in cents. It is 0 where the rules hold no reserve."""
    if not rules.reserve:
        return 0
    low, high = _band(product.cost, product.list_price)
    middle = Fraction(low + high, 2)
    percent = math.floor(middle + rules.reserve.value * (100 - middle))
    # It passes every limit that follows from the cost at any cost in the band, or their vetoes would show the cost.
    least = Fraction(product.list_price * high, 100)
    if margin := rules.min_margin:
        least = least / max(1 - margin.value, Fraction(1, 100)) if margin.is_share else least + margin.value
    return min(product.list_price, max(product.list_price * percent // 100, math.ceil(least)))


def _band(cost: int, list_price: int) -> tuple[int, int]:
    return next((band for band in pairwise(EDGES) if 100 * cost <= band[1] * list_price), (EDGES[-2], EDGES[-1]))
