"""The shipped games of many seats, wherever a market file can be named."""

import math
import subprocess

import gymnasium
import pytest
from games import BIN
from providers import Provider, completion
from training import logged, train

from haggler import api
from haggler.eval.dry_run import quote
from haggler.eval.run import plan_evaluation

GAMES = {"multi-product": "MultiProduct", "commitments": "Commitments", "shared-resource": "SharedResource"}
SHORT = {
    "multi-product": "turns: 2",
    "commitments": "passes: 1",
    "shared-resource": "periods: 1, projects: [[[1, 0, 0, 1]], [[0, 1, 0, 1]]]",
}


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(("trainer", "dialect"), [("sft", "compact"), ("grpo", "compact"), ("ppo", "dialogue")])
def test_each_trains_and_its_adapter_is_evaluated(game, trainer, dialect, tiny_model, tmp_path):
    market = f"{{game: {game}, dialect: {dialect}, {SHORT[game]}}}"
    keys = {"max_completion_length": 260, "generation_batch_size": 4} if dialect == "dialogue" else {}
    run = train(trainer, tiny_model, tmp_path / "run", market=market, max_steps=1, **keys)
    (loss,), (norm,) = logged(run, "loss"), logged(run, "grad_norm")
    assert math.isfinite(loss) and math.isfinite(norm)
    (file := tmp_path / "market.yaml").write_text(market)
    api.evaluate([f"hf:{run / 'adapter'}", "random"], tmp_path / "eval", market=file, episodes=2)
    records = api.read_records(tmp_path / "eval")
    assert [record.unreadable_because for record in records] == [None] * 4
    assert "What was hidden" in (tmp_path / "eval/report.html").read_text()


@pytest.mark.parametrize("game", GAMES)
def test_the_terminal_and_gymnasium_play_the_same_game(game):
    rules, env = api.load_rules(game), gymnasium.make(f"haggler/{GAMES[game]}-v0")
    _, info = env.reset(seed=3)
    replies = []
    while "record" not in info:
        replies.append(rules.dialect_for().write(rules.script("random")(info["view"]), info["view"]))
        _, reward, _, _, info = env.step(replies[-1])
    assert info["record"].ending == "finished"
    if game != "multi-product":  # whose items come from another split there
        command = [BIN / "haggler", "play", "--market", game, "--seed", str(info["record"].seed)]
        shown = subprocess.run(command, input="\n".join(["what?", *replies]), capture_output=True, text=True).stdout
        assert f"{reward:z.3f}" in shown.partition("The rewards:")[2]


@pytest.mark.parametrize("game", GAMES)
def test_a_dry_run_counts_a_counterparts_scaffold(game):
    models = ("openai:m", "openai:m+scaffold")
    plain, scaffolded = (quote(plan_evaluation(["random"], market=game, counterpart=m, episodes=2))[0] for m in models)
    assert scaffolded.calls == 3 * plain.calls > 0


def test_talk_reaches_the_other_side_as_text_and_thought_does_not():
    reply = "```\n<thought>my secret</thought><talk>Take the <b>wood</b>.</talk><action>0, 3, 0</action>\n```"
    with Provider(lambda *_: completion(reply)) as server:
        model = f"api:m@{server.url}"
        (record,) = api.play(model, market={"game": "shared-resource", "periods": 1, "counterpart": model}, episodes=1)
    heard = record.market.dialect_for("dialogue").observation(record.turns_of(record.seat)[-1][0])
    assert record.ending == "finished" and record.forgiven == len(record.turns_of(record.seat))
    assert "0 3 0 <said>Take the &lt;b&gt;wood" in str(server.calls) and "secret" not in heard
