"""The games' rules, their dialects, scripted counterparts, catalogues and Gymnasium classes."""

import gymnasium

import haggler.compat.finder  # noqa: F401  (earlier releases' import paths)

gymnasium.register(
    "haggler/Market-v0",
    entry_point="haggler.envs.adapters.single:MarketEnv",
    vector_entry_point="haggler.envs.adapters.vector:MarketVectorEnv",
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
        entry_point="haggler.envs.adapters.duel:DuelEnv",
        vector_entry_point="haggler.envs.adapters.duel:DuelVectorEnv",
        kwargs={"market": _market},
    )
