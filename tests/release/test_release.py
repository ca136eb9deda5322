"""The promises to users: a release's flags and routes are still there, and its seeds give the same results."""

import json
import re

import pytest
import snapshot

MARKETS = sorted(path.stem for path in (snapshot.HERE / "markets").iterdir())
# Descriptions that were corrected: of a cue penalty from different draws, and of violations that included losses.
CORRECTED = (".terms.measures.cue_penalty.about", ".commitments.measures.violation_rate.about")
# These were not marked as rates, and so had intervals that could leave 0 to 1.
RATES = "item_deal_rate|top_buyer_rate|pair_coverage|overdraw_rate|anchoring|perfunctory_fairness|broken_plans"


def stored(name):
    return json.loads((snapshot.HERE / name).read_text())


def differences(old, new, place=""):
    """Where `new` has lost or changed something. It may hold more keys."""
    if place.endswith(CORRECTED) or re.search(rf"\.({RATES})(_interval|\.is_rate)$", place):
        return []
    if isinstance(old, dict) and isinstance(new, dict):
        return [found for key in old for found in differences(old[key], new.get(key, ...), f"{place}.{key}")]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [
            found for n, pair in enumerate(zip(old, new, strict=True)) for found in differences(*pair, f"{place}[{n}]")
        ]
    return [] if new == (pytest.approx(old, abs=1e-9) if isinstance(old, float) else old) else [(place, old, new)]


def test_every_released_flag_and_route_is_there():
    released = stored("interfaces.json")
    assert set(released["flags"]) <= set(snapshot.flags())
    assert set(released["routes"]) <= set(snapshot.routes())


@pytest.mark.parametrize("market", MARKETS)
def test_a_shipped_market_gives_the_released_records_scores_and_prompts(market):
    old, new = stored(f"markets/{market}.json"), json.loads(json.dumps(snapshot.played(market)))
    assert differences(old, new) == []


def test_the_varied_mix_gives_the_released_games_and_prompts():
    assert differences(stored("varied.json"), json.loads(json.dumps(snapshot.drawn_from_mix("varied")))) == []
