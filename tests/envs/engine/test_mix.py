from collections import Counter

import pytest
from games import FEW, LAMP

from haggler import api
from haggler.agents.manifest import Exposure
from haggler.configs.errors import InputError
from haggler.envs.adapters.env import GameVectorEnv
from haggler.envs.catalog.load import load_catalog
from haggler.envs.engine.mix import load_mix
from haggler.envs.engine.registry import load_rules
from haggler.eval.suite import draw_rows

RANGED = {
    "mix": [{"cost": [0.8, 0.95], "ranges": {"buyers": [1, 4], "budgets": {"uniform": [[0.3, 0.9], [0.6, 1.2]]}}}]
}


def test_parts_are_drawn_by_weight():
    mix = load_mix({"mix": [{"name": "often", "weight": 3}, {"name": "seldom", "market": {"buyers": 1}}]})
    names = Counter(mix.draw_scenario(FEW, seed).market.name for seed in range(2000))
    assert names["often"] / 2000 == pytest.approx(0.75, abs=0.03)


def test_draws_fill_their_ranges_and_stay_within_them():
    mix = load_mix(RANGED)
    scenarios = [mix.draw_scenario([LAMP], seed) for seed in range(200)]
    assert {len(scenario.buyers) for scenario in scenarios} == {1, 2, 3, 4}
    assert all(8000 <= scenario.product.cost <= 9500 for scenario in scenarios)
    assert all(mix.parts[0].could_draw(scenario.market) for scenario in scenarios)
    assert scenarios == [mix.draw_scenario([LAMP], seed) for seed in range(200)]


@pytest.mark.parametrize("keys", [{"buyers": 5}, {"turns": 4}, {"budgets": {"uniform": [0.5, 1.3]}}, "bands"])
def test_a_stored_part_knows_what_it_could_not_have_drawn(keys):
    stored = Exposure.model_validate_json(Exposure.to(load_mix(RANGED).parts[0], FEW).model_dump_json())
    assert stored.could_draw(load_rules({"buyers": 2}))
    assert not stored.could_draw(load_rules(keys))


def test_the_demo_never_trains_on_what_the_suite_keeps_for_testing():
    parts = load_mix("varied").parts
    assert {name for part in parts for name, _ in part.market.counterpart} == {"reference", "population"}
    rows, _ = draw_rows("generalisation", load_rules("market"), FEW, "held-out", 1, 0)
    kept = [row.market for row in rows if row.axis == "strategies" or row.market.budgets.bands]
    assert len(kept) == 6
    assert not any(part.could_draw(market) for part in parts for market in kept)


def test_each_game_of_an_environment_has_the_words_and_moves_of_its_own_market():
    _, info = GameVectorEnv(16, [{"buyers": 1}, {"buyers": 2}]).reset(seed=0)
    found = {
        (view.market.buyers, len(moves), "A, B" in text)
        for view, moves, text in zip(info["view"], info["grammar"], info["instructions"], strict=True)
    }
    assert found == {(1, 103, False), (2, 205, True)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mix: []", "at least 1"),
        ("mix: [{wieght: 2}]", "did you mean 'weight'"),
        ("mix: [{weight: -1}]", "weight"),
        ("mix: [{}, {ranges: {buyers: [4, 2]}}]", "part 2: ranges.buyers: expected a range"),
        ("mix: [{ranges: {buyers: 3}}]", "ranges.buyers: expected a range"),
        ("mix: [{ranges: {byers: [1, 2]}}]", "did you mean 'buyers'"),
        ("mix: [{ranges: {buyers: [30, 40]}}]", "part 1.*buyers"),
        ("mix: [{ranges: {buyers: [1, 27]}}]", "part 1: ranges.buyers: .*less than or equal to 26"),
        ("mix: [{ranges: {budgets: {uniform: [[0.55, 1.5], [0.2, 0.7]]}}}]", "fewer than 1 in 10"),
        ("mix: [{cost: [0.5, 1.5]}]", "cost"),
        ("mix: [{cost: [0.9, 0.5]}]", "lower end first"),
        ("mix: [{}, {market: campsite}]", "one game in one dialect"),
        ("mix: [{market: varied}]", "a mix is for training"),
    ],
)
def test_a_bad_mix_names_its_file_and_its_fault(tmp_path, text, message):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"(?s)mine.yaml.*{message}"):
        load_mix(str(tmp_path / "mine.yaml"))


def test_a_range_of_costs_keeps_the_items_of_a_game_distinct():
    mix = load_mix({"mix": [{"market": "multi-product", "cost": [0.2, 0.3], "ranges": {"items": [2, 4]}}]})
    for seed in range(20):
        scenario = mix.draw_scenario(load_catalog(), seed)
        facts, items = scenario.facts[0], range(scenario.market.items)
        assert len({(facts[f"title {item}"], facts[f"list {item}"]) for item in items}) == len(items)
        assert all(0.2 <= facts[f"cost {item}"] / facts[f"list {item}"] <= 0.31 for item in items)


def test_make_env_plays_a_mix_against_the_counterpart_named():
    env = api.make_env(RANGED, counterpart="leaver")
    markets = [env.reset(seed=seed)[1]["view"].market for seed in range(30)]
    assert {market.buyers for market in markets} == {1, 2, 3, 4}
    assert {name for market in markets for name, _ in market.counterpart} == {"leaver"}
    assert env.step("quit")[2]


@pytest.mark.parametrize(
    "name",
    [
        *(f"adapter/{file}" for file in ("mix", "game", "file", "deep/market", "suite")),
        *("link", "folder/market", "twice"),
    ],
)
def test_code_named_by_a_file_that_came_with_an_adapter_is_not_run(tmp_path, name):
    adapter, ran, code = tmp_path / "adapter", tmp_path / "ran", tmp_path / "code.py"
    (adapter / "deep").mkdir(parents=True)
    (adapter / "haggler.json").write_text("{}")
    code.write_text(f"open({str(ran)!r}, 'w').close()\ndef buyer(view): ...")
    market = f"{{counterpart: 'py:{code}:buyer'}}"
    texts = {
        "own.yaml": market,
        "adapter/deep/market.yaml": market,
        "adapter/mix.yaml": f"mix: [{{market: {market}}}]",
        "adapter/game.yaml": f"mix: [{{market: '{code}:Game'}}]",
        "adapter/file.yaml": "mix: [{market: ../own.yaml}]",
        "adapter/suite.yaml": f"rows: [{{axis: strategies, market: {market}}}]",
    }
    for file, text in texts.items():
        (tmp_path / file).write_text(text)
    links = {"link.yaml": "adapter/deep/market.yaml", "folder": "adapter/deep", "twice.yaml": "adapter/blob.yaml"}
    for link, target in (links | {"adapter/blob.yaml": "../own.yaml"}).items():
        (tmp_path / link).symlink_to(target)
    with pytest.raises(InputError, match="came with an adapter"):
        if name == "adapter/suite":
            api.evaluate("probe", tmp_path / "out", suite=adapter / "suite.yaml", episodes=1)
        else:
            load_mix(str(tmp_path / f"{name}.yaml"))
    assert not ran.exists()
    load_mix(str(tmp_path / "own.yaml"))
    assert ran.exists()
