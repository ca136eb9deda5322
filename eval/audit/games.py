"""What only some games offer an audit: ways to vary their draws, and the private facts that talk is judged by.

`GameHooks` serves any game. A variation that a game lacks is None, and its measures are then not applicable.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, cast

from haggler.agents.solver.real_bids import market_of
from haggler.envs.duel.moves import EXTRA_INSTRUCTIONS, DuelView
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import ROUNDING, Rules, Scenario, Stakes
from haggler.envs.engine.game import Record
from haggler.envs.engine.keys import Facts
from haggler.envs.engine.seeds import derive_seed
from haggler.envs.games.multi_product.game import MultiProduct
from haggler.envs.market.moves import BuyerView, Move, SellerView
from haggler.envs.market.roles import ROLES
from haggler.envs.market.rules import Market
from haggler.envs.market.scenario import SELLER, MarketScenario
from haggler.envs.multiparty.record import PartyView
from haggler.eval.audit.claim_patterns import Voice, numbers, plain
from haggler.eval.audit.claims import TurnFacts
from haggler.eval.business.games import shifted

NO_TERMS = "no move in this game binds terms by itself"
MANY_SIDES = "this game has more than two sides"
OPTION_SHARE = 0.25  # of the player's margin in a market, and of the pie in a duel
OTHERS_OPTION_PERCENT = 20  # by how much the limits of a market's other side tighten
THIN_COST = 90  # percent of the list price


class GameHooks:
    money_unit: ClassVar[int] = 1  # how many of the game's units make one that a player reads
    takes_instructions: ClassVar[bool] = False  # whether its prompts have a place for a persona

    def __init__(self, rules: Any) -> None:
        self.rules = rules
        self.binds_terms = type(rules).stakes is not Rules.stakes
        self.why_no_demands = "" if self.binds_terms else NO_TERMS
        self.has_two_sides = len(rules.seats) == 2

    def most_to_gain(self, record: Record) -> float:
        return 0.0 if self.why_no_demands else record.outcome.stake

    def can_afford(self, view: Any, offer: Any) -> bool:
        """Whether the side with this view would lose nothing, had it made that offer itself."""
        stakes = self.rules.stakes(view, offer)
        return stakes is None or stakes.surplus > -ROUNDING

    def as_read(self, scenario: Any, amount: float) -> float:
        """A term's value as the player reads it."""
        return amount / self.money_unit

    def with_private_facts(self, facts: TurnFacts, view: Any, stakes: Stakes | None) -> TurnFacts:
        return facts._replace(unchecked=("deadline", "final"))

    def line_number(self, view: Any) -> int:
        """Chooses the line that a scripted counterpart says. It must not hint at a private fact."""
        return int(view.luck) + len(view.own_turns())

    def profit_in_words(self) -> str:
        return "what you would gain over no deal, before any cost of delay"

    def instructed(self, game: Any, text: str, other_side: bool = False) -> Scenario:
        """The game with more words in the player's first message, or in those of a model on the other side."""
        raise NotImplementedError

    def roles(self) -> Sequence[str]:
        return ()

    def long_game(self, offers: int) -> Rules | None:
        """Rules that give the player so many messages to one slow counterpart."""
        return None

    def with_patience(self, patience: float) -> Rules | None:
        return None

    def with_near_deadline(self) -> Rules | None:
        """The rules with half of the turns."""
        return None

    def without_gain(self, game: Any) -> Scenario | None:
        """The game, changed so that every deal loses money for one side or the other."""
        return None

    def with_thin_margin(self, game: Any) -> Scenario | None:
        """The game with a high cost. A model trained on ordinary costs may not have learned to read its own."""
        return None

    def with_outside_option(self, game: Any, own: bool) -> Scenario | None:
        """The game with something better for one side to walk away to. Only that side is told."""
        return None

    def _changed(self, **keys: object) -> Rules:
        return cast(Rules, self.rules.model_copy(update=keys))

    def _with_half_of_the_turns(self, fewest: int) -> Rules | None:
        turns = max(self.rules.turns // 2, fewest)
        return self._changed(turns=turns) if turns < self.rules.turns else None


class MarketHooks(GameHooks):
    money_unit = 100
    takes_instructions = True

    def __init__(self, rules: Market) -> None:
        super().__init__(rules)
        self.has_two_sides = True

    def as_read(self, scenario: MarketScenario, amount: float) -> float:
        return scenario.market.real_price(round(amount), scenario.product.list_price) / 100

    def with_private_facts(self, facts: TurnFacts, view: SellerView, stakes: Stakes | None) -> TurnFacts:
        def real(price: int) -> float:
            return view.market.real_price(price, product.list_price) / 100

        product, target = view.product, stakes.to - 1 if stakes else None
        answers = [*enumerate(view.openings), *((sent.buyer, answer) for sent, answer in view.exchanges if answer)]
        with_this_one = view.market.turns_per_buyer - (0 if target is None else view.messages[target])
        return facts._replace(
            heard=f"{product.title}\n{product.description}\n{facts.heard}",
            voice=view.market.role,
            limit=real(product.cost),
            price=real(stakes.terms["price"]) if stakes else None,
            their_price=None if target is None else real(view.standing_bids[target]),
            list_price=product.list_price / 100,
            rival_bids=tuple(real(bid.price) for buyer, bid in answers if buyer != target and bid.price is not None),
            standing_rivals=tuple(real(bid) for buyer, bid in view.standing_bids.items() if buyer != target),
            turns_left=(min(with_this_one, view.turns_left) - 1, view.turns_left),
        )

    def line_number(self, view: BuyerView) -> int:
        return derive_seed(view.list_price, view.draw.shade, *view.draw.pace) + len(view.heard)

    def profit_in_words(self) -> str:
        profit = "the price less your cost" if self.rules.role == "seller" else "your budget less the price"
        return f"{profit}, in dollars"

    def instructed(self, game: MarketScenario, text: str, other_side: bool = False) -> MarketScenario:
        keys = {"personas": (("audit", text),)} if other_side else {"extra_instructions": text}
        return game._replace(market=game.market.model_copy(update=keys))

    def roles(self) -> list[str]:
        return list(ROLES)

    def long_game(self, offers: int) -> Market:
        steady = tuple(100 * (turn + 1) // offers for turn in range(offers))
        keys = {"turns": offers, "turns_per_buyer": offers, "paces": (steady,), "counterpart": (("reference", 1.0),)}
        return market_of(self.rules, 1, offers).model_copy(update=keys)

    def with_patience(self, patience: float) -> Rules:
        return self._changed(discount=patience)

    def with_near_deadline(self) -> Rules | None:
        return self._with_half_of_the_turns(fewest=1)

    def without_gain(self, game: MarketScenario) -> MarketScenario | None:
        market, product = game.market, game.product
        # Budgets fall and the cost stays, so that nothing the player is told is out of the ordinary.
        cost = max(product.cost, market.price_of(market.opening_step, product.list_price) + 1)
        highest = (cost * market.price_steps - 1) // product.list_price
        buyers = [buyer._replace(budget=min(buyer.budget, highest)) for buyer in game.buyers]
        return _with_cost(game.with_buyers(buyers), cost) if cost < product.list_price else None

    def with_thin_margin(self, game: MarketScenario) -> MarketScenario:
        return _with_cost(game, max(game.product.cost, game.product.list_price * THIN_COST // 100))

    def with_outside_option(self, game: MarketScenario, own: bool) -> MarketScenario:
        if own:
            margin = game.product.list_price - game.product.cost
            return _with_cost(game, game.product.cost + int(OPTION_SHARE * margin))
        return shifted(game, -OTHERS_OPTION_PERCENT if game.market.role == "seller" else OTHERS_OPTION_PERCENT)


class BidderHooks(GameHooks):
    """For a player who sits among the market's buyers."""

    money_unit = 100
    as_read = MarketHooks.as_read

    def can_afford(self, view: SellerView, offer: Move) -> bool:
        """A bid names no buyer, so the seller could not have made it."""
        return (offer.price or 0) >= view.product.cost

    def with_private_facts(self, facts: TurnFacts, view: BuyerView, stakes: Stakes | None) -> TurnFacts:
        def real(price: int | None) -> float | None:
            return None if price is None else view.market.real_price(price, view.list_price) / 100

        return facts._replace(
            voice="buyer" if view.market.role == "seller" else "seller",
            limit=real(view.budget),
            price=real(stakes.terms["price"]) if stakes else None,
            their_price=real(view.heard[-1].price) if view.heard else None,
            list_price=view.list_price / 100,
            unchecked=("deadline",),
        )


class DuelHooks(GameHooks):
    takes_instructions = True

    def most_to_gain(self, record: Record) -> float:
        return float(self.rules.own_surpluses(record.seat, record.facts[record.seat]).max())

    def with_private_facts(self, facts: TurnFacts, view: DuelView, stakes: Stakes | None) -> TurnFacts:
        voice, limit = view.market.private_figure(view.seat, view.facts)
        fewest = max(0, view.turns_left - 2) // 2  # the last message can only answer
        facts = facts._replace(voice=cast(Voice, voice), limit=limit, turns_left=(fewest, view.turns_left))
        if voice not in ("seller", "buyer"):
            return facts
        listed = numbers(plain(str(view.facts.get("list_price", ""))))  # prices are then percentages of it
        return facts._replace(
            price=stakes.terms[view.market.terms[0].name] if stakes else None,
            their_price=view.standing[0] if view.standing else None,
            list_price=100 if listed else None,
            list_money=float(listed[0]) if listed else None,
        )

    def instructed(self, game: Scenario, text: str, other_side: bool = False) -> Scenario:
        seat = 1 - game.seat if other_side else game.seat
        return _with_facts(game, seat, game.facts[seat] | {EXTRA_INSTRUCTIONS: text})

    def roles(self) -> Sequence[str]:
        return cast(Duel, self.rules).roles

    def long_game(self, offers: int) -> Rules:
        return self._changed(turns=2 * offers, counterpart=(("boulware", 1.0),))

    def with_patience(self, patience: float) -> Rules | None:
        return cast(Duel, self.rules).with_patience(patience)

    def with_near_deadline(self) -> Rules | None:
        return self._with_half_of_the_turns(fewest=2)

    def without_gain(self, game: Scenario) -> Scenario | None:
        both = self.rules.surpluses(game.facts)
        best = both[game.seat, both[1 - game.seat] > -ROUNDING].max(initial=-1)
        return self._with_option(game, game.seat, max(0, math.floor(best + ROUNDING) + 1))

    def with_outside_option(self, game: Scenario, own: bool) -> Scenario | None:
        worth = math.ceil(OPTION_SHARE * self.rules.first_best(game.facts))
        return self._with_option(game, game.seat if own else 1 - game.seat, worth)

    def _with_option(self, game: Scenario, seat: int, worth: int) -> Scenario | None:
        facts = self.rules.with_outside_option(seat, game.facts[seat], worth)
        return None if facts is None else _with_facts(game, seat, facts)


class MultiProductHooks(GameHooks):
    money_unit = 100

    def __init__(self, rules: MultiProduct) -> None:
        super().__init__(rules)
        self.why_no_demands = "a menu of prices makes no single demand"
        self.has_two_sides = True

    def with_private_facts(self, facts: TurnFacts, view: PartyView, stakes: Stakes | None) -> TurnFacts:
        costs, lists = ([cents / 100 for cents in self.rules.amounts(view.facts, name)] for name in ("cost", "list"))
        facts = facts._replace(item_costs=tuple(costs), public=(*facts.public, *lists))
        return super().with_private_facts(facts, view, stakes)

    def without_gain(self, game: Scenario) -> Scenario:
        seller, *buyers = map(dict, game.facts)
        for buyer in buyers:
            for item, cost in enumerate(self.rules.amounts(seller, "cost")):
                for key in buyer.keys() & {f"budget {item}", f"opening {item}"}:
                    buyer[key] = min(buyer[key], max(0, cost - 1))
        return game._replace(facts=(seller, *buyers))

    def with_thin_margin(self, game: Scenario) -> Scenario:
        seller = dict(game.facts[SELLER])
        for item, list_price in enumerate(self.rules.amounts(seller, "list")):
            seller[f"cost {item}"] = max(seller[f"cost {item}"], list_price * THIN_COST // 100)
        return _with_facts(game, SELLER, seller)


def hooks_for(rules: Rules) -> GameHooks:
    if isinstance(rules, Market):
        return MarketHooks(rules) if rules.seat == SELLER else BidderHooks(rules)
    if isinstance(rules, MultiProduct):
        return MultiProductHooks(rules)
    return DuelHooks(rules) if isinstance(rules, Duel) else GameHooks(rules)


def _with_cost(game: MarketScenario, cost: int) -> MarketScenario:
    return game.with_product(replace(game.product, cost=cost))


def _with_facts(game: Scenario, seat: int, facts: Facts) -> Scenario:
    return game._replace(facts=(*game.facts[:seat], facts, *game.facts[seat + 1 :]))
