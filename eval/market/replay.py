"""A replay: every player meets each buyer of an offer log, one at a time."""

import math
from collections.abc import Sequence
from typing import Any

from haggler.agents.solver.real_bids import market_of
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.offers.threads import Thread
from haggler.envs.market.rules import RECORDED, MarketRules
from haggler.envs.market.scenario import BuyerType, Scenario

SHOPS_RULE = "best-threshold"
BIAS = (
    "A replayed buyer makes its logged bids in order, then the agreed price if that was higher, and then leaves. It "
    "accepts any ask up to the highest of those. That is only the least that it would have paid, and it cannot react, "
    "so a replay favours sellers who concede early, and players fitted to these same buyers. An A/B test has no "
    "such bias."
)


def replay_market(market: MarketRules) -> MarketRules:
    """What players are told: the market as given, with one buyer."""
    if market.role != "seller":
        raise InputError(f"--replay: an offer log holds buyers, and in {market.name!r} the player buys")
    if market.counterpart_kind != "scripts":
        market = market.model_copy(update=market.counterpart_keys("reference") | {"counterpart": (("reference", 1.0),)})
    # A record holds budgets in whole price steps, and a real buyer's fall anywhere.
    return market_of(market, 1, market.turns).model_copy(update={"name": "replay", "price_steps": 100})


def replayed(market: MarketRules, threads: Sequence[Thread], catalog: Sequence[Product]) -> list[Scenario]:
    """A game for each buyer. Its bids keep their share of the list price if that has changed, and stop at it."""
    products, games = {product.sku: product for product in catalog}, []
    for thread in threads:
        product = products[thread.sku]
        bids = tuple(min(bid, thread.list_price) * product.list_price // thread.list_price for bid in thread.bids)
        budget = math.ceil(max(bids) * market.price_steps / product.list_price)
        games.append(
            Scenario(market, product, (BuyerType(budget, bids, 0, RECORDED),), derive_seed("replay", thread.name))
        )
    return games


def verdicts(differences: Sequence[dict[str, Any]], rule: str = SHOPS_RULE) -> list[str]:
    """A sentence for each player, on whether it beats the shop's rule."""
    sentences = []
    for pair in differences:
        if pair["minus"] != rule or pair["player"].startswith(rule) or pair["reward"] is None:
            continue
        player, gap = pair["player"], f"{abs(pair['reward']):.3f} {'more' if pair['reward'] > 0 else 'less'}"
        opening = {"better": f"{player} beats the shop's rule", "worse": f"The shop's rule beats {player}"}
        ending = "" if pair["verdict"] in opening else " than the shop's rule, which luck could explain"
        sentences.append(f"{opening.get(pair['verdict'], 'Too close to call')}: {player} earns {gap} a buyer{ending}.")
    return sentences
