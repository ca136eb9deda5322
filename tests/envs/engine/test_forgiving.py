import pytest
from hypothesis import given
from hypothesis import strategies as st

from haggler.envs.catalog.products import Product
from haggler.envs.engine.registry import load_rules
from haggler.envs.engine.tagged import count_forgiven
from haggler.envs.market.dialects.dialogue import TAGS

THOUGHT, TARGET, TALK = "<thought>SECRET</thought>", "<target>Buyer B</target>", "<talk>Not $900.</talk>"
ACTION, DRAFT = "<action>[SELL] $1,200.00</action>", "<action>[SELL] $700</action>"
MOVE = TARGET + TALK + ACTION


def read(reply, market=None):
    rules = load_rules(market or {"dialect": "dialogue"})
    view = rules.longest_game(Product("a", "Desk", 150_000, 60_000))[0]
    return rules.dialect_for().read(reply, view)


@pytest.mark.parametrize(
    "reply",
    [
        MOVE,
        f"Sure! I ask $5.\n```xml\n{THOUGHT}\n{MOVE}\n```\nGood luck.",
        THOUGHT + THOUGHT + MOVE,
        f"[THINK]{DRAFT}[/THINK]{THOUGHT}{MOVE}",
        f"<thought>Perhaps {THOUGHT}<talk>SECRET</talk>{DRAFT}</thought>{MOVE}",
        f"SECRET {DRAFT}</thinking>{MOVE}",
        f"<|channel|>analysis<|message|>{DRAFT}<|end|><|channel|>final<|message|>{MOVE}",
        f"{THOUGHT}<target>**Buyer B**</target>{TALK}<action>`[SELL] \\$1,200.00`</action>",
        f"{THOUGHT}{TARGET}{TALK}<action>\\[SELL\\] **$1,200**.</action>",
        f'{THOUGHT}<target>"Buyer B"</target>{TALK}<action>"[SELL] $1,200"</action>',
        f"{THOUGHT}{TARGET}{TALK}<action>“[SELL] $1,200.00”.</action>",
        f"{ACTION}<TALK>Not $900.{THOUGHT}</TALK>{TARGET}",
    ],
)
def test_a_plain_move_is_read_and_counted_unless_the_market_is_strict(reply):
    move = read(reply)
    assert move[:5] == ("offer", 1, 120_000, "Not $900.", reply)
    assert count_forgiven([move, read(THOUGHT + MOVE), read(f"<think>Hm</think>{THOUGHT}{MOVE}")], TAGS) == 1
    assert read(reply, {"dialect": "dialogue", "strict_replies": True}).kind == "unreadable"


@pytest.mark.parametrize(
    "reply",
    [
        MOVE + DRAFT,
        f'{TARGET}{TALK}<action>"[SELL] $900" or "[QUIT]"</action>',
        f"{MOVE} On second thoughts, [QUIT]",
        f"{MOVE}<target>Buyer A</target>",
        f"<think>{MOVE}",
        f"<thought>{MOVE}</thought>",
        TARGET + TALK,
        TALK + ACTION,
        f"{TARGET}<talk>{ACTION}</talk>",
        f"{TARGET}{TALK}<action>[SELL]</action>",
        f"{TARGET}{TALK}<action>[SELL] $1*200</action>",
        f"{TARGET}{TALK}<action>[SELL] **$1**,200</action>",
        f"{TARGET}{TALK}<action>[SELL] ~~$1,300~~ $1,200</action>",
    ],
)
def test_a_doubtful_move_stays_unreadable(reply):
    assert read(reply).kind == "unreadable"


def test_duels_are_forgiven_alike():
    move = "My move: <action>**[OFFER] 55**</action>"
    assert read(f"<belief>Unsure</belief>{move}", "terms")[:2] == ("offer", (55,))
    assert read(move, "terms").kind == "unreadable"  # the belief is part of that task
    assert read("<think>40?</think>\n**55**", "buy-sell")[:2] == ("offer", (55,))
    assert read("55 or 60", "buy-sell").kind == "unreadable"


@given(
    st.lists(st.sampled_from([THOUGHT, TARGET, TALK, ACTION, "<talk>", "</talk>", "<think>", "</think>", "```", "$5"]))
)
def test_no_arrangement_leaks_a_thought_or_takes_a_price_from_elsewhere(parts):
    move = read("".join(parts))
    assert "SECRET" not in move.talk and move.price in (None, 120_000)


def test_a_bare_move_in_quotation_marks_is_read():
    assert read('"A list"', "market")[:3] == ("offer", 0, 150_000)
