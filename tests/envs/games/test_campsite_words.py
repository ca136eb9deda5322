"""A counterpart in `campsite` that says what a person said, and the benchmark of what that is worth."""

import itertools
import json

import pytest
from training import train

from haggler import api
from haggler.envs.engine.core import chat_of
from haggler.envs.engine.records import parse_record

RANKINGS = list(itertools.permutations(["Food", "Water", "Firewood"]))
CAMPSITE = api.load_rules("campsite").model_dump() | {"dialect": "dialogue"}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """In CaSiNo's layout. Each of 60 people plays once with each ranking, and says who they are."""
    dialogues = []
    for number, (pair, ranking) in enumerate(itertools.product(range(30), RANKINGS)):
        ages = {"mturk_agent_1": 20 + pair, "mturk_agent_2": 50 + pair}
        texts = "I am {}.", f"Most {ranking[0]} and least {ranking[2]} <please>", "A late secret."
        lines = [{"id": name, "text": text.format(age)} for text in texts for name, age in ages.items()]
        person = {"value2issue": dict(zip(["High", "Medium", "Low"], ranking, strict=True))}
        people = {n: person | {"outcomes": {"points_scored": 5}, "demographics": {"age": a}} for n, a in ages.items()}
        dialogues.append({"dialogue_id": number, "chat_logs": lines, "participant_info": people})
    folder = tmp_path_factory.mktemp("casino")
    (folder / "casino.json").write_text(json.dumps(dialogues))
    return folder


def played(corpus, split="held-out", **keys):
    return api.play("tough-trader", market=CAMPSITE | {"corpus": str(corpus)} | keys, episodes=40, split=split)


def heard(record):
    return "".join(message.talk for message in record.moves_of(1 - record.seat))


def is_true(record):
    most, _, least = record.market.needs(record.facts[1 - record.seat])
    return f"most {most} and least {least}" in heard(record).lower()


def test_the_words_are_true_muted_or_shuffled_and_change_no_draw_or_move(corpus):
    own, muted, shuffled = (played(corpus, words=words) for words in ("own", "muted", "shuffled"))
    assert all(map(is_true, own)) and not any(map(heard, muted))
    assert all(map(heard, shuffled)) and sum(map(is_true, shuffled)) < 15
    plain = api.play("tough-trader", market="campsite", episodes=40)
    for games in (own, muted, shuffled):
        assert [(game.deal, game.reward) for game in games] == [(game.deal, game.reward) for game in plain]
    prompt = str(chat_of(own[0].turns_of(own[0].seat)[-1][0]))
    assert prompt.count("I am ") == 1 and "&lt;please&gt;" in prompt and "secret" not in prompt
    assert not any(message.talk for game in own for message in game.moves_of(game.seat))


def test_no_speaker_is_heard_in_two_splits(corpus):
    speakers = [{heard(game)[:7] for game in played(corpus, split)} for split in ("train", "validation", "held-out")]
    assert min(map(len, speakers)) > 1 and len(set.union(*speakers)) == sum(map(len, speakers))


def test_a_record_opens_without_the_corpus_and_wrong_keys_are_named(corpus, tmp_path):
    record = played(corpus)[0]
    assert heard(parse_record(record.to_json().replace(str(corpus), "gone"), "")) == heard(record)
    with pytest.raises(api.InputError, match="no dialogues"):
        played(tmp_path)
    with pytest.raises(api.InputError, match="only 'dialect: dialogue' shows words"):
        played(corpus, dialect="compact")
    with pytest.raises(api.InputError, match="none without a `corpus`"):
        api.load_rules(CAMPSITE | {"words": "muted"})


def test_the_benchmark_gives_every_row(corpus, tiny_model, tmp_path, capsys):
    from haggler.scripts.bench import words

    words.main(corpus, tmp_path, None, episodes=2, steps=1)
    keys = {"market": tmp_path / "campsite.yaml", "max_steps": 1, "per_device_train_batch_size": 2}
    run = train(
        "grpo", tiny_model, tmp_path / "run", config="campsite", generation_batch_size=2, num_generations=2, **keys
    )
    capsys.readouterr()
    words.main(corpus, tmp_path, [str(run)], episodes=2, steps=1)
    table = capsys.readouterr().out
    assert "top need in 100%" in table
    assert [table.count(label) for label in ("adapter`, ", "| Value network, ", "| `tough-trader`")] == [3, 3, 1]
