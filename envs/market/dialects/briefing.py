"""How a market's counterparts are drawn, in words: what the solver knows, and what training teaches an adapter."""

from typing import TYPE_CHECKING

from haggler.envs.market.buyers.scripted import habit_of
from haggler.envs.market.dialects.reworded import swap
from haggler.envs.market.roles import ROLES

if TYPE_CHECKING:
    from haggler.envs.market.rules import Market

# The rules are told of buyers. For a learner who buys, these turn each statement round, in this order.
_MIRRORED = {
    "at a random share of its budget": "at a random distance above its cost",
    "within its budget more readily the lower": "that covers its cost more readily the higher",
    "asked for more than its budget": "offered less than its cost",
    "asked above its budget": "offered less than its cost",
    "upper half": "lower half",
    "raises it, up to": "lowers it, down to",
    "come down": "come up",
    "pay above": "sell below",
    "of list": "of the best price",
    "rounded down": "rounded up",
    "up to that limit": "down to that limit",
    "bids": "asks",
    "budget": "cost",
    "buyer": "seller",
    "Buyer": "Seller",
}


def briefing(market: "Market") -> str:
    role = ROLES[market.role]

    def real(step: int) -> int:
        return market.real_price(step, market.price_steps)

    def share(steps: int) -> str:
        return f"{100 * steps / market.price_steps:g}%"

    ends = (sorted([real(steps[0]), real(steps[-1])]) for steps in market.budget_steps)
    ranges = ", ".join(f"{share(low)} to {share(high)}" for low, high in ends)
    dealt = f"one range for each {role.other}, dealt in random order" if market.budgets.bands else "independently"
    total = sum(weight for _, weight in market.counterpart)
    habits = " ".join(
        f"{'Each' if weight == total else f'With chance {weight / total:.0%}, a'} buyer {habit_of(strategy)}."
        for strategy, weight in market.counterpart
    )
    if market.models_decide:
        scripted = (
            f" The others are scripts. {habits}" if not all(member.decides for member in market.buyer_models) else ""
        )
        habits = f"Buyers may be language models, which read your words and never pay above their budgets.{scripted}"
    elif not (market.opponent_code or market.seated_players):
        habits += " No buyer is moved by words."
    if "standard rule" in habits:
        habits += (
            f"\nThe standard rule: a buyer opens at O = {share(real(market.opening_step))} of list, and has drawn, "
            f"uniformly, a pace from {[list(pace) for pace in market.paces]} and a shade from {list(market.shades)}, "
            "in percent. On your k-th message to it, its limit is O + (budget - O) * pace[k], rounded down to a step. "
            "It accepts any offer up to that limit, and otherwise bids O + (limit - O) * shade, rounded down to a step."
        )
    return (
        f"{role.their_limit.capitalize()}s are drawn uniformly from {ranges} of the {role.public_price}, {dealt}, "
        f"in steps of {share(1)}.\n{swap(habits, _MIRRORED) if market.role == 'buyer' else habits}"
    )
