"""The engine, a folder for each game, catalogues, and the Gymnasium environments."""

import gymnasium

# One class serves every game. The ids differ only in the market file that they start from.
for _name, _market in {
    "Market": "market",
    "Duel": "buy-sell",
    "Bilateral": "buy-sell",
    "MultiIssue": "procurement",
    "Supply": "supply",
    "MultiProduct": "multi-product",
    "Commitments": "commitments",
    "SharedResource": "shared-resource",
}.items():
    gymnasium.register(
        f"haggler/{_name}-v0",
        entry_point="haggler.envs.adapters.env:GameEnv",
        vector_entry_point="haggler.envs.adapters.env:GameVectorEnv",
        # Our environment checks the order of calls itself, and a test runs Gymnasium's checker on every game.
        order_enforce=False,
        disable_env_checker=True,
        kwargs={"market": _market},
    )
