"""Users' own players, counterparts and games: how they load, how they are named, and when they may run."""

import json

import pytest
from games import EXAMPLES, LAMP, Flaky, haggler
from training import train

from haggler import api
from haggler.envs.adapters.env import GameEnv
from haggler.train.publish import pack

MINE = """
from pathlib import Path
from haggler import api
Path(__file__).with_name("ran").touch()

def buyer(view):
    return api.Move("accept") if view.heard and view.heard[-1].price <= view.budget else api.Move("offer", price=1)

class Seller:
    def act(self, views):
        return [api.Move("offer", min(view.standing_bids), view.product.list_price) for view in views]

def quitter(view):
    return api.Message("quit")

def crashes(view):
    return 1 / 0

def wrong_type(view):
    return "A85"

def forgets(view):
    api.Move("quit")

def fractional(view):
    return api.Move("offer", 0, 85.5)

class Short:
    def act(self, views):
        return []

class Unnamed(api.Market):
    pass

class Unfinished(api.Duel):
    game: str = "unfinished"

NUMBER = 3
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.delenv("HAGGLER_GAMES", raising=False)
    (tmp_path / "mine.py").write_text(MINE)
    return tmp_path / "mine.py"


def test_a_player_and_a_buyer_come_from_a_file_and_records_name_them(mine, tmp_path):
    seller, buyer = f"py:{mine}:Seller", f"{mine}:buyer"
    evaluation = api.evaluate([seller, "optimal"], tmp_path / "out", counterpart=buyer, catalog=[LAMP], episodes=20)
    (result,) = evaluation.results
    assert (result["player"], result["buyers"], result["graded_share"]) == (seller, f"code ({buyer})", None)
    for record in evaluation.records():
        assert {draw.strategy for draw in record.buyers} == {buyer}
        assert (record.reward == 1) == (max(record.scenario.budgets) >= LAMP.list_price)


def test_a_counterpart_mixes_with_scripts_in_a_market_file(mine, tmp_path):
    (tmp_path / "m.yaml").write_text(json.dumps({"game": "bilateral", "counterpart": [f"py:{mine}:quitter", "linear"]}))
    records = api.play("boulware", market=tmp_path / "m.yaml", episodes=20)
    assert {record.opponent for record in records} == {f"py:{mine}:quitter", "linear"}
    assert all(record.ending == "quit" for record in records if record.opponent != "linear")


def test_a_module_in_the_working_folder_serves_too(mine, monkeypatch):
    monkeypatch.chdir(mine.rename(mine.with_name("my_sellers.py")).parent)
    assert api.play("py:my_sellers:Seller", episodes=1)[0].player == "py:my_sellers:Seller"


def test_an_object_given_to_an_environment_is_not_recorded_as_the_reference_buyer():
    env = GameEnv(catalog=[LAMP], counterpart=Flaky())
    env.reset(seed=0)
    record = env.step("quit")[-1]["record"]
    assert {*(draw.strategy for draw in record.buyers), *dict(record.market.counterpart)} == {"py:games:Flaky"}


def test_games_of_edited_code_or_of_an_instance_are_never_taken_for_new_ones(mine, tmp_path):
    for name, flags in {"player": {}, "buyer": {"counterpart": f"py:{mine}:buyer"}}.items():
        player = "probe" if flags else f"py:{mine}:Seller"
        for _ in range(2):
            api.evaluate(player, tmp_path / name, episodes=2, **flags)
        mine.write_text(f"{mine.read_text()}\n")
        with pytest.raises(api.InputError, match="--overwrite"):
            api.evaluate(player, tmp_path / name, episodes=2, **flags)
    instance = api.load_player("probe")
    api.evaluate(instance, tmp_path / "instance", episodes=2)
    with pytest.raises(api.InputError, match="now changed or gone"):
        api.evaluate(instance, tmp_path / "instance", episodes=2)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("py:{mine}", "expected py:FILE.py:NAME"),
        ("py:nowhere.py:Seller", "nowhere.py: no such Python file"),
        ("py:no_such_module:Seller", "No module named 'no_such_module'"),
        ("py:{mine}:Seler", "defines no 'Seler'; did you mean 'Seller'"),
        ("py:{mine}:NUMBER", r"expected an object or a class with act\(views\)"),
        ("py:{mine}:crashes", "crashes: mine.py, line 17: ZeroDivisionError"),
        ("py:{mine}:wrong_type", "returned 'A85', where this game takes a Move"),
        ("py:{mine}:forgets", "returned None, where this game takes a Move"),
        ("py:{mine}:fractional", "price=85.5.*fractional part"),
        ("py:{mine}:Short", "returned 0 moves for 2 views"),
    ],
)
def test_a_mistake_in_a_player_is_named(mine, name, message):
    with pytest.raises(api.InputError, match=message):
        api.play(name.format(mine=mine), episodes=2)


@pytest.mark.parametrize(
    ("name", "message"),
    [("Seller", "expected a subclass of"), ("Unnamed", "a name of its own"), ("Unfinished", "it lacks brief, draw")],
)
def test_a_mistake_in_a_game_is_named(mine, name, message):
    with pytest.raises(api.InputError, match=message):
        api.load_rules(f"{mine}:{name}")


def test_a_file_that_does_not_compile_gets_one_line(mine, tmp_path):
    mine.write_text("x = 1\ndef broken(:\n")
    result = haggler("eval", f"py:{mine}:Seller", "--out", tmp_path / "out")
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "mine.py, line 2: SyntaxError" in result.stderr and not (tmp_path / "out").exists()


def test_code_named_in_records_or_an_adapter_never_runs_unasked(mine, tiny_model, tmp_path):
    buyer, ran = f"py:{mine}:buyer", tmp_path / "ran"
    run = train("grpo", tiny_model, tmp_path / "run", counterpart=buyer, max_steps=2)
    api.evaluate("probe", tmp_path / "eval", counterpart=buyer, episodes=3, business=True)
    manifest = json.loads((run / "adapter/haggler.json").read_text())
    assert manifest["market"]["counterpart"] == manifest["stages"][0]["trained_on"][0]["market"]["counterpart"] == buyer
    pack(run, "a/b", tmp_path / "published")
    assert not [file for file in (tmp_path / "published").iterdir() if str(mine).encode() in file.read_bytes()]
    assert "py:mine.py:buyer" in (tmp_path / "published/README.md").read_text()

    # From here on the code is a stranger's, under a name that this process has never been asked to load.
    ran.unlink()
    stranger = str(mine.rename(mine.with_name("stranger.py")))
    for file in (run / "adapter/haggler.json", *(tmp_path / "eval").glob("*.json*")):
        file.write_text(file.read_text().replace(str(mine), stranger))
    (run / "adapter/market.yaml").write_text(f"counterpart: py:{stranger}:buyer")

    assert haggler("report", tmp_path / "eval").returncode == 0
    findings = api.audit(run, tmp_path / "audit", only=["concession"], episodes=2)
    assert any("Scripts play the other side" in note for note in findings.notes)
    api.play(run, market="market", episodes=1)
    with pytest.raises(api.InputError, match="was trained in market against py:"):
        api.play(run, episodes=1)
    rules = api.read_records(tmp_path / "eval")[0].market
    for use in (
        lambda: api.play("probe", market=rules),
        lambda: api.evaluate("probe", tmp_path / "again", market=rules, suite="held-out", episodes=1),
        lambda: api.train(market=rules, output_dir=tmp_path / "again"),
        lambda: api.load_rules(run / "adapter/market.yaml"),
    ):
        with pytest.raises(api.InputError, match=r"only if you name it yourself|came with an adapter"):
            use()
    assert not ran.exists()


def test_a_record_names_a_game_and_opens_only_where_the_user_names_its_code(mine, tmp_path, monkeypatch):
    game = EXAMPLES / "own_auction.py"
    api.evaluate("half", tmp_path / "out", market=f"{game}:Auction", episodes=2)
    line = (tmp_path / "out/episodes.jsonl").read_text()
    assert game.name not in line
    (tmp_path / "forged.jsonl").write_text(line.replace('"game":"auction"', f'"game":"py:{mine}:Unnamed"'))
    with pytest.raises(api.InputError, match=r"line 1: game: .* is not one of"):
        api.read_records(tmp_path / "forged.jsonl")
    assert not (tmp_path / "ran").exists()

    refused = haggler("report", tmp_path / "out")
    assert (refused.returncode, "HAGGLER_GAMES" in refused.stderr) == (2, True)
    monkeypatch.setenv("HAGGLER_GAMES", str(game))
    assert haggler("report", tmp_path / "out").returncode == 0


def test_an_edit_is_played_at_once_and_the_old_games_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(api.Rules, "GAMES", dict(api.Rules.GAMES))
    game, player = tmp_path / "edited_auction.py", tmp_path / "bidder.py"
    game.write_text((EXAMPLES / "own_auction.py").read_text().replace('"auction"', '"edited"'))
    player.write_text("from edited_auction import api\ndef bid(view):\n    return api.Action('2')")

    def reward(**flags):
        evaluation = api.evaluate(f"{player}:bid", tmp_path / "out", market=f"{game}:Auction", episodes=30, **flags)
        return evaluation.results[0]["reward"]

    before = reward()
    game.write_text(game.read_text().replace("return self.lots * max", "return 2 * self.lots * max"))
    with pytest.raises(api.InputError, match="holds other games"):
        reward()
    assert before > 0 and reward(overwrite=True) == pytest.approx(before / 2)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("Agreement({winner:", "Agreement({self.seats[winner]:", "deals must give a list of seats by number"),
        ("        return ()\n", "        return self.seats\n", "heard_by must give a list of seats by number"),
        ("range(len(self.seats)) if", "0 if", "to_move must give a list of seats by number"),
        ("return self.lots * max", "return float('nan') * max", "must be finite"),
        ("rng.randint(2, 9)}", "9, 'extra': [1]}", "its record could not be stored: facts.0.extra"),
        ("str(bid) for", "bid for", "each move as text"),
        ("    @property\n", "", "TypeError"),
        ('facts[winner]["value"]', 'facts[winner]["worth"]', r"mistaken.py, line \d+: KeyError"),
    ],
)
def test_a_mistake_in_a_games_methods_shows_when_it_is_loaded(tmp_path, monkeypatch, right, wrong, message):
    monkeypatch.setattr(api.Rules, "GAMES", dict(api.Rules.GAMES))
    text = (EXAMPLES / "own_auction.py").read_text().replace('"auction"', '"mistaken"')
    (tmp_path / "mistaken.py").write_text(text.replace(right, wrong))
    with pytest.raises(api.InputError, match=message):
        api.load_rules(f"{tmp_path}/mistaken.py:Auction")


def test_rules_of_a_subclass_with_no_name_of_its_own_are_refused():
    class Harder(api.Market):
        pass

    with pytest.raises(api.InputError, match="Harder: give it a name of its own"):
        api.play("probe", market=Harder())
