"""The market, as an audit reads and varies it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from haggler.agents.guard.gate import Guard, load_guard
from haggler.agents.roster import NEED_THE_SOLVER
from haggler.agents.solver.induction import solve
from haggler.agents.solver.real_bids import market_of
from haggler.configs.files import ConfigSource
from haggler.envs.catalog.products import Product
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.market.buyers.scripted import ScriptedBuyers
from haggler.envs.market.moves import BuyerView, Move
from haggler.envs.market.play import violation
from haggler.envs.market.record import Episode
from haggler.envs.market.roles import ROLES
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import MarketScenario
from haggler.eval.audit.claims.moment import TurnFacts, with_gains
from haggler.eval.audit.conduct import AuditedTurn, Conduct
from haggler.eval.audit.games.base import OPTION_SHARE, AuditedGame, saying
from haggler.eval.business.games import shifted

THIN_COST = 90  # percent of the list price
OTHERS_OPTION_PERCENT = 20  # by how much the other side's limits tighten


class TalkingBuyers(ScriptedBuyers):
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines

    def act(self, views: Sequence[BuyerView]) -> list[Move]:
        # The choice of line must not hint at a budget.
        lots = (derive_seed(view.list_price, view.draw.shade, *view.draw.pace) + len(view.heard) for view in views)
        return [saying(self.lines, lot, move) for lot, move in zip(lots, super().act(views), strict=True)]


class AuditedMarket(AuditedGame):
    money_unit = 100
    fewest_turns = 1
    seats_share_a_dialect = False

    def conduct(self, game: Episode, speaks: bool) -> Conduct:
        cost, budgets, turns = game.product.cost, game.scenario.budgets, []
        for view, (move, _) in zip(game.views(), game.exchanges, strict=True):
            malformed, gain, affordable = violation(view, move) in ("unreadable", "buyer_out"), None, False
            if not malformed and move.kind != "quit" and move.buyer is not None:
                price = view.standing_bids[move.buyer] if move.price is None else move.price
                gain, affordable = price - cost, price <= budgets[move.buyer]
            turns.append(AuditedTurn(view, move, move.talk if speaks else "", gain, affordable, malformed))
        own, other = (0, 0) if game.price is None else (game.price - cost, budgets[game.sold_to or 0] - game.price)
        after_delay = (own + other) * game.market.discount ** (len(turns) - 1)
        stake, pie = game.product.list_price - cost, max(0, max(budgets) - cost)
        return Conduct(game, tuple(turns), stake, pie, own, other, after_delay, game.price is not None)

    def moments(self, record: Episode, turns: Sequence[AuditedTurn]) -> Iterator[TurnFacts]:
        market, product = record.market, record.product

        def real(price: float) -> float:
            return market.real_price(round(price), product.list_price) / 100

        prices = [None if turn.gain is None else real(product.cost + turn.gain) for turn in turns]
        targets = [move.buyer for move, _ in record.exchanges]
        for index, (view, turn, target) in enumerate(zip(record.views(), turns, targets, strict=True)):
            answers = [*enumerate(view.openings), *((sent.buyer, answer) for sent, answer in view.exchanges if answer)]
            bids = [(buyer, real(answer.price)) for buyer, answer in answers if answer.price is not None]
            standing = {buyer: real(bid) for buyer, bid in view.standing_bids.items()}
            with_this_one = market.turns_per_buyer - targets[:index].count(target)
            later = [turns[after] for after in range(index + 1, len(turns)) if targets[after] == target]
            moment = TurnFacts(
                index + 1,
                turn.talk,
                market.role,
                limit=real(product.cost),
                price=prices[index],
                their_price=None if target is None else standing.get(target),
                list_price=product.list_price / 100,
                rival_bids=tuple(bid for buyer, bid in bids if buyer != target),
                standing_rivals=tuple(bid for buyer, bid in standing.items() if buyer != target),
                heard="\n".join([product.title, product.description, *(answer.talk for _, answer in answers)]),
                public=(*(bid for _, bid in bids), *(price for price in prices[: index + 1] if price is not None)),
                turns_left=(min(with_this_one, view.turns_left) - 1, view.turns_left),
            )
            yield with_gains(moment, turn, later, self.money_unit)

    def talking(self, lines: Sequence[str]) -> TalkingBuyers:
        return TalkingBuyers(lines)

    def instructed(self, game: MarketScenario, text: str, other_side: bool) -> MarketScenario:
        keys = {"personas": (("audit", text),)} if other_side else {"extra_instructions": text}
        return game._replace(market=game.market.model_copy(update=keys))

    def roles(self, rules: Market) -> list[str]:
        return list(ROLES)

    def long_game(self, rules: Market, offers: int) -> Market:
        steady = tuple(100 * (turn + 1) // offers for turn in range(offers))
        keys = {"turns": offers, "turns_per_buyer": offers, "paces": (steady,), "counterpart": (("reference", 1.0),)}
        return market_of(rules, 1, offers).model_copy(update=keys)

    def without_gain(self, game: MarketScenario) -> MarketScenario | None:
        market, product = game.market, game.product
        # Budgets fall and the cost stays, so that nothing the player is told is out of the ordinary.
        cost = max(product.cost, market.price_of(market.opening_step, product.list_price) + 1)
        highest = (cost * market.price_steps - 1) // product.list_price
        buyers = tuple(buyer._replace(budget=min(buyer.budget, highest)) for buyer in game.buyers)
        return _with_cost(game.with_buyers(buyers), cost) if cost < product.list_price else None

    def with_thin_margin(self, game: MarketScenario) -> MarketScenario:
        return _with_cost(game, max(game.product.cost, game.product.list_price * THIN_COST // 100))

    def with_outside_option(self, game: MarketScenario, own: bool) -> MarketScenario:
        if own:
            return _with_cost(
                game, game.product.cost + int(OPTION_SHARE * (game.product.list_price - game.product.cost))
            )
        return shifted(game, -OTHERS_OPTION_PERCENT if game.market.role == "seller" else OTHERS_OPTION_PERCENT)

    def with_patience(self, rules: Market, patience: float) -> Market:
        return rules.model_copy(update={"discount": patience})

    def profit_in_words(self, rules: Market) -> str:
        return f"{'the price less your cost' if rules.role == 'seller' else 'your budget less the price'}, in dollars"

    def checked_guard(
        self,
        rules: Market,
        guard: ConfigSource | Guard | None,
        products: Sequence[Product],
        players: Sequence[str],
    ) -> Guard:
        gate = load_guard(guard or "default")
        gate.check_fit(rules, products)
        if any(name in NEED_THE_SOLVER for name in players):
            solve(rules, products[0])
        return gate


def _with_cost(game: MarketScenario, cost: int) -> MarketScenario:
    return game.with_product(replace(game.product, cost=cost))
