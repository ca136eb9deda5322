"""The brief's error in a party's priorities, beside asking for a ranking: python -m haggler.scripts.bench.brief [SEED]

A simulated party misjudges each thing that it weighs by a random factor, afresh in every answer, and slips outright
in one answer of twenty. Its ranking has the same misjudgements and no slips. Error is the sum of the gaps from its true
priorities.
"""

import sys
from collections.abc import Callable
from typing import cast

import numpy as np

from haggler.agents.brief.interview import QUESTIONS
from haggler.agents.brief.preferences import Array, Estimator
from haggler.envs.engine.registry import load_rules
from haggler.envs.games.multi_issue.game import MultiIssue

PARTIES, SLIPS = 200, 0.05
Population = Callable[[np.random.Generator], Array]
POPULATIONS: dict[str, Population] = {
    "any priorities": lambda rng: rng.dirichlet(np.ones(4)),
    "procurement's own": lambda rng: (weights := rng.integers([3, 1, 1, 1], 7)) / weights.sum(),
}


def errors(population: Population, noise: float, parties: int, seed: int) -> dict[str, float]:
    """The mean error of the brief, and of the two usual ways to turn a ranking into weights."""
    market, rng = cast(MultiIssue, load_rules("procurement")), np.random.default_rng(seed)
    ranks = np.arange(1, len(market.issues) + 1)
    by_rank = {"rank centroid": (1 / ranks)[::-1].cumsum()[::-1] / len(ranks), "rank sum": ranks[::-1] / ranks.sum()}
    found: dict[str, list[float]] = {name: [] for name in ("brief", *by_rank)}
    for _ in range(parties):
        truth, estimator = population(rng), Estimator(market, 0)
        for _ in range(QUESTIONS):
            if question := estimator.next_question():
                first, second = (truth[step.issue] * step.size * rng.lognormal(0, noise) for step in question)
                estimator.observe(question, float(rng.random() < 0.5 if rng.random() < SLIPS else first > second))
        places = (-truth * rng.lognormal(0, noise, len(truth))).argsort().argsort()
        for name, estimate in {"brief": estimator.priorities, **{n: w[places] for n, w in by_rank.items()}}.items():
            found[name].append(np.abs(estimate - truth).sum())
    return {name: float(np.mean(values)) for name, values in found.items()}


if __name__ == "__main__":
    for title, population in POPULATIONS.items():
        for noise in (0.1, 0.2, 0.4):
            means = errors(population, noise, PARTIES, seed=int(sys.argv[1]) if sys.argv[1:] else 1)
            cut = 1 - means["brief"] / min(means["rank centroid"], means["rank sum"])
            shown = ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())
            print(f"{title}, noise {noise}: {shown}; {cut:.0%} below the better ranking", flush=True)
