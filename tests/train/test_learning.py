"""What a tiny model really learns: to earn more, and to write its moves with no mask."""

import json
import re
from statistics import fmean

import pytest
from training import logged, make_trainer, train

from haggler import api
from haggler.envs.engine.records import read_records
from haggler.train.publish import EXAMPLE, pack

# One offer to one buyer, who would pay $8 or $9 and bids the cost. To quit or accept earns nothing.
ONE_OFFER = {"buyers": 1, "turns": 1, "opening": 0.1, "paces": [[100]], "budgets": {"uniform": [0.8, 0.9]}}
BATCH = {"per_device_train_batch_size": 32, "generation_batch_size": 32, "games_per_product": 32}


@pytest.fixture
def one_offer(tmp_path):
    (tmp_path / "shop.csv").write_text("sku,title,list_price,cost\nM1,Mug,10.00,1.00\n")

    def keys(dialect):
        market = json.dumps(ONE_OFFER | {"dialect": dialect})
        return BATCH | {"market": market, "catalog": tmp_path / "shop.csv", "chat_template_path": "terse"}

    return keys


def legal_rewards(run):
    """The mean reward of each batch's games without a violation, which a fall in violations cannot raise."""
    pairs = zip(logged(run, "games/reward"), logged(run, "games/violation_rate"), strict=True)
    return [(reward + violations) / (1 - violations) for reward, violations in pairs]


@pytest.mark.parametrize("dialect", ["compact", "dialogue"])
@pytest.mark.parametrize("trainer", ["grpo", "ppo"])
def test_outcomes_alone_raise_the_reward(tiny_model, tmp_path, one_offer, trainer, dialect):
    steps = {"compact": 16, "dialogue": 24}[dialect]
    keys = {"max_steps": steps, "learning_rate": 5e-3, "lr_scheduler_type": "constant", "empty_tags": "thought talk"}
    run = train(trainer, tiny_model, tmp_path / "run", **keys, **one_offer(dialect))
    for rewards in (logged(run, "games/reward"), legal_rewards(run)):
        assert fmean(rewards[-4:]) > rewards[0] + 0.2
    if (trainer, dialect) == ("ppo", "compact"):
        assert min(logged(run, "value_loss")[-4:]) < logged(run, "value_loss")[0]
    assert not (run / "wandb").exists()


def test_an_adapter_that_learned_without_prose_plays_without_it(tiny_model, tmp_path, one_offer):
    keys = one_offer("dialogue") | {"empty_tags": "thought talk", "max_steps": 1}
    del keys["generation_batch_size"]
    run = train("sft", tiny_model, tmp_path / "run", **keys)
    taught, played = read_records(run / "samples.jsonl"), api.play(f"hf:{run}/adapter", episodes=2)
    replies = [move.reply for record in (*taught, *played) for move in record.moves_of(0)]
    assert len(replies) == 4
    assert all("<thought></thought>" in reply and "<talk></talk>" in reply for reply in replies)


def test_a_warm_start_chooses_only_what_its_form_leaves_open(tiny_model, tmp_path):
    trainer = make_trainer("sft", tiny_model, tmp_path, market="dialogue", critic="solver", empty_tags="thought talk")
    for row in trainer.games(range(4)):
        assert 0 < len(row.decisions) < len(row.written) / 2


def cards_first_move(run, out, capsys):
    """What the published card's own snippet prints, as the market reads it."""
    pack(run, "shop/seller", out)
    (snippet,) = re.findall(r"```python\n(.*?)```", (out / "README.md").read_text(), re.DOTALL)
    capsys.readouterr()
    exec(snippet.replace("shop/seller", str(out)), {})
    market = api.load_rules(out / "market.yaml").model_copy(update={"strict_replies": True})
    view = market.longest_game(EXAMPLE)[0]
    move = market.dialect_for().read(capsys.readouterr().out, view)
    return move, market.violation(view, move)


@pytest.mark.parametrize(
    ("trainer", "keys"),
    [("sft", {}), ("grpo", {"imitation_weight": 1, "warm_start_share": 0.5, "num_generations": 2})],
)
def test_the_cards_snippet_makes_a_legal_move_with_no_mask(tiny_model, tmp_path, capsys, trainer, keys):
    keys = keys | {"market": "{buyers: 2, turns: 3}", "max_steps": 40, "learning_rate": 1e-2}
    run = train(trainer, tiny_model, tmp_path / "run", **keys)
    move, violation = cards_first_move(run, tmp_path / "out", capsys)
    assert (move.kind, violation) == ("offer", None)
    assert "may break the form" not in (tmp_path / "out/README.md").read_text()


def test_without_the_form_loss_an_adapter_needs_its_mask_and_its_card_says_so(tiny_model, tmp_path, capsys):
    keys = {"market": "{buyers: 2, turns: 3}", "max_steps": 40, "learning_rate": 1e-2}
    run = train("sft", tiny_model, tmp_path / "run", form_weight=0, **keys)
    assert cards_first_move(run, tmp_path / "out", capsys)[0].kind == "unreadable"
    assert "may break the form" in (tmp_path / "out/README.md").read_text()
