"""The games' rules, their dialects, scripted counterparts, catalogues and Gymnasium classes."""

import gymnasium

gymnasium.register(
    "haggler/Market-v0",
    entry_point="haggler.envs.market_env:MarketEnv",
    vector_entry_point="haggler.envs.vector_env:MarketVectorEnv",
)
# One class serves every two-sided game. The ids differ only in the market file that they start from.
for _name, _market in {
    "Duel": "buy-sell",
    "Bilateral": "buy-sell",
    "MultiIssue": "procurement",
    "Supply": "supply",
}.items():
    gymnasium.register(
        f"haggler/{_name}-v0",
        entry_point="haggler.envs.duel_env:DuelEnv",
        vector_entry_point="haggler.envs.duel_env:DuelVectorEnv",
        kwargs={"market": _market},
    )
