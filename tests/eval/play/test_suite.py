from collections import defaultdict

import pytest
from games import FEW, game_after, offer
from providers import Provider, bargain, completion
from training import train
from typer.testing import CliRunner

from haggler.configs.errors import InputError
from haggler.configs.files import locate
from haggler.envs.catalog.load import load_catalog
from haggler.envs.catalog.products import split_of
from haggler.envs.engine.records import read_records
from haggler.envs.market.dialects.reworded import DIALECTS, REWORDED
from haggler.envs.market.rules import Market, load_market
from haggler.eval.run import evaluate
from haggler.eval.suite import draw_rows
from haggler.scripts.cli import app

BRIEF = {"max_steps": 1, "max_completion_length": 2, "per_device_train_batch_size": 1}


def not_held_out(summary):
    return {result["market"] for result in summary["results"] if result["held_out"] is False}


def test_each_row_changes_one_axis_and_every_player_meets_the_same_draws(tmp_path):
    summary = evaluate(["probe", "accept-first", "optimal"], tmp_path, suite="held-out", episodes=3)
    draws = defaultdict(lambda: defaultdict(list))
    for episode in read_records(tmp_path / "episodes.jsonl"):
        draws[episode.market.name][episode.player].append(episode.scenario)
    assert all(games == by_player["probe"] for by_player in draws.values() for games in by_player.values())

    keys = {"strategies": {"counterpart"}, "budgets": {"budgets"}, "size": {"buyers", "turns"}, "wording": {"wording"}}
    axes = {result["market"]: result["axis"] for result in summary["results"] if result["axis"] != "talk"}
    assert set(axes.values()) == {"products", "categories", "prices", *keys}
    for name, axis in axes.items():
        games = draws[name]["probe"]
        changed = {key for key, value in games[0].market if value != getattr(Market(), key)} - {"name"}
        assert (len(changed), changed <= keys.get(axis, set())) == (axis in keys, True)
        assert {(g.seed, g.product.sku) for g in games} == {(g.seed, g.product.sku) for g in draws["market"]["probe"]}

    no_deal = {
        r["player"]: (r["deal_rate"], r["reward"], r["available"])
        for r in summary["results"]
        if r["market"] == "no deal"
    }
    assert no_deal == {"probe": (0, 0, 0), "accept-first": (0, -1, 0), "optimal": (0, 0, 0)}


def test_what_an_adapter_trained_on_is_never_called_held_out(tiny_model, tmp_path):
    plain = train("sft", tiny_model, tmp_path / "plain", market="dialogue", **BRIEF) / "adapter"
    summary = evaluate([f"hf:{plain}"], tmp_path / "a", market="market", suite="held-out", episodes=1)
    assert {result["held_out"] for result in summary["results"]} == {True}

    # Two more stages. The last has a catalogue too small to split, made of a held-out product of another trade.
    (tmp_path / "mix.yaml").write_text("counterpart: {reference: 1, leaver: 1}\nturns: 4\nwording: reworded\n")
    mixed = train("grpo", plain, tmp_path / "mixed", market=tmp_path / "mix.yaml", max_steps=2) / "adapter"
    games = {episode.market.name: episode.product for episode in read_records(tmp_path / "a/episodes.jsonl")}
    line = f"{games['market'].sku},Thing,{games['prices x1000'].list_price / 100},1,{games['other trades'].category}"
    (tmp_path / "shop.csv").write_text(f"sku,title,list_price,cost,category\n{line}\n")
    (tmp_path / "bands.yaml").write_text(f"{locate('markets', 'bands').read_text()}dialect: dialogue\n")
    last = train(
        "sft", mixed, tmp_path / "last", market=tmp_path / "bands.yaml", catalog=tmp_path / "shop.csv", **BRIEF
    )
    summary = evaluate([f"hf:{last / 'adapter'}"], tmp_path / "b", market="market", suite="held-out", episodes=1)
    seen = {"market", "other trades", "prices x1000", "leaver", "4 turns", "reworded", "three bands"}
    assert not_held_out(summary) == seen
    assert (tmp_path / "b/report.html").read_text().count("not held out") >= len(seen)


def test_what_a_compact_adapter_cannot_see_is_not_held_out(tiny_model, tmp_path):
    (tmp_path / "candid.yaml").write_text("counterpart: candid\n")
    run = train("grpo", tiny_model, tmp_path / "run", market=tmp_path / "candid.yaml", max_steps=2)
    flags = {"suite": "held-out", "market": tmp_path / "candid.yaml", "episodes": 1}
    summary = evaluate([f"hf:{run / 'adapter'}"], tmp_path / "out", **flags)
    assert not_held_out(summary) == {"other trades", "prices x1000", "candid", "candid, no talk", "taciturn"}


def test_a_category_can_be_kept_out_of_training_and_named_in_a_suite(tiny_model, tmp_path):
    run = train("sft", tiny_model, tmp_path / "run", hold_out_categories="[tools, home]", market="dialogue", **BRIEF)
    rows = "".join(f"- {{axis: categories, name: {name}, categories: [{name}]}}\n" for name in ("tools", "kitchen"))
    (tmp_path / "suite.yaml").write_text(f"rows:\n{rows}")
    summary = evaluate([f"hf:{run / 'adapter'}"], tmp_path / "out", suite=tmp_path / "suite.yaml", episodes=2)
    assert [result["held_out"] for result in summary["results"]] == [True, False]
    assert all(e.product.category == e.market.name for e in read_records(tmp_path / "out/episodes.jsonl"))
    with pytest.raises(InputError, match="no category 'tool'; did you mean 'tools'"):
        train("grpo", tiny_model, tmp_path / "x", hold_out_categories="tool")


def test_training_products_are_not_held_out_for_anyone(tmp_path):
    assert split_of(FEW[0].sku) != "held-out"
    assert not_held_out(evaluate(["probe"], tmp_path / "small", catalog=FEW, episodes=9)) == {"market"}
    assert not_held_out(evaluate(["probe"], tmp_path / "train", split="train", episodes=2)) == {"market"}
    assert not_held_out(evaluate(["probe"], tmp_path / "held-out", episodes=2)) == set()


def test_a_run_folder_stands_for_its_checkpoints(tiny_model, tmp_path):
    run = train("sft", tiny_model, tmp_path / "run", save_steps=2)
    shown = CliRunner().invoke(app, ["eval", f"a={run}", "--episodes", "2", "--out", str(tmp_path / "out")]).stdout
    players = [episode.player for episode in read_records(tmp_path / "out/episodes.jsonl")]
    assert (players[::2], "a checkpoint-2 reaches" in shown) == (
        [f"hf:{run}/checkpoint-{step}" for step in (2, 4)],
        True,
    )


def test_removing_the_talk_shows_what_a_seller_owed_to_it(tmp_path):
    def needs_talk(number, body):
        heard = "<said>" in body["messages"][1]["content"]
        return completion(bargain(body["messages"]) if heard else "I am lost without words.")

    with Provider(needs_talk) as server:
        flags = {"market": Market(counterpart="candid"), "catalog": FEW, "episodes": 12, "without_talk": True}
        effects = evaluate([f"api:mock@{server.url}", "probe"], tmp_path, told="no", **flags)["talk_effects"]
    assert [(effect["verdict"], effect["reward"] > 1) for effect in effects] == [
        ("better", True),
        ("too close to call", False),
    ]


@pytest.mark.parametrize("name", DIALECTS)
def test_a_reworded_prompt_differs_in_every_message_and_keeps_every_number(name):
    view = game_after(offer(0, 10000), offer(0, 10000)).view(0)
    for usual, other in zip(DIALECTS[name].chat(view), REWORDED[name].chat(view), strict=True):
        assert (usual == other) == (usual["role"] == "assistant")
        assert [*filter(str.isdigit, usual["content"])] == [*filter(str.isdigit, other["content"])]


def test_a_row_that_does_not_fit_the_market_is_left_out_and_said_so():
    rows, notes = draw_rows("held-out", load_market("bands"), load_catalog(), "held-out", 1, 0)
    assert "5 buyers" not in [row.market.name for row in rows]
    assert "5 buyers: budgets: 3 bands for 5 buyers" in notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rows: [{axis: size, market: {buyer: 2}}]", "row 1: unknown key 'buyer'; did you mean 'buyers'"),
        ("rows: [{axis: weather}]", "axis: Input should be"),
        ("rows: [{axis: size}, {axis: size}]", "a name of its own"),
        ("rows: [{axis: categories, categories: [toys]}]", "no category 'toys'"),
        ("rows: [{axis: strategies, market: {counterpart: liar}}]", "counterpart.*'bluffer'"),
        ("", "rows: Field required"),
    ],
)
def test_a_bad_suite_is_refused(tmp_path, text, message):
    (tmp_path / "suite.yaml").write_text(text)
    with pytest.raises(InputError, match=rf"suite\.yaml.*{message}"):
        evaluate(["probe"], tmp_path / "out", suite=tmp_path / "suite.yaml")
