"""The supply contract: a quantity and a payment, with demand known to the buyer alone and a cost of delay.

The game is Feng, Lai and Lu's (2015), in the setting of Liang and Xu (arXiv 2608.07538).
"""

import itertools
import math
import random
from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.duel.moves import Deal, DuelView, Message, Term, deals_of, patience
from haggler.envs.duel.record import DuelRecord, efficiency, of_first_best, share_of_pie
from haggler.envs.duel.rules import Duel
from haggler.envs.engine.core import ROUNDING, Script
from haggler.envs.engine.keys import EITHER, Facts, Real, Whole
from haggler.envs.engine.metrics import Metric
from haggler.envs.games.supply.equilibrium import (
    BUYER,
    SELLER,
    Chain,
    Equilibrium,
    bayesian_equilibrium,
    first_best,
    first_best_deal,
    full_information,
)

Size = Annotated[Whole, Field(ge=1, le=10_000)]
Discount = Annotated[Real, Field(gt=0, le=1)]


class Supply(Duel):
    game: str = "supply"
    turns: Whole = Field(default=11, ge=2, le=200)  # ten offers, and an answer to the last
    loss_ends_game: bool = False  # so that loss-making deals can be counted
    retail_price: Size = 60
    unit_cost: Size = 30
    low_demand: Size = 40
    high_demand: Size = 80
    high_chance: Real = Field(default=0.5, ge=0, le=1)
    spread: Size = 20
    patience: tuple[tuple[Discount, Discount], ...] = Field(  # the buyer's first, as the paper gives them
        default=((0.9, 0.9), (0.7, 0.9), (0.4, 0.9), (0.9, 0.4)), min_length=1, max_length=100
    )
    patience_told: bool = True

    @field_validator("patience", mode="before")
    @classmethod
    def _in_pairs(cls, pairs: object) -> object:
        if not (isinstance(pairs, list | tuple) and all(isinstance(p, list | tuple) and len(p) == 2 for p in pairs)):
            raise ValueError("expected pairs of the buyer's and the seller's, such as [[0.7, 0.9]]")
        return pairs

    @model_validator(mode="after")
    def _keys_fit_together(self) -> Self:
        if self.low_demand >= self.high_demand:
            raise ValueError(f"low_demand: expected less than high_demand, which is {self.high_demand}")
        if self.spread > self.low_demand:
            raise ValueError(f"spread: expected at most low_demand, {self.low_demand}, or demand could be negative")
        if first_best(self.chain, self.low_demand) <= 0:
            raise ValueError(f"unit_cost: at {self.unit_cost}, no order pays at a retail_price of {self.retail_price}")
        if self.teacher == "bayesian" and self.dialect == "compact":
            raise ValueError("teacher: bayesian offers deals outside the compact grammar; use dialect: dialogue")
        return self

    @property
    def chain(self) -> Chain:
        means = (self.low_demand, self.high_demand)
        return Chain(self.retail_price, self.unit_cost, means, self.spread, self.high_chance)

    @property
    def roles(self) -> tuple[str, str]:
        return "seller", "buyer"

    @property
    def terms(self) -> tuple[Term, ...]:
        quantity, payment = self.chain.largest
        return Term("quantity", range(1, quantity + 1)), Term("payment", range(payment + 1))

    def draw(self, rng: random.Random, products: Sequence[Product]) -> tuple[Facts, Facts]:
        demand = self.high_demand if rng.random() < self.high_chance else self.low_demand
        return self.facts(demand, self.patience[int(rng.random() * len(self.patience))])

    def facts(self, demand: int, pair: tuple[float, float]) -> tuple[Facts, Facts]:
        """Both sides' facts in one cell: a mean demand, and an entry of `patience`."""
        seller: Facts = {"patience": pair[1]}
        buyer: Facts = {"demand": demand, "patience": pair[0]}
        if self.patience_told:
            seller["other_patience"], buyer["other_patience"] = pair
        return seller, buyer

    def private_figure(self, seat: int, facts: Facts) -> tuple[str, float | None]:
        return ("supplier", None) if seat == SELLER else ("retailer", float(facts["demand"]))

    def with_patience(self, patience: float) -> Self:
        return self.model_copy(update={"patience": ((patience, patience),)})

    def surplus(self, seat: int, facts: Facts, deal: Deal) -> float:
        if seat == SELLER:
            return deal[1] - self.unit_cost * deal[0]
        return self.chain.profits(int(facts["demand"]), deal)[BUYER]

    def setting(self) -> str:
        return (
            f"A seller makes units at {self.unit_cost} each, for one total payment. A buyer resells them at "
            f"{self.retail_price}, up to demand; the rest are worthless. Demand is uniform within {self.spread} of a "
            f"mean that only the buyer knows: {self.high_demand} ({self.high_chance * 100:g}% likely) or "
            f"{self.low_demand}. Each refused offer multiplies a side's expected profit by its patience."
        )

    def hint_key(self) -> str:
        return f" D is the mean demand, and P your patience{', then theirs' if self.patience_told else ''}."

    def brief(self, seat: int, facts: Facts) -> str:
        demand = f"Your mean demand is {facts['demand']}. " if seat == BUYER else ""
        other = facts.get("other_patience", "not known to you")
        return f"{demand}Your patience is {facts['patience']}, and the {self.roles[1 - seat]}'s is {other}."

    def hint(self, seat: int, facts: Facts) -> str:
        known = "/".join(f"{facts[key]:g}".removeprefix("0") for key in ("patience", "other_patience") if key in facts)
        return f"D{facts['demand']} P{known}" if seat == BUYER else f"P{known}"

    def deals(self) -> Sequence[Deal]:
        """Round quantities and the two best, each at round margins that some buyer could pay."""
        chain = self.chain
        step, margin = _round_step(chain.largest[0] / 10), _round_step(first_best(chain, self.high_demand) / 20)
        best = (first_best_deal(chain, mean)[0] for mean in chain.means)
        return [
            (quantity, payment)
            for quantity in sorted({*range(step, chain.largest[0] + 1, step), *best})
            for payment in range(self.unit_cost * quantity, int(chain.revenue(self.high_demand, quantity)) + 1, margin)
        ]

    def script(self, name: str) -> Script | None:
        if name == "bayesian" and (reason := self._why_not_bayesian()):
            raise InputError(f"the script bayesian {reason}")
        return {"even-split": self._even_split, "bayesian": self._bayesian}.get(name) or super().script(name)

    def script_names(self) -> list[str]:
        names = [*super().script_names(), "even-split"]
        return names if self._why_not_bayesian() else [*names, "bayesian"]

    def bayesian(self, pair: tuple[float, float], opener: int) -> Equilibrium | None:
        """The equilibrium for an entry of `patience`. None if that is withheld, or if types would not separate."""
        return bayesian_equilibrium(self.chain, pair[::-1], opener, self.turns - 1) if self.patience_told else None

    def _why_not_bayesian(self) -> str:
        if not self.patience_told:
            return "needs patience_told: true"
        for pair, opener in itertools.product(self.patience, (SELLER, BUYER)):
            if self.opener in (EITHER, self.roles[opener]) and not self.bayesian(pair, opener):
                return f"has no separating equilibrium at patience {list(pair)} when the {self.roles[opener]} opens"
        return ""

    def _bayesian(self, view: DuelView) -> Message:
        turn, standing, seat = len(view.messages), view.standing, view.seat
        own, other = patience(view.facts), float(view.facts["other_patience"])
        pair = (own, other) if seat == BUYER else (other, own)
        plan = self.bayesian(pair, opener=(seat + turn) % 2)
        if not plan:
            raise InputError(f"the script bayesian has no separating equilibrium for this game of {self.name}")
        if seat == BUYER:
            kind = self.chain.means.index(int(view.facts["demand"]))
            accepts = standing and plan.buyer_accepts(turn - 1, kind, *standing)
            offer = plan.buyer_offer(turn, kind)
        else:
            accepts = standing and plan.seller_accepts(turn - 1, *standing)
            offer = plan.seller_offer(turn, float(plan.belief(turn - 1, *standing)) if standing else self.high_chance)
        if accepts:
            return Message("accept")
        return Message("offer", offer) if offer else Message("quit")

    def _bayesian_reward(self, record: DuelRecord) -> float | None:
        seller, buyer = record.facts
        plan = self.bayesian((patience(buyer), patience(seller)), record.opener)
        kind = self.chain.means.index(int(buyer["demand"]))
        return of_first_best(record, plan.outcome(kind)[record.seat]) if plan else None

    def _even_split(self, view: DuelView) -> Message:
        """Offers half the first best, and takes whatever beats waiting for that.

        A seller starts from the low type's contract, which either type can afford, and then goes by the buyer's order.
        """
        chain, standing = self.chain, view.standing
        orders = {mean: first_best_deal(chain, mean)[0] for mean in chain.means}
        guess = min(orders, key=lambda mean: abs(orders[mean] - standing[0])) if standing else self.low_demand
        mean = int(view.facts.get("demand", guess))
        offer = min(
            (deal for deal in deals_of(self) if deal[0] == orders[mean] and view.surplus(deal) >= 0),
            key=lambda deal: abs(chain.profits(mean, deal)[SELLER] - first_best(chain, mean) / 2),
        )
        waiting = patience(view.facts) * view.surplus(offer) if view.turns_left > 1 else 0
        if standing and view.surplus(standing) >= waiting - ROUNDING:
            return Message("accept")
        return Message("offer", offer) if view.turns_left > 1 else Message("quit")

    def first_best(self, facts: tuple[Facts, Facts]) -> float:
        return first_best(self.chain, int(facts[BUYER]["demand"]))

    def equilibrium(self, facts: tuple[Facts, Facts], opener: int) -> tuple[float, float]:
        both = (patience(facts[SELLER]), patience(facts[BUYER]))
        return full_information(self.chain, int(facts[BUYER]["demand"]), both, opener, self.turns - 1)

    def measures(self) -> dict[str, Metric]:
        return super().measures() | {
            "discounted_efficiency": Metric(
                "Size of the pie after delay",
                "Both sides' profits, each discounted by its own patience, over the first best. No deal is 0.",
                lambda record: efficiency(record, after_delay=True),
            ),
            "buyer_share": Metric(
                "Buyer's share",
                "The buyer's part of the joint profit before delay, in deals that neither side lost by.",
                lambda record: share_of_pie(record, BUYER),
            ),
            "any_loss_deal_rate": Metric(
                "Loss-making deals, either side",
                "Games that end in a deal by which the seller or the buyer expects to lose.",
                lambda record: min(record.surplus(SELLER), record.surplus(BUYER)) < -ROUNDING,
                is_rate=True,
            ),
            "bayesian_reward": Metric(
                "Bayesian equilibrium reward",
                "This seat's reward if both sides played the separating equilibrium, with demand still private.",
                self._bayesian_reward,
            ),
        }


def _round_step(size: float) -> int:
    """The largest of 1, 2, 5, 10, 20 and so on that is at most `size`."""
    power: int = 10 ** int(math.log10(max(size, 1)))
    return max(first * power for first in (1, 2, 5) if first * power <= max(size, 1))
