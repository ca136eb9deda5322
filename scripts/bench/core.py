"""Benchmarks the environment and the solver, on one core: python -m haggler.scripts.bench.core"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # read when numpy loads

import time
from statistics import median

import gymnasium

from haggler.agents.solver.induction import Solution, solve
from haggler.envs.catalog.load import load_catalog
from haggler.envs.market.rules import load_market

GAMES = 5000
DIALOGUE_REPLY = "<thought>Hm.</thought><target>{}</target><talk>A fair price.</talk><action>[SELL] {}</action>"


def steps_per_second(market: str) -> float:
    """Whole games through gymnasium.make, with resets, parsing, observations and records all on the clock."""
    env = gymnasium.make("haggler.envs:haggler/Market-v0", market=market)
    steps, start = 0, time.perf_counter()
    for seed in range(GAMES):
        _, info = env.reset(seed=seed)
        price = info["view"].product.list_price * 9 // 1000
        for buyer in "ABCABCA":
            steps += 1
            if env.step(f"{buyer}90" if market == "market" else DIALOGUE_REPLY.format(buyer, price))[2]:
                break
    return steps / (time.perf_counter() - start)


def main() -> None:
    market, products = load_market(), load_catalog()[:50]
    seconds = []
    for product in products:
        start = time.perf_counter()
        Solution(market, product.list_price, product.cost)
        seconds.append(time.perf_counter() - start)
    print(f"First solve, which also builds the market's belief graph: {seconds[0]:.3f} s")
    print(f"Later solves: median {median(seconds[1:]):.3f} s, slowest {max(seconds[1:]):.3f} s")
    solve(market, products[0])
    start = time.perf_counter()
    for _ in range(1000):
        solve(market, products[0])
    print(f"From the cache: {(time.perf_counter() - start) * 1000:.0f} microseconds")
    for name in ("market", "dialogue"):
        print(f"Environment, {load_market(name).dialect} dialect: {steps_per_second(name):,.0f} steps a second")


if __name__ == "__main__":
    main()
