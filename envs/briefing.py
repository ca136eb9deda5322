"""How a market's buyers are drawn, in words: what the solver knows, and what training teaches an adapter."""

from haggler.envs.rules import Market
from haggler.envs.scripted_buyers import SCRIPTS


def briefing(market: Market) -> str:
    def share(step: int) -> str:
        return f"{100 * step / market.price_steps:g}%"

    ranges = ", ".join(f"{share(steps[0])} to {share(steps[-1])}" for steps in market.budget_steps)
    dealt = "one range for each buyer, dealt in random order" if market.budgets.bands else "independently"
    total = sum(weight for _, weight in market.counterpart)
    habits = " ".join(
        f"{'Each' if weight == total else f'With chance {weight / total:.0%}, a'} buyer {SCRIPTS[strategy].habit}."
        for strategy, weight in market.counterpart
    )
    if market.models_decide:
        scripted = f" The others are scripts. {habits}" * (not all(member.decides for member in market.buyer_models))
        habits = f"Buyers may be language models, which read your words and never pay above their budgets.{scripted}"
    else:
        habits += " No buyer is moved by words."
    lines = [
        f"Budgets are drawn uniformly from {ranges} of the list price, {dealt}, in steps of {share(1)}.",
        habits,
    ]
    if "standard rule" in habits:
        lines.append(
            f"The standard rule: a buyer opens at O = {share(market.opening_step)} of list, and has drawn, uniformly, "
            f"a pace from {[list(pace) for pace in market.paces]} and a shade from {list(market.shades)}, in percent. "
            "On your k-th message to it, its limit is O + (budget - O) * pace[k], rounded down to a step. It accepts "
            "any offer up to that limit, and otherwise bids O + (limit - O) * shade, rounded down to a step."
        )
    return "\n".join(lines)
