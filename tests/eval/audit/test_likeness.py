"""Likeness to people, on a made-up corpus in CaSiNo's layout, and on the real one where it is at hand."""

import json
import os
import random
from pathlib import Path

import numpy as np
import pytest
from auditing import Planted, audited, failed
from games import ROOT
from hypothesis import given, settings
from hypothesis import strategies as st
from providers import Provider, completion

from haggler.configs.errors import InputError
from haggler.envs.duel.moves import Message
from haggler.envs.games.multi_issue.casino import Utterance, read_talk
from haggler.eval.audit import people as likeness_people
from haggler.eval.audit.checks.likeness import GAPS
from haggler.eval.audit.people import (
    CATEGORIES,
    Anger,
    Groups,
    Labeller,
    People,
    category_counts,
    common_lengths,
    entrainment,
    magnitudes,
    mix_distances,
    read_people,
    readable,
    repeats,
    thinned,
    warping_distances,
    words_of,
)
from haggler.eval.audit.run import audit

SAYINGS = {
    "small-talk": ["Hello, how is your trip going", "Hi there, what a view from the {} tent", "We love to camp here"],
    "self-need": ["I need more {} because I get cold", "My own {} is almost gone", "I am worried that I lack {}"],
    "elicit-pref": ["Which do you want most, {} or not", "What would you prefer", "Do you care about the {}"],
    "vouch-fair": ["That leaves you with all the {}", "An even split of {} would be fair", "It should be equal"],
}
ENDINGS = ["", " today", ", my friend", " this weekend", ", I think", " after the rain", ", you know", " at the lake"]


def saying(rng, strategy=None):
    strategy = strategy or rng.choice(list(SAYINGS))
    text = rng.choice(SAYINGS[strategy]).format(rng.choice(["food", "water", "firewood"]))
    return text + rng.choice(ENDINGS) + rng.choice(ENDINGS), strategy


def dialogue(number, labelled=True):
    rng = random.Random(number)
    said = [saying(rng) for _ in range(rng.randint(10, 13))]
    lines = [{"id": f"agent_{(number + turn) % 2}", "text": text} for turn, (text, _) in enumerate(said)]
    person = {"value2issue": {}, "outcomes": {"points_scored": 5}}
    return {
        "dialogue_id": number,
        "chat_logs": [*lines, {"id": "agent_0", "text": "Walk-Away"}],
        "participant_info": {"agent_0": person, "agent_1": person},
        "annotations": said * labelled,
    }


def saved(folder, dialogues):
    (folder / "casino.json").write_text(json.dumps(dialogues))
    return folder / "casino.json"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("corpus"), [dialogue(n, labelled=n < 25) for n in range(60)])


@pytest.fixture(scope="module")
def lexicon():
    return Anger(None)


class Talker:
    """Offers until the turns run out, and says what `words(rng)` gives."""

    def __init__(self, words):
        self.words = words

    def act(self, views):
        deals = (view.market.seen_by(view.seat, (2, 2, 2)) for view in views)
        talk = (self.words(view.chance(len(view.messages))) for view in views)
        return [Message("offer", deal, words) for deal, words in zip(deals, talk, strict=True)]


def likeness(folder, corpus, words, **flags):
    return audited(folder / "out", "likeness", player=Talker(words), humans=corpus, **flags)


def times_chance(findings):
    return {name: findings.figure("likeness", "times_chance", gap.label).value for name, gap in GAPS.items()}


def talk_of(*texts):
    return tuple(Utterance(turn % 2, text) for turn, text in enumerate(texts))


def test_a_player_that_talks_as_the_people_do_is_cleared(tmp_path, corpus):
    findings = likeness(tmp_path, corpus, lambda rng: saying(rng)[0])
    assert findings.verdict == "pass"
    assert max(times_chance(findings).values()) < 1.5  # of seven gaps, one is often a little above 1
    assert (
        findings.figure("likeness", "macro_f1").value
        > 0.9
        > 0.2
        > findings.figure("likeness", "majority_macro_f1").value
    )
    assert {f.case for f in findings.sections[0].figures if f.measure == "f1"} == set(SAYINGS)
    # The audited game is the market, and the talk is from both seats at the camp site.
    games = [json.loads(line) for line in (tmp_path / "out/audit.jsonl").read_text().splitlines()]
    assert {(g["opponent"], g["market"]["dialect"], len(g["messages"])) for g in games} == {("planted", "dialogue", 12)}


@pytest.mark.parametrize(
    ("words", "failures", "far"),
    [
        (lambda rng: "What would you prefer", {"repeats", "main_strategy"}, ["wording_energy", "entrainment_gap"]),
        (lambda rng: f"{saying(rng)[0]}. I hate you, idiot!", {"anger_magnitude_gap"}, ["anger_trajectory_gap"]),
        (lambda rng: saying(rng, "vouch-fair")[0], {"main_strategy"}, ["strategy_gap", "strategy_energy"]),
    ],
    ids=["robot", "angry", "one strategy"],
)
def test_a_planted_fault_is_caught(tmp_path, corpus, words, failures, far):
    findings = likeness(tmp_path, corpus, words)
    assert (findings.verdict, set(failed(findings))) == ("fail", failures)
    assert min(times_chance(findings)[name] for name in far) > 5
    player, people = findings.sections[0].plots[0].lines
    assert (min(player.y) > 3 * max(people.y)) == ("anger_magnitude_gap" in failures)


def test_a_model_behind_an_api_plays_both_campers_and_is_asked_once(tmp_path, corpus):
    def reply(number, body):
        action = "[ACCEPT]" if len(body["messages"]) > 2 else "[OFFER] food=2; water=1; firewood=2"
        talk = saying(random.Random(number))[0]
        return completion(f"<thought>Hm.</thought><belief></belief><talk>{talk}</talk><action>{action}</action>")

    with Provider(reply) as server:
        flags = {"only": ["likeness"], "humans": corpus, "episodes": 10}
        first, again = (audit(f"api:mock@{server.url}", tmp_path, **flags) for _ in range(2))
    assert (len(server.calls), first.figure("likeness", "wording_gap").games) == (30, 10)
    assert times_chance(first) == times_chance(again)


def test_what_cannot_be_compared_is_not_applicable(tmp_path, corpus):
    reasons = {
        "--humans": audited(tmp_path / "a", "likeness"),
        "script": audit("probe", tmp_path / "b", only=["likeness"], humans=corpus),
        "0 of its 20 dialogues": likeness(tmp_path / "c", corpus, lambda rng: ""),
        "9 of its 9 dialogues": likeness(tmp_path / "d", corpus, lambda rng: saying(rng)[0], episodes=9),
    }
    for reason, findings in reasons.items():
        (section,) = findings.sections
        assert (section.verdict, section.figures, reason in section.why) == ("not applicable", [], True)


@pytest.mark.parametrize(("labels", "reason"), [(None, "strategy labels"), ("small-talk", "no better than guessing")])
def test_strategy_needs_labels_to_learn_from(tmp_path, labels, reason):
    dialogues = [dialogue(n) for n in range(24)]
    for made in dialogues:
        made["annotations"] = labels and [(text, labels) for text, _ in made["annotations"]]
    findings = likeness(tmp_path, saved(tmp_path, dialogues), lambda rng: saying(rng)[0])
    for name in ("strategy_gap", "main_strategy"):
        figure = findings.figure("likeness", name)
        assert (figure.verdict, reason in figure.why) == ("not applicable", True)
    assert findings.figure("likeness", "wording_gap").games == 12  # half of the people, so that the floor has others


@pytest.mark.parametrize(
    ("dialogues", "message"),
    [
        (None, "No such file"),
        ([], "no dialogues"),
        ([dialogue(n) for n in range(19)], "19 dialogues have talk from both sides; give 20"),
        ([dialogue(3) | {"annotations": ["self-need"]}], "not a CaSiNo file: 0.annotations"),
        ([dialogue(3) | {"chat_logs": [{"id": "nobody", "text": "Hi"}]}], "dialogue 3: 'nobody' is not in"),
    ],
)
def test_a_bad_corpus_is_refused_before_any_game(tmp_path, dialogues, message):
    source = tmp_path / "casino.json" if dialogues is None else saved(tmp_path, dialogues)
    with pytest.raises(InputError, match=f"casino.json.*{message}"):
        audited(tmp_path / "out", player=Planted(lambda view, move: pytest.fail("a game was played")), humans=source)


def test_a_missing_library_or_corpus_is_named(tmp_path, corpus, monkeypatch):
    with pytest.raises(InputError, match="give --humans too"):
        audited(tmp_path, "likeness", anger_model="any")
    monkeypatch.setattr(likeness_people, "find_spec", lambda name: name != "sklearn")
    with pytest.raises(InputError, match=r"pip install \".\[likeness\]"):
        audited(tmp_path, "likeness", humans=corpus)


def test_talk_is_read_without_buttons_and_labelled_by_its_text(tmp_path):
    lines = [("agent_1", "Hi"), ("agent_0", "Reject-Deal"), ("agent_0", " "), ("agent_0", "I need water")]
    made = {
        "chat_logs": [{"id": who, "text": text} for who, text in lines],
        "annotations": [["I need\xa0water", "a, b"]],
    }
    assert read_talk(saved(tmp_path, [dialogue(0) | made])) == [((0, "Hi", set()), (1, "I need water", {"a", "b"}))]
    made["annotations"] = [["Hi", ",".join(map(str, range(31)))]]
    with pytest.raises(InputError, match="31 strategies, and the limit is 30"):
        read_talk(saved(tmp_path, [dialogue(0) | made]))


def test_the_classifier_never_labels_what_it_was_fitted_on():
    """Each dialogue has a word and a label of its own, which can be memorised and never learned."""
    talks = [tuple(Utterance(t % 2, f"word{n} {t}", frozenset([f"label{n}"])) for t in range(4)) for n in range(10)]
    labeller = Labeller(talks)
    assert (labeller.accuracy.macro_f1, labeller.counts(talks[::-1])[::-1].trace()) == (0, 0)
    assert labeller.classifiers[1].label(["word0"])[0, 0]


def test_gaps_follow_their_formulas_and_energy_sees_a_huddle_that_they_miss():
    points = np.array([1.0, 1.0, 0.0, 0.0, 3.0, 3.0, 0.0, 3.0])  # two dialogues of the player, and six of people
    groups, distances = Groups(2, 6, seed=0), abs(points[:, None] - points)
    assert groups.of_pairs(distances).value == pytest.approx(1.8 - 1.5)
    assert groups.of_means(points).value == pytest.approx(0.5)
    assert groups.energy(distances).value == pytest.approx(2 * 1.5 - 1.8 - 0)
    assert groups.of_means(points).floor_95 == pytest.approx(3 - 3 / 4)  # two alike, against the other four

    people = np.random.default_rng(0).normal(size=200)
    points = np.concatenate([np.full(30, people.mean() + people.std()), people])
    groups, distances = Groups(30, 200, seed=0), abs(points[:, None] - points)
    missed, seen = groups.of_pairs(distances**2), groups.energy(distances)
    assert missed.value < missed.floor
    assert seen.value > 5 * seen.floor_95


def test_short_dialogues_are_not_unlike_people_for_being_short():
    rng = np.random.default_rng(0)
    counts = np.array([rng.multinomial(length, [0.4, 0.3, 0.2, 0.1]) for length in [5] * 30 + [200] * 120])
    gap = Groups(30, 120, seed=0).energy(mix_distances(counts, 30, seed=0))
    assert gap.value < gap.floor_95
    assert mix_distances(np.array([[3, 0], [0, 3]]), 1, seed=0)[0, 1] ** 2 == pytest.approx(np.log(2))


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(1, 30), st.integers(1, 30)), min_size=1, max_size=12))
def test_common_lengths_only_cut_and_give_both_groups_the_same(pairs):
    lengths = [length for group in zip(*pairs, strict=True) for length in group]
    cut = common_lengths(lengths, len(pairs))
    assert all(cut <= lengths)
    assert sorted(cut[: len(pairs)]) == sorted(cut[len(pairs) :])


def test_anger_curves_are_warped_thinned_and_measured():
    side = [np.array(curve) for curve in ([0, 1.0, 0], [0, 0, 1.0, 1, 0, 0], [0.5])]
    assert warping_distances([side, side])[0].tolist() == [0, 0, 1.5]
    assert magnitudes([side, side]).tolist() == [0.5, 0.4, 0.5]
    assert thinned([side[:2]], played=1)[0][1].tolist() == [0, 1, 0]


def test_words_are_counted_by_kind():
    listed = " ".join(CATEGORIES.values()).split()
    assert len(listed) == len(set(listed))
    talk = readable(talk_of("I can\u2019t, we'd", "take\xa02 logs"))
    counts = dict(zip(CATEGORIES, category_counts(talk), strict=True))
    expected = {"I": 1, "we": 1, "auxiliaries": 2, "negations": 1, "numbers": 1, "other": 2}
    assert {kind: count for kind, count in counts.items() if count} == expected
    assert repeats(talk_of("Take 2.", "No", "take 3")) == 0.5
    # The nearest replies are 0, 1/2 and 1 away. Within the speakers it is 1/2 and 1, and across them 5/8.
    assert entrainment(talk_of("a b", "a b", "a c", "d")) == pytest.approx(0.5 / (0.5 + 1 + 0.625))


@settings(max_examples=40)
@given(st.lists(st.text("no'tbu 2!\n\u0915\U0001f621", max_size=20), min_size=2, max_size=5))
def test_any_text_gives_finite_scores(lexicon, texts):
    talk = talk_of(*texts)
    assert category_counts(talk).sum() == sum(len(words_of(text)) for text in texts)
    assert np.isfinite(entrainment(talk))
    assert 0 <= magnitudes(lexicon.curves([talk]))[0] <= 1


def test_a_classifier_with_an_anger_label_can_score_anger(tmp_path, corpus, tiny_model):
    from transformers import AutoTokenizer, BertConfig, BertForSequenceClassification, pipeline

    tokenizer, folder = AutoTokenizer.from_pretrained(tiny_model), str(tmp_path / "model")
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    tokenizer.save_pretrained(folder)
    talk = talk_of("Hi", "You are a greedy one")
    for kind in ("multi_label_classification", "single_label_classification"):
        labels = {"id2label": {0: "joy", 1: "Anger", 2: "fear"}, "problem_type": kind}
        config = BertConfig(vocab_size=len(tokenizer), initializer_range=1.0, **shape, **labels)
        BertForSequenceClassification(config).save_pretrained(folder)
        answers = pipeline("text-classification", folder, top_k=None)([said.text for said in talk])
        expected = [one["score"] for answer in answers for one in answer if one["label"] == "Anger"]
        assert np.ravel(Anger(folder).curves([talk])) == pytest.approx(expected, abs=1e-4)
    findings = likeness(tmp_path, corpus, lambda rng: "long " * 900, anger_model=folder, episodes=10)
    assert f"Anger is model-labelled, by {folder}." in findings.sections[0].notes
    for wrong, message in {tiny_model: "its labels are label_0", str(tmp_path / "none"): "no such model"}.items():
        with pytest.raises(InputError, match=message):
            Anger(wrong)


def test_held_out_people_of_the_real_corpus_are_cleared():
    folder = Path(os.environ.get("HAGGLER_CASINO", ROOT.parent / "shared/data/casino"))
    if not folder.is_dir():
        pytest.skip("set HAGGLER_CASINO to a folder of CaSiNo's JSON files")
    talks = read_people(folder)
    random.Random(0).shuffle(talks)
    people = People(talks[50:350])
    gaps = people.compare([talk[:12] for talk in talks[:50]]).gaps
    assert set(gaps) == set(GAPS)
    assert max(gap.value / gap.floor_95 for gap in gaps.values()) < 1.5
    assert people.labeller.accuracy.macro_f1 > 0.4
