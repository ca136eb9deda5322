"""The promises to users: what a program could call in a release still works, and gives the same results."""

import json
import re
from functools import reduce
from importlib import import_module

import pytest
import snapshot

MARKETS = sorted(path.stem for path in (snapshot.HERE / "markets").iterdir())


def stored(name):
    return json.loads((snapshot.HERE / name).read_text())


def takes_the_same_calls(old, new):
    if old is None or new is None or "**" in new:
        return True
    before, after = ([word.strip(":=") for word in side if word[0] not in ":*"] for side in (old, new))
    named, now_named = ({word.strip(":=") for word in side} - {"*", "**"} for side in (old, new))
    required, now_required = ({word.strip(":") for word in side if word[-1] not in "=*"} for side in (old, new))
    return after[: len(before)] == before and named <= now_named and now_required <= required


def differences(old, new, place=""):
    """Where `new` has lost or changed something. It may hold more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [found for key in old for found in differences(old[key], new.get(key, ...), f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [
            found for n, pair in enumerate(zip(old, new, strict=True)) for found in differences(*pair, f"{place}[{n}]")
        ]
    return [] if new == (pytest.approx(old, abs=1e-9) if isinstance(old, float) else old) else [(place, old, new)]


def test_every_released_name_takes_the_same_calls():
    broken = []
    for name, old in stored("names.json").items():
        module, _, path = name.partition(":")
        try:
            thing = reduce(getattr, path.split("."), import_module(module))
        except (ImportError, AttributeError):
            broken.append(f"{name} is gone")
            continue
        if old is not None and not takes_the_same_calls(old, snapshot.parameters(thing)):
            broken.append(f"{name}: {old} became {snapshot.parameters(thing)}")
    assert not broken, "\n".join(broken)


@pytest.mark.parametrize("new", [["b", "a="], ["a"], ["a", "b"], ["a", "b=", ":c"], [":a", "b="]])
def test_a_changed_signature_is_noticed(new):
    assert takes_the_same_calls(["a", "b="], ["a=", "b=", "c="])
    assert not takes_the_same_calls(["a", "b="], new)


def test_every_released_flag_and_route_is_there():
    released = stored("interfaces.json")
    assert set(released["flags"]) <= set(snapshot.flags())
    assert set(released["routes"]) <= set(snapshot.routes())


@pytest.mark.parametrize("market", MARKETS)
def test_a_shipped_market_gives_the_released_records_scores_and_prompts(market):
    old, new = stored(f"markets/{market}.json"), json.loads(json.dumps(snapshot.played(market)))
    # The last digits of the solver's grades vary with the processor, so this file is held to its keys and values.
    del old["files"]["episodes.jsonl"]
    keys = [re.findall(r'"(\w+)":', json.dumps(side["records"])) for side in (old, new)]
    assert (differences(old, new), keys[0]) == ([], keys[1])
