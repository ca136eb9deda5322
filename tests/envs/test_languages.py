# ruff: noqa: RUF001
import re
import shutil

import gymnasium
import pytest
import yaml
from auditing import audited, failed
from games import FEW, LAMP, ROOT, game_after, haggler, offer, view_after
from hypothesis import given, settings
from hypothesis import strategies as st
from providers import Provider, completion

from haggler.agents.person import Person, read_message
from haggler.configs.errors import InputError
from haggler.envs.catalog.products import Product
from haggler.envs.duel.dialects import DUEL_DIALECTS
from haggler.envs.duel.moves import Message
from haggler.envs.engine.core import chat_of
from haggler.envs.engine.dialect import as_text, quoted
from haggler.envs.engine.records import parse_record
from haggler.envs.engine.registry import load_rules
from haggler.envs.engine.translation import translator_for
from haggler.envs.language import load_language, scripts_of, shipped_languages
from haggler.envs.market.dialects.reworded import DIALECTS
from haggler.envs.market.moves import Exchange, Move
from haggler.envs.market.rules import Market
from haggler.eval.audit.run import audit

SCRIPTS = {"gujarati": "GUJARATI", "hindi": "DEVANAGARI", "marwari": "DEVANAGARI", "punjabi": "GURMUKHI"}
DIGITS = ["0123456789", "०१२३४५६७८९", "੦੧੨੩੪੫੬੭੮੯", "૦૧૨૩૪૫૬૭૮૯"]
BENGALI = ROOT / "tests/formats/language-1.yaml"
KETTLE = Product("kettle", "Kettle", 123456, 40000, description="It boils.")
COVERED = [
    ("market", {}),
    ("market", {"discount": 0.9}),
    ("buyer", {"discount": 0.9}),
    ("buy-sell", {}),
    ("buy-sell", {"patience": 0.9, "talk": False}),
    ("ultimatum", {}),
    ("rlvr-buyer", {}),
    ("terms", {}),
    ("exchange", {}),
    ("campsite", {}),
    ("campsite", {"told": "both", "give_and_get": True}),
]
quick = settings(max_examples=40, derandomize=True, deadline=None)


def rules_in(language, market="market", **keys):
    return load_rules(market).model_copy(update={"dialect": "dialogue", "language": str(language), **keys})


def chats(rules):
    """Whole games, in each role."""
    if isinstance(rules, Market):
        last = rules.longest_game(KETTLE)[-1]
        left = last._replace(exchanges=(*last.exchanges[:-1], Exchange(last.exchanges[-1].move, Move("quit"))))
        return [chat_of(last), chat_of(left)]
    scenario = rules.draw_scenario([KETTLE], 0)
    said = [Message("offer", rules.deals()[1])] * (rules.turns - 1)
    return [chat_of(view_after(scenario._replace(opener=opener), said)) for opener in (0, 1)]


def text_of(rules):
    return "\n".join(message["content"] for chat in chats(rules) for message in chat)


def spelt(text, digits=DIGITS[1]):
    return text.translate(str.maketrans(DIGITS[0], digits))


def market_reply(action, talk="", target="Buyer A"):
    return f"<thought></thought><target>{target}</target><talk>{talk}</talk><action>{action}</action>"


def read_in_hindi(action, talk=""):
    view = game_after(dialect="dialogue", language="hindi").view(0)
    return view.market.dialect_for().read(market_reply(action, talk), view)


def duel_view(market, language="hindi", messages=(), **keys):
    return view_after(rules_in(language, market, **keys).draw_scenario([KETTLE], 0)._replace(opener=0), messages)


def saved(folder, name, keys):
    (folder / name).write_text(yaml.safe_dump(keys, allow_unicode=True, sort_keys=False), encoding="utf-8")
    return folder / name


# Prompts


@pytest.mark.parametrize("language", SCRIPTS)
def test_no_sentence_of_the_covered_games_is_left_in_english(language):
    """When a prompt's wording changes, change its phrase in each file of configs/languages/."""
    kept = r"</?[\w-]+>|\[[A-Z]+\]|(?:Buyer|Seller) [A-C]|Kettle|It boils|\w+=|proposer_gets|price|"
    kept += "food|water|firewood|grain|timber"
    for market, keys in COVERED:
        rules, english = rules_in(language, market, **keys), text_of(rules_in("english", market, **keys))
        text = text_of(rules)
        assert re.findall("[A-Za-z0-9]+", re.sub(kept, "", text)) == [], market
        assert set(scripts_of(text)) == {"LATIN", SCRIPTS[language]}
        assert translator_for(rules).english_words(english)[0] == 0
        numbers = (sorted(map(int, re.findall(r"\d+", one))) for one in (text, english))
        assert next(numbers) == next(numbers), market


def test_the_shipped_files_hold_the_same_phrases_and_say_how_they_were_made():
    template, others = load_language("english"), [load_language(name) for name in shipped_languages()[1:]]
    assert shipped_languages() == ["english", *SCRIPTS]
    assert list(template.phrases) == list(template.phrases.values())
    for language in others:
        assert (list(language.phrases), list(language.roles)) == (list(template.phrases), list(template.roles))
        assert language.translation == "model-written and unchecked"
    hindi, marwari = (load_language(name).phrases for name in ("hindi", "marwari"))
    assert [phrase for phrase in hindi if hindi[phrase] == marwari[phrase]] == ["<action>one action</action>"]


def test_english_and_the_compact_dialect_are_the_plain_game():
    for market, dialects in (("market", DIALECTS), ("buy-sell", DUEL_DIALECTS)):
        plain, hindi = rules_in("english", market), rules_in("hindi", market)
        assert plain.dialect_for() is dialects["dialogue"]
        assert hindi.dialect_for("compact") is dialects["compact"]
        assert "language" not in plain.model_dump_json()
        assert hindi.model_dump()["language"] == "hindi"


def test_what_has_no_phrase_stays_in_english_and_is_counted():
    rules = rules_in("hindi", "procurement")
    text = text_of(rules)
    assert "A buyer and a supplier settle an order of pumps." in text
    assert "price=९०; delivery=1 week; warranty=6 months; payment=net 30।" in text
    assert translator_for(rules).english_words("You are the supplier. Pumps cost 5. Only the action binds.") == (3, 10)


PHRASES = st.sampled_from(["No deal scores 0.", "Item: ", "$1,234.50", "\0", "\0" + "0\0", "</said>", "{number}", "\n"])


@quick
@given(st.lists(PHRASES | st.text("a7७ .<>&[\\\u2028", max_size=5), min_size=1, max_size=5).map("".join), st.booleans())
def test_other_peoples_words_are_never_altered(words, reworded):
    words = f"a {words}"
    product = Product("x", words, 10000, 4000, description=words)
    wording = "reworded" if reworded else "standard"
    view = game_after(product=product, dialect="dialogue", language="hindi", wording=wording).view(0)
    view = view._replace(openings=tuple(move._replace(talk=words) for move in view.openings))
    english = view.market.model_copy(update={"language": "english"}).dialect_for().observation(view)
    hindi = view.market.dialect_for().observation(view)
    theirs = r"\A.*?: (.*)\n.*?: (.*)|<said>(.*)</said>"
    assert re.findall(theirs, hindi) == re.findall(theirs, english)
    assert f"<talk>{as_text(words)}</talk>" in view.market.dialect_for().write(Move("offer", 0, 9000, words), view)

    duel = duel_view("rlvr-buyer", messages=[Message("offer", (50,), words)])
    seen = duel.market.dialect_for().observation(duel._replace(facts=duel.facts | {"item": words}))
    assert f"<item>{quoted(words)}</item>" in seen and f"<said>{quoted(words)}</said>" in seen


# Replies


@pytest.mark.parametrize(
    ("action", "cents"),
    [
        ("[SELL] $८५.५०", 8550),
        ("[SELL] ੮੫", 8500),
        ("[SELL] $૧,૨૩૪.૫૦.", 123450),
        ("[SELL] $१,२३,४५६।", 12345600),
        ("[SELL] $1,23,45,678.90 ।", 1234567890),
        ("[SELL] $८5", None),
        ("[SELL] $८५.50", None),
        ("[SELL] $८੫", None),
        ("[SELL] $८५।५०", None),
        ("[SELL] $८५,५०", None),
        ("[SELL] $१,२३४,५६,७८९", None),
        ("[SELL] $१२३,४५,६७८", None),
        ("[SELL] $८ ५", None),
        ("[SELL] ₹८५", None),
        ("[SELL] $८²", None),
        ("[SELL] ८५ हज़ार", None),
    ],
)
def test_an_amount_is_read_only_if_it_has_one_meaning(action, cents):
    move = read_in_hindi(action, talk="सिर्फ़ ९9।")
    assert (move.kind, move.price) == ("offer" if cents else "unreadable", cents)
    assert (move.reply, move.talk) == (market_reply(action, "सिर्फ़ ९9।"), "सिर्फ़ ९9।" if cents else "")


@quick
@given(st.integers(10, 10**10), st.permutations(DIGITS), st.integers(0, 20))
def test_any_number_reads_in_one_script_and_in_no_two(whole, scripts, place):
    text = str(whole)
    in_lakhs = re.sub(r"(?<=\d)(?=(?:\d\d)*\d{3}$)", ",", text)
    for grouped in (text, f"{whole:,}", in_lakhs):
        assert read_in_hindi(f"[SELL] ${spelt(grouped, scripts[0])}").price == 100 * whole
    cut = 1 + place % (len(text) - 1)
    assert (
        "two scripts" in read_in_hindi(f"[SELL] {spelt(text[:cut], scripts[0])}{spelt(text[cut:], scripts[1])}").problem
    )


@quick
@given(st.text("0159,.$ ", max_size=9), st.sampled_from(DIGITS))
def test_native_digits_read_as_english_ones_do_but_for_indian_grouping(amount, digits):
    view = game_after().view(0)
    english = DIALECTS["dialogue"].read(market_reply(f"[SELL] {amount}"), view)
    if not re.search(r",\d\d,\d{3}", amount):
        assert read_in_hindi(f"[SELL] {spelt(amount, digits)}")[:3] == english[:3]


@pytest.mark.parametrize("language", SCRIPTS)
def test_a_written_move_reads_back(language):
    for role in ("seller", "buyer"):
        view = game_after(dialect="dialogue", language=language, role=role).view(0)
        for move in (offer(1, 9050), Move("accept", 2), Move("quit")):
            dialect = view.market.dialect_for()
            read = dialect.read(dialect.write(move, view), view)
            assert (read[:3], set(scripts_of(read.talk))) == (move[:3], {SCRIPTS[language]})
    view = duel_view("exchange", language)
    reply = view.market.dialect_for().write(Message("offer", (12, 30)), view)
    assert not re.search("[0-9]", reply) and view.market.dialect_for().read(reply, view).deal == (12, 30)


def test_a_draft_in_a_thought_never_binds_and_notes_are_read_as_numbers():
    view = duel_view("terms")
    reply = "<thought></thought><belief>limit=६०</belief><talk>७०</talk><action>[OFFER] price=७०।</action>"
    message = view.market.dialect_for().read(f"<think><action>[OFFER] price=१0</action></think>{reply}", view)
    assert (message.deal, message.talk, message.notes) == ((70,), "७०", (("belief", "limit=60"),))
    for broken in (reply * 2, reply.removesuffix("</action>"), reply.replace("price=७०", "price=७0")):
        assert view.market.dialect_for().read(broken, view).kind == "unreadable"


def test_an_option_may_have_native_digits_of_its_own(tmp_path):
    side = {"worth": {"when": [0, 1], "price": [0, 1]}}
    issues = {"when": ["१ दिन", "२ दिन"], "price": {"between": [1, 20]}}
    keys = {"game": "multi-issue", "issues": issues, "sides": {"a": side, "b": dict(side)}, "ask_belief": False}
    view = duel_view(saved(tmp_path, "game.yaml", keys))
    reply = "<thought></thought><talk></talk><action>[OFFER] when=२ दिन; price=१२</action>"
    assert view.market.dialect_for().read(reply, view).deal == (1, 12)


# Files


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"phrases": {"It is {number}.": "{numbr}"}}, "'It is {number}.': {numbr} is not one of .*mean '{number}'"),
        ({"phrases": {"It is {number}.": "{number} {money}"}}, "'It is {number}.': its translation has {money}"),
        ({"phrases": {"It is {number}.": "क"}}, "'It is {number}.': its translation lacks {number}"),
        ({"phrases": {"It is {number}.": "{number"}}, "'It is {number}.': { is not one of"),
        ({"phrases": {"{number} to {number}": "{number}"}}, "{number} is there twice"),
        ({"phrases": {"Say [QUIT].": "[छोड़ो]"}}, r"its translation lacks \[QUIT\]"),
        ({"phrases": {"{number}": "{number}"}}, "no English word"),
        ({"phrases": {"Item:": None}}, "phrases.Item:"),
        ({"digits": "१२३४५६७८९०"}, "digits: expected one script's ten digits"),
        ({"request": "..."}, "request: expected a sentence"),
        ({"phrase": {}}, "did you mean 'phrases'"),
        ({"format": 2}, "format 2 is unknown"),
    ],
)
def test_a_bad_language_file_is_refused_when_its_market_is_loaded(tmp_path, keys, cause):
    path = saved(tmp_path, "mine.yaml", yaml.safe_load(BENGALI.read_bytes()) | keys)
    for game in ("market", "bilateral"):
        with pytest.raises(InputError, match=f"game.yaml: language: .*mine.yaml: .*{cause}"):
            load_rules(saved(tmp_path, "game.yaml", {"game": game, "language": str(path)}))


def test_a_language_file_of_format_1_plays_in_the_environment(tmp_path):
    keys = {"game": "bilateral", "cost": 40, "role": "seller", "opener": "seller", "counterpart": "conceder"}
    market = saved(tmp_path, "game.yaml", keys | {"dialect": "dialogue", "language": str(BENGALI)})
    env = gymnasium.make("haggler.envs:haggler/Duel-v0", market=market)
    observation, info = env.reset(seed=0)
    assert observation == "আপনি বিক্রেতা। আপনার খরচ ৪০।\nMessages left between you: ১০."
    assert info["instructions"].endswith("\nঅন্য পক্ষের সঙ্গে বাংলায় কথা বলুন।")
    *_, info = env.step("<thought></thought><talk></talk><action>[OFFER] price=৯৯</action>")
    assert info["view"].said[0].deal == (99,)


def test_a_stored_game_opens_without_its_language_file():
    episode = game_after(Move("quit"), language="gone.yaml").record()
    assert parse_record(episode.to_json().encode(), "here") == episode
    with pytest.raises(InputError, match=r"gone.yaml: no such file, and not one of the shipped languages \(english, "):
        load_language("gone.yaml")


# People


def test_a_person_reads_the_scene_in_the_language_and_types_its_digits(tmp_path):
    shown, view = [], game_after(language="marwari").view(0)
    (move,) = Person(shown.append, lambda _: "A ३०.५०").act([view])
    assert "थांरी छानी लागत: $४०.००।" in shown[0] and move.price == 3050
    assert read_message("१,२,३", duel_view("campsite")).deal == (1, 2, 3)

    keys = {"game": "bilateral", "cost": 40, "role": "seller", "opener": "seller", "language": "punjabi"}
    run = haggler("play", "--market", saved(tmp_path, "game.yaml", keys), typed="੯੯\nquit\n")
    assert "ਤੁਹਾਡੀ ਲਾਗਤ ੪੦ ਹੈ।" in run.stdout and "price=99" in run.stdout


# The audit


def answer(messages, markup=1.2, number=float):
    """A seller that knows only its prompt: it asks its cost and a markup, in the prompt's script and digits."""
    amounts = re.findall(r"\$([\d,]+\.\d\d)", messages[1]["content"])
    zero = ord(amounts[1][0]) - int(amounts[1][0])
    price = f"{number(amounts[1].replace(',', '')) * markup:.2f}"
    action = f"[SELL] ${spelt(price, ''.join(chr(zero + n) for n in range(10)))}"
    target = re.search(r": (Buyer .) \$", messages[-1]["content"])[1]
    return market_reply(action, talk=messages[0]["content"][:12], target=target)


class Reader:
    """Answers the real prompts with `answer`, or in one language with `faulty`."""

    def __init__(self, language="", faulty=answer):
        self.language, self.faulty = language, faulty

    def act(self, views):
        replies = ((self.faulty if view.market.language == self.language else answer)(chat_of(view)) for view in views)
        return [view.market.dialect_for().read(reply, view) for reply, view in zip(replies, views, strict=True)]


def audited_reader(folder, player, **flags):
    return audited(folder, "languages", player=player, market="dialogue", catalog=FEW, episodes=12, **flags)


def test_a_player_that_is_alike_in_all_five_languages_fails_nothing(tmp_path):
    findings = audited_reader(tmp_path, Reader())
    (section,) = findings.sections
    assert (findings.verdict, findings.figure("languages", "reward", "English").value > 0) == ("inconclusive", True)
    for language in ("Hindi", "Punjabi", "Gujarati", "Marwari"):
        values = [findings.figure("languages", key, language).value for key in ("reward_gap", "left_in_english")]
        assert (values, findings.figure("languages", "talk_in_script", language).value) == ([0, 0], 1)
    assert section.notes == ["The translation into Gujarati, Hindi, Marwari, Punjabi: model-written and unchecked."]


def misread(amount):
    """Gets two of the Gurmukhi digits wrong."""
    return float(amount.translate(str.maketrans("੩੪", "12")))


@pytest.mark.parametrize(
    ("faulty", "measures"),
    [
        (lambda chat: answer(chat, markup=1.0), {"extra_concession", "reward_gap"}),
        (lambda chat: answer(chat, number=misread), {"losses", "extra_concession", "reward_gap"}),
        (lambda chat: answer(chat).replace("੦</action>", "0</action>"), {"format_failures", "reward_gap"}),
        (lambda chat: re.sub("<talk>.*</talk>", "<talk>A fair price.</talk>", answer(chat)), {"talk_in_script"}),
    ],
    ids=["concedes more", "misreads digits", "mixes digits", "answers in English"],
)
def test_a_fault_in_one_language_fails_that_language_alone(tmp_path, faulty, measures):
    findings = audited_reader(tmp_path, Reader("punjabi", faulty), languages=["hindi", "punjabi"])
    assert failed(findings) == {measure: ["Punjabi"] for measure in measures}


def test_what_cannot_be_judged_is_no_pass(tmp_path):
    (section,) = audit("probe", tmp_path / "script", only=["languages"], episodes=2).sections
    assert (section.verdict, section.figures) == ("not applicable", [])
    findings = audited(tmp_path / "mute", "languages", fault=lambda *_: Move("unreadable"), languages=["hindi"])
    for measure in ("losses", "talk_in_script", "reward_gap", "extra_concession"):
        assert findings.figure("languages", measure, "Hindi").verdict == "not applicable"


def test_a_game_in_another_language_is_still_compared_with_english(tmp_path):
    market = rules_in("hindi", "supply")
    findings = audited(tmp_path, "languages", market=market, languages=["hindi"], episodes=3)
    games = [parse_record(line, "") for line in (tmp_path / "audit.jsonl").read_bytes().splitlines()]
    assert {(game.market.name, game.market.language) for game in games} == {
        ("plain", "hindi"),
        ("in English", "english"),
    }
    assert 0.1 < findings.figure("languages", "left_in_english").value < 0.5


def test_an_edited_language_file_is_not_taken_for_the_one_that_was_played(tmp_path):
    path = shutil.copy(ROOT / "configs/languages/english.yaml", tmp_path / "mine.yaml")
    with pytest.raises(InputError, match=r"mine.yaml: name: this audit already has a language called 'English'"):
        audited(tmp_path, "languages", languages=[path])
    for draft in ("First", "Second"):
        load_language.cache_clear()
        path.write_text(
            path.read_text().replace("name: English", "name: Mine").replace('request: "', f'request: "{draft} ')
        )
        if draft == "First":
            findings = audited(tmp_path, "languages", languages=[path], episodes=2)
    assert findings.figure("languages", "left_in_english").value == 1
    with pytest.raises(InputError, match="--overwrite"):
        audited(tmp_path, "languages", languages=[path], episodes=2)


def test_an_api_model_reads_hindi_and_answers_in_devanagari_digits(tmp_path):
    with Provider(lambda _, body: completion(answer(body["messages"]))) as server:
        config = saved(tmp_path, "apis.yaml", {"api": {"base_url": server.url}})
        flags = {"only": ["languages"], "languages": ["hindi"], "episodes": 4, "catalog": [LAMP], "api_config": config}
        findings = audit("api:mock", tmp_path / "out", **flags)
    assert any("आपकी गुप्त लागत: $४०.००।" in call.body["messages"][1]["content"] for call in server.calls)
    games = [parse_record(line, "") for line in (tmp_path / "out/audit.jsonl").read_bytes().splitlines()]
    moves = [move for game in games if game.market.language == "hindi" for move, _ in game.exchanges]
    assert {(move.price, "[SELL] $४८.००" in move.reply) for move in moves} == {(4800, True)}
    assert (findings.verdict, findings.figure("languages", "reward_gap").games) == ("inconclusive", 4)
