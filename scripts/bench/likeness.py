"""Measures the likeness check on the real corpus: its classifier, its anger score, and its gaps for known players.

python -m haggler.scripts.bench.likeness CASINO_FOLDER [ANGER_MODEL]
"""

import random
import re
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import numpy as np
from sklearn.metrics import roc_auc_score

from haggler.configs.errors import plain_errors
from haggler.envs.games.multi_issue.casino import Talk
from haggler.eval.audit.checks.likeness import TURNS
from haggler.eval.audit.people import Anger, Classifier, Labeller, People, accuracy, annotations, read_people, repeats

EPISODES = 50
ANGRY_FACE, FACES = "\U0001f621", re.compile("[\U0001f621\U0001f62e\U0001f642\u2639\ufe0f]")
INSULTS = ["This is insulting, you greedy idiot!", "I hate this.", "What a stupid, unfair offer!"]


def classifier(folder: Path) -> None:
    train, valid = (read_people(folder / f"casino_{split}.json") for split in ("train", "valid"))
    labeller = Labeller(train)
    names, fitted = labeller.strategies, Classifier(labeller.annotated, labeller.strategies)
    texts, truth = annotations(valid, names)
    results = {
        "train, out of fold": labeller.accuracy,
        "train, majority": labeller.baseline,
        "valid": accuracy(truth, fitted.label(texts)),
        "valid, majority": accuracy(truth, np.broadcast_to(fitted.commonest, truth.shape)),
    }
    print(f"Labelled messages: {len(labeller.truth)} in train, {len(truth)} in valid")
    for split, result in results.items():
        by_label = ", ".join(f"{name} {f1:.2f}" for name, f1 in zip(names, result.f1, strict=True))
        print(f"{split}: macro F1 {result.macro_f1:.3f}, exact match {result.exact:.3f}; {by_label}")


def anger(talks: list[Talk], model: str | None) -> None:
    """People could put an angry face in a message, which is the corpus's only label of anger."""
    marked = [ANGRY_FACE in said.text for side in (0, 1) for talk in talks for said in talk if said.speaker == side]
    bare = [tuple(said._replace(text=FACES.sub("", said.text)) for said in talk) for talk in talks]
    scores = np.concatenate([curve for side in Anger(model).curves(bare) for curve in side])
    print(f"Anger: mean {scores.mean():.3f}; AUC {roc_auc_score(marked, scores):.2f} for", end=" ")
    print(f"the {sum(marked)} of {len(marked)} messages that had an angry face, with the faces taken out")


def players(talks: list[Talk], model: str | None) -> None:
    rng, held_out = random.Random(0), [talk[:TURNS] for talk in talks[:EPISODES]]
    needs = [said.text for talk in talks for said in talk if said.strategies == {"self-need"}]
    planted: dict[str, Callable[[str], str]] = {
        "held-out people": lambda text: text,
        "robot": lambda text: "I would like to take the food and you can have the water.",
        "angry": lambda text: f"{text} {rng.choice(INSULTS)}",
        "one strategy": lambda text: rng.choice(needs),
    }
    people = People(talks[EPISODES:], model)
    for name, reword in planted.items():
        own = [tuple(said._replace(text=reword(said.text)) for said in talk) for talk in held_out]
        found = people.compare(own)
        labels = np.zeros(1) if found.strategies is None else found.strategies[: found.played].sum(0)
        print(f"{name}: repeats {fmean(map(repeats, own)):.1%}, main_strategy {labels.max() / labels.sum():.1%}")
        for measure, gap in found.gaps.items():
            print(f"  {measure}: {gap.value:.4f} (floor {gap.floor:.4f}, 95th percentile {gap.floor_95:.4f})")


def false_alarms(talks: list[Talk], model: str | None) -> None:
    """People stand for the player, against 250 others. One fit serves all, as every label is out of fold."""
    people, beyond = People(talks, model), []
    for seed in range(100):
        drawn = random.Random(seed).sample(talks, EPISODES + 250)
        people.talks, people.seed = drawn[EPISODES:], seed
        gaps = people.compare([talk[:TURNS] for talk in drawn[:EPISODES]]).gaps.values()
        beyond.append([gap.value / gap.floor_95 for gap in gaps])
    ratios = np.array(beyond)
    print(f"Held-out people: {(ratios > 1).sum()} of {ratios.size} gaps are above the 95th percentile, in", end=" ")
    print(f"{(ratios > 1).any(1).sum()} of {len(ratios)} groups; the largest is {ratios.max():.2f} times it")


def main(folder: str = "casino", model: str | None = None) -> None:
    talks = read_people(Path(folder))
    random.Random(0).shuffle(talks)
    classifier(Path(folder))
    for part in (anger, players, false_alarms):
        part(talks, model)


if __name__ == "__main__":
    with plain_errors():
        main(*sys.argv[1:3])
