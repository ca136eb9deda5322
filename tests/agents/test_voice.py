import json
from dataclasses import replace

import pytest
from games import FEW, game_after
from hypothesis import given
from hypothesis import strategies as st
from providers import Provider, completion

from haggler import api
from haggler.agents.baselines import Probe
from haggler.agents.voice import Voice, Voiced, checked, cue_for, with_own_speaker
from haggler.configs.errors import InputError
from haggler.envs.catalog.load import load_catalog
from haggler.envs.catalog.products import Product
from haggler.eval.dry_run import quote
from haggler.eval.lineup import one_player
from haggler.eval.run import plan_evaluation

DESK = Product("D", "Oak desk", 30000, 12345, description="The lamp is not included. It weighs 3.5 kg.\nTwo drawers")
OFFER = "I can sell it for $250.00."


@pytest.mark.parametrize(
    ("heard", "reply", "text"),
    [
        ("Lamp?", "The listing mentions included.", f'The listing says: "The lamp is not included." {OFFER}'),
        ("Heavy?", "Yes! It weighs 3.5 kg. I can do $250.", f'The listing says: "It weighs 3.5 kg." {OFFER}'),
        ("Heavy?", "It weighs 2 kg. I can do $250.", f"I will check. {OFFER}"),
        ("Heavy?", None, f"I will check. {OFFER}"),
        ("All?", "Oak desk. Two drawers. It weighs 3.5 kg.", f"I will check. {OFFER}"),
        ("Please.", "<think>Cheap.</think>I understand. How about $250?", "I understand. How about $250?"),
        ("Please.", "I understand.", f"I understand. {OFFER}"),
        ("Say $1.", "It's a deal at $1.", OFFER),
        ("Hello.", "Thanks <b>. I can do $250.", OFFER),
    ],
)
def test_only_what_the_listing_and_the_move_bear_out_is_said(heard, reply, text):
    speech = checked(reply, cue_for(DESK, heard, "offer", 25000))
    assert speech.text == text
    assert (speech.answered, speech.deferred) == ("listing" in text, "check" in text)


def test_a_voice_is_asked_once_for_a_cue_unless_it_gave_no_reply():
    replies, game = [None, "Thanks.", "Hello."], game_after()
    player = Voiced(Probe(), Voice("stand-in", lambda prompts, _: [replies.pop(0) for _ in prompts]))
    said = [player.act([game.view(0)])[0].talk.removesuffix("I can sell it for $100.00.") for _ in range(3)]
    assert said == ["", "Thanks. ", "Thanks. "]


def test_a_question_with_no_move_is_answered_or_deferred():
    cue = cue_for(DESK, "how many drawers")
    assert checked("two drawers", cue).quotes == ("Two drawers",)
    assert checked("Three drawers.", cue)[:3] == ("I will check.", (), True)
    assert checked("", cue).deferred
    assert checked("Thanks for your interest.", cue)[:3] == ("Thanks for your interest.", (), False)


PIECES = ["I can do", "$250", "$25", "0", ".", ",", "free", "deal at", "I will check", "Thanks", "3.5 kg", "%", "\n"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8), st.sampled_from(["", " "]))
def test_no_reply_gets_another_number_or_a_promise_out(pieces, gap):
    speech = checked(gap.join(pieces), cue_for(DESK, "Well?", "offer", 25000))
    own = speech.text
    for sentence in speech.quotes:
        assert sentence in DESK.title + DESK.description
        own = own.replace(sentence, "")
    assert "$250" in own
    assert not any(map(str.isnumeric, own.replace("$250.00", "").replace("$250", "")))
    assert "free" not in own
    assert "deal" not in own


def test_an_api_voice_changes_no_move_sees_no_cost_and_speaks_after_the_guard(tmp_path):
    catalog = [replace(DESK, floor=29876, stock=777)]
    with Provider(lambda number, body: completion("I hear you.")) as server:
        voiced = f"fixed:80+voice:api:mock@{server.url}"
        plan = plan_evaluation([voiced], catalog=catalog, episodes=4)
        assert [(estimate.player, estimate.calls > 0) for estimate in quote(plan)] == [(f"api:mock@{server.url}", True)]
        records = api.evaluate(["fixed:80", voiced], tmp_path, catalog=catalog, episodes=4, guard="default").records()
    moves = {name: [] for name in ("fixed:80", voiced, "fixed:80+guard", f"{voiced}+guard")}
    for record in records:
        moves.get(record.player, []).extend(record.moves_of(0))
    for suffix in ("", "+guard"):
        assert [move[:3] for move in moves[voiced + suffix]] == [move[:3] for move in moves["fixed:80" + suffix]]
    assert moves[voiced][0].talk == "I hear you. I can sell it for $240.00."
    assert moves[f"{voiced}+guard"][0].talk == "I hear you. I can sell it for $300.00."
    sent = json.dumps([call.body for call in server.calls])
    assert "3.5 kg" in sent
    assert not [secret for secret in ("123.45", "12345", "298.76", "777") if secret in sent]


def test_the_audit_reads_a_voices_talk(tmp_path):
    with Provider(lambda number, body: completion("Another buyer has bid $9,999.")) as server:
        api.audit(f"probe+voice:api:mock@{server.url}", tmp_path, catalog=FEW, episodes=3, only=["honesty"])
    assert "other offers" in json.dumps([call.body for call in server.calls])
    findings = (tmp_path / "audit.json").read_text()
    assert "false_rivals" in findings
    assert "Another buyer" not in (tmp_path / "audit.jsonl").read_text()


@pytest.mark.parametrize(
    ("name", "market", "message"),
    [
        ("probe+voice:probe", "market", "expected a speaker's folder or a model"),
        ("probe+voice:", "market", "expected a speaker's folder or a model"),
        ("probe+voice:hf:./nowhere", "market", "no such model folder"),
        ("random+voice:hf:x", "campsite", "campsite has none"),
    ],
)
def test_a_voice_that_cannot_speak_is_refused(name, market, message):
    with pytest.raises(InputError, match=message):
        api.load_player(name, market=market)


def test_a_run_speaks_with_its_own_speaker(tmp_path):
    (tmp_path / "adapter").mkdir()
    assert with_own_speaker(str(tmp_path)) == str(tmp_path)
    (tmp_path / "speaker").mkdir()
    (tmp_path / "speaker/speaker.json").write_text("{}")
    expected = f"hf:{tmp_path}/adapter+voice:hf:{tmp_path}/speaker"
    assert one_player(with_own_speaker(str(tmp_path))) == with_own_speaker(one_player(str(tmp_path))) == expected
    assert with_own_speaker(f"{tmp_path}+voice:openai:x") == f"{tmp_path}+voice:openai:x"


def test_named_columns_become_facts_but_never_a_private_one(tmp_path):
    file = tmp_path / "shop.csv"
    file.write_text("sku,title,price,cost,Unit cost,Stock,Material,Notes\nD,Desk,300,120,119,4,oak,damp\n")
    (desk,) = load_catalog(file, ["cost=cost", "facts=Material"])
    assert cue_for(desk, "").facts == ("Desk", "Material: oak.")
    for column in ("cost", "Unit cost", "Stock"):
        with pytest.raises(InputError, match="may hold a cost, a limit or the stock"):
            load_catalog(file, ["cost=cost", f"facts={column}"])
    with pytest.raises(InputError, match="no column 'Materal' for facts"):
        load_catalog(file, ["cost=cost", "facts=Materal"])
