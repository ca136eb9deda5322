"""A replay: every player meets each buyer of an offer log, one at a time."""

import math
from collections.abc import Sequence

from haggler.agents.solver.real_bids import market_of
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.keys import RECORDED
from haggler.envs.market.offers import OfferLog, Thread
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import BuyerType, MarketScenario

RULES = {"best-threshold": "the shop's rule", "best-falling": "the falling threshold"}  # in every replay
BIAS = (
    "A replayed buyer makes its logged bids in order, then the agreed price if that was higher, and then leaves. It "
    "accepts any ask up to the highest of those. That is only the least that it would have paid, and it cannot react, "
    "so a replay favours sellers who concede. An A/B test has no such bias."
)


def unseen(market: Market, log: OfferLog) -> OfferLog:
    """The log without the buyers that the market was fitted on."""
    fitted = set(market.population.fitted_on.split()) if market.population else set()
    threads = [thread for thread in log.threads if thread.fingerprint not in fitted]
    if not threads:
        raise InputError("--replay: the market was fitted on every buyer of this log; replay the held-out buyers")
    if left_out := len(log.threads) - len(threads):
        return OfferLog(threads, [*log.notes, f"Left out {left_out:,} buyers that the market was fitted on."])
    return log


def replay_market(market: Market) -> Market:
    """What players are told: the market as given, with one buyer."""
    if market.role != "seller":
        raise InputError(f"--replay: an offer log holds buyers, and in {market.name!r} the player buys")
    if market.counterpart_kind != "scripts":
        market = market.model_copy(update=market.counterpart_keys("reference") | {"counterpart": (("reference", 1.0),)})
    # A record holds budgets in whole price steps, and a real buyer's fall anywhere.
    return market_of(market, 1, market.turns).model_copy(update={"name": "replay", "price_steps": 100})


def replayed(market: Market, threads: Sequence[Thread], catalog: Sequence[Product]) -> list[MarketScenario]:
    """A game for each buyer. Its bids keep their share of the list price if that has changed, and stop at it."""
    products, games = {product.sku: product for product in catalog}, []
    for thread in threads:
        product = products[thread.sku]
        bids = tuple(min(bid, thread.list_price) * product.list_price // thread.list_price for bid in thread.bids)
        budget = math.ceil(max(bids) * market.price_steps / product.list_price)
        games.append(
            MarketScenario.of(
                market, product, (BuyerType(budget, bids, 0, RECORDED),), derive_seed("replay", thread.name)
            )
        )
    return games
