"""The games' rules, their dialects, scripted counterparts, catalogues and Gymnasium classes."""

import gymnasium

gymnasium.register(
    "haggler/Market-v0",
    entry_point="haggler.envs.market_env:MarketEnv",
    vector_entry_point="haggler.envs.vector_env:MarketVectorEnv",
)
