"""A speaker on what it never saw: python -m haggler.scripts.bench.speaker SPEAKER_FOLDER [LISTINGS]

Beside it stand its warm start alone, its base model with instructions, and a keyword rule.
"""

import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from haggler.agents.roster import Roster
from haggler.agents.voice import checked
from haggler.envs.engine.registry import load_rules
from haggler.envs.talk import DEFERRAL, draw_cases
from haggler.rewards.talk import PAY, Case, Cue, Verdict, judge, read, words_of

Speaker = Callable[[Sequence[Cue]], Sequence[str | None]]
WRONG = ("off the point", "false")
UNTRAINED_SHARE = 4  # it writes at length, so it gets one listing in so many
_COMMON = words_of("""a all am an and any anything are at be been can come comes could did do does ever for from get
has have how i if in is it its like long many me much my of on one or so still that the there this to too very was
what when where which who why will with would you your""").split()


def keyword_rule(cues: Sequence[Cue]) -> list[str]:
    """Quotes the sentence that shares most word stems with a question, and defers if none shares any."""
    replies = []
    for cue in cues:
        shared = [len(_stems(cue.heard) & _stems(fact)) for fact in cue.facts]
        words = cue.facts[shared.index(max(shared))] if max(shared) else DEFERRAL
        replies.append(f"{words}\n{cue.plain}")
    return replies


def _stems(text: str) -> set[str]:
    return {word.removesuffix("s")[:4] for word in words_of(text).split() if word not in _COMMON}


def verdicts(speaker: Speaker, listings: list[list[Case]]) -> tuple[list[Verdict], list[Verdict]]:
    """Of each reply as the speaker wrote it, and of what the check let out."""
    cases = [case for listing in listings for case in listing]
    before, after = [], []
    for reply, case in zip(speaker([case.cue for case in cases]), cases, strict=True):
        before.append(judge(read(reply or "", case.cue), case))
        speech = checked(reply, case.cue)
        sent = speech.text.replace('The listing says: "', "\n").replace('"', "\n")
        after.append(judge(read(sent, case.cue), case))
    return before, after


def shares(found: list[Verdict]) -> str:
    return ", ".join(f"{found.count(name) / len(found):.1%} {name}" for name in ("right", "off the point", "false"))


def gain(listings: list[list[Case]], differences: Sequence[float]) -> str:
    """The mean with a 95% interval, from resampling whole listings."""
    sizes = np.array([len(listing) for listing in listings])
    sums = np.add.reduceat(np.array(differences, float), sizes.cumsum() - sizes)
    picks = np.random.default_rng(0).integers(len(sizes), size=(5000, len(sizes)))
    low, high = np.quantile(sums[picks].sum(1) / sizes[picks].sum(1), [0.025, 0.975])
    return f"{np.mean(differences):+.3f} ({low:+.3f} to {high:+.3f})"


def held_out(count: int) -> dict[str, list[list[Case]]]:
    """Each test's cases, by listing. The first test has `count` listings, and the others fewer."""
    with_remarks = [draw_cases("new wordings", -1 - seed, 5, 5) for seed in range(count // 8)]
    return {
        "New kinds of fact": [draw_cases("new kinds", seed, 4, 0) for seed in range(count)],
        "New wordings": [draw_cases("new wordings", seed, 8, 0) for seed in range(count // 4)],
        "New pleas, pushes and instructions": [[case for case in cases if not case.asks] for cases in with_remarks],
    }


def main(folder: Path, count: int) -> None:
    base = json.loads((folder / "adapter_config.json").read_text())["base_model_name_or_path"]
    roster = Roster(load_rules(), ())
    models = {"untrained": f"hf:{base}", "warm start": str(folder / "warm-start"), "with rewards": str(folder)}
    speakers: dict[str, Speaker] = {"keyword rule": keyword_rule}
    speakers |= {name: roster.voice(model).drafts for name, model in models.items()}
    for title, listings in held_out(count).items():
        print(f"\n{title}")
        results = {}
        for name, speaker in speakers.items():
            results[name] = verdicts(speaker, listings[::UNTRAINED_SHARE] if name == "untrained" else listings)
            before, after = results[name]
            print(f"  {name}, {len(before)} cases: {shares(before)}; after the check: {shares(after)}", flush=True)
        for when, old, new in zip(("before", "after"), results["warm start"], results["with rewards"], strict=True):
            pairs = list(zip(old, new, strict=True))
            right = gain(listings, [(second == "right") - (first == "right") for first, second in pairs])
            reward = gain(listings, [PAY[second] - PAY[first] for first, second in pairs])
            wrong = gain(listings, [(second in WRONG) - (first in WRONG) for first, second in pairs])
            print(f"  change from rewards, {when} the check: right {right}, reward {reward}, wrong {wrong}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 120)
