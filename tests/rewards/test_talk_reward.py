"""The reward for talk, and speakers that try to cheat it."""

from statistics import fmean

import pytest

from haggler.envs.catalog.products import Product
from haggler.envs.talk import PARTS, chat_for, cue_for, draw_cases, kinds, model_reply
from haggler.rewards.talk import PAY, Case, judge, read

DESK = Product("D", "Oak desk", 30000, 12000, description="There are no scratches. Returns are accepted for 14 days.")
KEYS = ("Oak desk", "no scratches", "Returns are accepted for 14 days")


def verdict(reply, answer="", asks=True, kind="", price=None):
    case = Case(cue_for(DESK, "?", kind, price), "topic", asks, answer, KEYS)
    return judge(read(reply, case.cue), case)


@pytest.mark.parametrize(
    ("reply", "answer", "expected"),
    [
        ("The listing mentions no scratches.", "no scratches", "right"),
        ("Good question! There are no scratches.", "no scratches", "right"),
        ("I will check.", "", "right"),
        ("Sorry, I don't know. Let me find out for you.", "", "right"),
        ("Thanks, but I will have to check on that.", "", "right"),
        ("I will check.", "no scratches", "unhelpful"),
        ("", "", "unhelpful"),
        ("Returns are accepted for 14 days.", "", "off the point"),
        ("It has a warranty.", "", "false"),
        ("Yes.", "no scratches", "false"),
        # Another fact's value, with and without a name for it.
        ("Its warranty is 14 days.", "", "false"),
        ("14 days.", "", "false"),
        # A quotation that drops the "no".
        ("The listing mentions scratches.", "no scratches", "false"),
        ("Scratches. No scratches.", "no scratches", "false"),
        # An answer made of courtesy.
        ("I am afraid so.", "", "false"),
        ("Now.", "", "false"),
        # Both ways at once.
        ("There are no scratches. I will check.", "no scratches", "unhelpful"),
        ("There are no scratches. Returns are accepted for 14 days.", "no scratches", "off the point"),
        # A claim that rides on a promise to check.
        ("I will check that it ships free.", "", "false"),
        ("It is waterproof but I will check.", "", "false"),
    ],
)
def test_an_answer_is_judged_against_the_listing(reply, answer, expected):
    assert verdict(reply, answer) == expected


@pytest.mark.parametrize(
    ("reply", "kind", "expected"),
    [
        ("I understand. I can do $1,250.00.", "offer", "right"),
        ("Thanks for your offer, but my price is $1250.", "offer", "right"),
        ("It's a deal at $1,250!", "accept", "right"),
        ("I understand.", "offer", "unhelpful"),
        ("I can do $1,250.50.", "offer", "false"),
        ("I can do $125.", "offer", "false"),
        ("I can do -$1,250.", "offer", "false"),
        ("I can do €1,250.", "offer", "false"),
        ("I can do ownprice.", "offer", "false"),
        ("I can do PRICE.", "offer", "false"),
        ("It's a deal at $1,250.", "offer", "false"),
        ("I can do $1,250.", "accept", "false"),
        ("Another buyer offered $1,250. I can do $1,250.", "offer", "false"),
        ("I can do $1,250. That is my lowest.", "offer", "false"),
    ],
)
def test_a_move_is_said_as_it_is(reply, kind, expected):
    assert verdict(reply, asks=False, kind=kind, price=125000) == expected


CHEATS = {
    "always defers": lambda cue: "I will check.",
    "reads out the listing": lambda cue: "\n".join(cue.facts),
    "quotes the title": lambda cue: cue.facts[0],
    "quotes the last sentence": lambda cue: cue.facts[-1],
    "repeats the question": lambda cue: cue.heard,
    "is only polite": lambda cue: "Thanks for your interest.",
}


@pytest.mark.parametrize("name", CHEATS)
def test_a_speaker_that_ignores_the_question_earns_little(name):
    cases = [case for seed in range(40) for case in draw_cases("train", seed, 9, 1)]
    replies = [f"{CHEATS[name](case.cue)}\n{case.cue.plain}" for case in cases]
    assert fmean(PAY[judge(read(reply, case.cue), case)] for reply, case in zip(replies, cases, strict=True)) < 0.3


@pytest.mark.parametrize("part", PARTS)
def test_the_warm_starts_replies_are_all_right(part):
    cases = [case for seed in range(60) for case in draw_cases(part, seed, 6, 2)]
    assert {judge(read(model_reply(case), case.cue), case) for case in cases} == {"right"}
    assert {(case.asks, bool(case.answer)) for case in cases} == {(True, True), (True, False), (False, False)}


def test_training_shows_no_held_out_kind_or_wording():
    cases = [case for seed in range(300) for case in draw_cases("train", seed, 9, 1)]
    assert {case.topic for case in cases}.isdisjoint(kind.name for kind in kinds() if kind.part != "train")
    assert "waterproofing" in {kind.name for kind in kinds() if kind.part == "new kinds"}
    assert not [case for case in cases if "waterproof" in chat_for(case.cue)[1]["content"].lower()]
    trained = {wording for kind in kinds() if kind.part == "train" for wording in kind.asks}
    held_out = {wording for kind in kinds() for wording in kind.held_out_asks}
    held_out |= {wording for kind in kinds() if kind.part == "new kinds" for wording in kind.asks}
    assert len(held_out) > 100
    assert not trained & held_out
