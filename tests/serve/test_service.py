import json
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from games import LAMP, ROOT, offer, played
from serving import TOKEN, Clock, Counterpart, holds, in_process, invite, logged, restored

from haggler.agents.baselines import AcceptFirst, Fixed, Optimal, Probe, RandomMoves, Schedule
from haggler.configs.errors import InputError
from haggler.envs.catalog.money import decimal
from haggler.envs.market.moves import Move
from haggler.envs.market.rules import Market
from haggler.serve.store import Store


class Calls:
    """A player made of a function, which remembers what it was shown."""

    def __init__(self, move):
        self.move, self.batches = move, []

    def act(self, views):
        self.batches.append(views)
        return [self.move(view) for view in views]


def asks(*prices):
    return Calls(lambda view: offer(min(view.standing_bids), prices[len(view.exchanges)]))


def test_from_a_bid_to_a_deal(tmp_path):
    with in_process(tmp_path, asks(9000, 8000), offer_expiry="1h") as client:
        (buyer,) = invite(client)
        assert buyer.read()["status"] == "your_turn"
        first, second = buyer.bid("50"), buyer.bid(60.5)
        assert (second["offer"]["price"], second["message"]) == ("80.00", "I can sell it for $80.00.")
        assert second["offer"]["expires_at"] == "2027-01-15T09:00:00Z"
        assert buyer.accept(first).status_code == 409
        deal = buyer.accept(second).json()
        assert (deal["status"], deal["deal"]["price"], deal["offer"]) == ("deal", "80.00", None)
        assert buyer.accept(second).json() == deal
        assert [(sale["sku"], sale["price"]) for sale in client.get("/deals").json()] == [("lamp", "80.00")]
        turn = ["bid", "proposal", "verdict", "offer"]
        log = client.get("/log").json()
        assert [entry["event"] for entry in log] == ["opened", "invited", *turn, *turn, "verdict", "deal"]
        assert (
            client.get("/log", params={"negotiation": log[0]["negotiation"], "after": 3, "limit": 2}).json() == log[3:5]
        )


@pytest.mark.parametrize("dialect", ["compact", "dialogue"])
def test_buyers_who_take_turns_give_the_prompts_and_the_deals_of_training(tmp_path, dialect):
    market = Market(dialect=dialect)
    speech = market.dialect_for()
    player = Calls(lambda view: speech.read(speech.write(Optimal().move(view), view), view))
    episodes = [game.record() for game in played(player, 3, market)]
    with in_process(tmp_path, player, market=market) as client:
        for number, episode in enumerate(episodes):
            player.batches.clear()
            buyers = invite(client, 3, item=str(number))
            for buyer in buyers:
                buyer.bid("25.00")
            for move, answer in episode.exchanges:
                state = buyers[move.buyer].read()
                if answer and answer.kind == "accept":
                    buyers[move.buyer].accept(state)
                elif answer:
                    buyers[move.buyer].bid(decimal(answer.price))
            assert [speech.chat(view) for (view,) in player.batches] == [speech.chat(view) for view in episode.views()]
        assert [deal["price"] for deal in client.get("/deals").json()] == [
            decimal(e.price) for e in episodes if e.price
        ]


def test_the_silent_are_waited_for_and_then_passed_over(tmp_path):
    clock, player = Clock(), asks(9000, 8000, 7000)
    with in_process(tmp_path, player, clock=clock) as client:
        first, second, late = invite(client, 3, patience=30)
        assert [buyer.bid("50")["status"] for buyer in (first, second)] == ["waiting", "waiting"]
        assert second.bid("45")["bid"] == "45.00"  # falls, and uses no turn
        clock.now += 30
        assert second.read()["status"] == "waiting"
        standing = first.read()
        clock.now += 30
        assert second.read()["offer"]["price"] == "80.00"
        assert late.bid("30")["offer"]["price"] == "90.00"
        assert [view.bids for (view,) in player.batches] == [(5000, 4500), (None, 4500), (3000,)]
        assert first.accept(standing).json()["deal"]["price"] == "90.00"
        assert [(state["status"], state["offer"], state["deal"]) for state in (second.read(), late.read())] == [
            ("closed", None, None)
        ] * 2


def test_the_last_offer_stays_open_and_a_bid_that_meets_it_accepts_it(tmp_path):
    with in_process(tmp_path, asks(9000, 8000, 7000)) as client:
        (buyer,) = invite(client)
        assert [buyer.bid(price)["status"] for price in (10, 20, 30, 69)] == [*["your_turn"] * 2, *["final_offer"] * 2]
        assert buyer.bid(75)["deal"]["price"] == "70.00"
        assert buyer.send("POST", "/bids", {"price": 80}).status_code == 409


def test_a_bid_after_our_last_offer_is_answered_in_words_and_so_is_its_expiry(tmp_path):
    clock = Clock()
    with in_process(tmp_path, asks(9000, 8000, 7000), clock=clock, offer_expiry="60s") as client:
        (buyer,) = invite(client)
        for price in (10, 20, 30):
            buyer.bid(price)
        clock.now += 40
        assert "my last one still stands" in buyer.bid(69)["messages"][-1]["text"]
        clock.now += 40
        state = buyer.read()
        assert (state["status"], state["message"]) == ("closed", "Our offer has expired.")


def test_the_operator_sees_no_open_negotiation_for_a_product_that_is_out_of_stock(tmp_path):
    with in_process(tmp_path, asks(9000)) as client:
        invite(client)
        assert [listed["status"] for listed in client.get("/negotiations").json()] == ["open"]
        client.post("/stock", json={"sku": "lamp", "stock": 0}).raise_for_status()
        assert [listed["status"] for listed in client.get("/negotiations").json()] == ["closed"]


@pytest.mark.parametrize("player", [Optimal(), Schedule(), Probe(), Fixed(50), AcceptFirst(), RandomMoves(3)])
def test_every_player_copes_with_a_crowd_that_bids_anything(tmp_path, player):
    with in_process(tmp_path, player) as client:
        crowd = invite(client, 5)
        assert crowd[4].send("POST", "/leave").json()["status"] == "closed"
        for prices in (["0", "33.33", "12.01", "61.07"], ["41.50"] * 4, ["7.77"] * 4, ["250"] * 4):
            for buyer, price in zip(crowd, prices, strict=False):
                if buyer.read()["status"] not in ("deal", "closed"):
                    buyer.bid(price)
        assert not logged(client, "failure")
        (deal,) = client.get("/deals").json()
        assert float(deal["price"]) >= 50


def test_an_item_has_one_deal_and_each_unit_is_an_item(tmp_path):
    with in_process(tmp_path, Fixed(90)) as client:
        winner, loser, other_unit = *invite(client), *invite(client), *invite(client, item="2")
        states = [buyer.bid("50") for buyer in (winner, loser, other_unit)]
        codes = [
            buyer.accept(state).status_code for buyer, state in zip((winner, loser, other_unit), states, strict=True)
        ]
        assert codes == [200, 409, 200]
        assert loser.read()["status"] == "closed"
        assert client.post("/negotiations", json={"sku": "lamp"}).status_code == 409
        assert client.post("/negotiations", json={"sku": "lump"}).status_code == 404


def test_the_operator_adds_a_counterpart_and_closes(tmp_path):
    with in_process(tmp_path, Fixed(90)) as client:
        route = f"/negotiations/{client.post('/negotiations', json={'sku': 'lamp', 'patience': 0}).json()['id']}"
        buyer = Counterpart(client, client.post(f"{route}/channels").json())
        state = buyer.bid("50")
        assert client.get(route).json()["channels"][1] == state | {"messages": []}
        assert client.post(f"{route}/close").json()["status"] == "closed"
        assert (buyer.accept(state).status_code, client.post(f"{route}/channels").status_code) == (409, 409)


def test_a_retry_with_its_key_acts_once(tmp_path):
    key = {"Idempotency-Key": "order 17"}
    with in_process(tmp_path, asks(9000, 8000)) as client:
        opened, again = (client.post("/negotiations", json={"sku": "lamp"}, headers=key).json() for _ in range(2))
        buyer, same_buyer = (Counterpart(client, answer["channels"][0]) for answer in (opened, again))
        assert buyer.bid("50", **key) == same_buyer.bid("50", **key)
        assert buyer.send("POST", "/bids", {"price": "51"}, **key).status_code == 409
        assert (len(logged(client, "opened")), len(logged(client, "offer"))) == (1, 1)


def test_the_buying_role_speaks_real_money(tmp_path):
    wanted = replace(LAMP, currency="EUR", to_buy=True)  # the best case is 100.00 and the budget 160.00
    player = asks(8000, 4100, 7000)
    with in_process(tmp_path, player, market=Market(role="buyer"), products=[wanted], min_saving="5%") as client:
        (supplier,) = invite(client)
        assert supplier.bid("900")["message"] == "I can pay €120.00."
        assert supplier.bid("170")["offer"]["price"] == "120.00"
        assert supplier.accept(supplier.bid("150")).json()["message"] == "It's a deal at €130.00."
        assert [entry["price"] for entry in logged(client, "proposal")] == ["120.00", "159.00", "120.00", "130.00"]
        assert invite(client, item="2")[0].bid("110")["deal"]["price"] == "110.00"
    with pytest.raises(InputError, match="for buying"), in_process(tmp_path, player, products=[wanted]):
        pass


def test_a_counterpart_sees_the_same_whatever_the_floor(tmp_path_factory):
    seen = []
    for cost, margin in [(2000, "1%"), (6543, "20%")]:
        rules = {"products": [replace(LAMP, cost=cost)], "min_margin": margin}
        with in_process(tmp_path_factory.mktemp("shop"), AcceptFirst(), **rules) as client:
            (buyer,) = invite(client)
            states = [buyer.bid(price) for price in (5, 10, 15)]
            seen.append([state | {"id": "", "offer": state["offer"]["price"]} for state in states])
            assert [verdict["decision"] for verdict in logged(client, "verdict")] == ["veto", "allow"] * 3
    assert seen[0] == seen[1]


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({"offer_expiry": "10s"}, "offer_expiry"),
        ({"min_margin": "50%"}, "min_margin"),
        ({"max_concession": "5%"}, "max_concession"),
        ({"approval_above": 50}, "approval_above"),
        ({"products": [replace(LAMP, cost=7001)]}, "below_cost"),
    ],
)
def test_an_acceptance_crosses_the_gate_under_the_rules_of_that_moment(tmp_path, change, rule):
    clock = Clock()
    with in_process(tmp_path, Fixed(70), clock=clock) as client:
        (buyer,) = invite(client)
        state = buyer.bid("50")
    clock.now += 10
    with in_process(tmp_path, Fixed(70), clock=clock, **change) as buyer.client:
        answer = buyer.accept(state)
        assert (answer.status_code, answer.json()) == (409, {"detail": "This offer no longer stands."})
        assert (logged(buyer.client, "verdict")[-1]["rule"], buyer.read()["offer"]) == (rule, None)
        assert buyer.client.get("/deals").json() == []


def test_a_restart_with_the_wrong_catalogue_loses_nothing(tmp_path):
    with in_process(tmp_path, Fixed(70)) as client:
        (buyer,) = invite(client)
        state = buyer.bid("50")
    with in_process(tmp_path, Fixed(70), products=[replace(LAMP, sku="other")]) as buyer.client:
        assert buyer.accept(state).status_code == 409
    with in_process(tmp_path, Fixed(70)) as buyer.client:
        assert buyer.accept(state).status_code == 200


def decide(client, approve):
    (held,) = client.get("/approvals").json()
    return client.post(f"/approvals/{held['id']}", json={"approve": approve})


def test_a_held_move_waits_for_approval(tmp_path):
    with in_process(tmp_path, Fixed(90), approval_above=80) as client:
        (buyer,) = invite(client)
        state = buyer.bid("50")
        assert (state["status"], state["offer"], state["message"]) == ("waiting", None, "")
        approved = decide(client, True).json()
        assert (approved["status"], approved["price"], approved["reason"]) == (
            "approved",
            "90.00",
            "$90.00 is above 80",
        )
        retries = [client.post(f"/approvals/{approved['id']}", json={"approve": again}) for again in (True, False)]
        assert [retry.status_code for retry in retries] == [200, 409]
        assert buyer.accept(buyer.bid("60")).json()["status"] == "deal"  # the same price needs no second approval


@pytest.mark.parametrize(
    ("rule", "words"),
    [({"approval_above": 80}, "declined your offer"), ({"approval_above_discount": "10%"}, "sell it for $100.00")],
)
def test_a_rejected_move_gives_way_to_one_that_needs_no_approval_or_ends_the_channel(tmp_path, rule, words):
    with in_process(tmp_path, AcceptFirst(), **rule) as client:
        (buyer,) = invite(client)
        buyer.bid("85")
        assert decide(client, False).json()["status"] == "rejected"
        assert words in buyer.read()["message"]
        assert client.get("/approvals").json() == client.get("/deals").json() == []


def test_an_approval_is_void_after_a_new_bid_an_expiry_a_sale_or_stricter_rules(tmp_path):
    clock, rules = Clock(), {"approval_above": 80, "offer_expiry": "1h"}
    with in_process(tmp_path, AcceptFirst(), clock=clock, **rules) as client:
        (buyer,) = invite(client)
        buyer.bid("99")
        (first,) = client.get("/approvals").json()
        assert [buyer.bid(price)["status"] for price in ("39", "41", "81")] == ["waiting"] * 3  # no sign of the floor
        assert client.post(f"/approvals/{first['id']}", json={"approve": True}).status_code == 409
        assert [held["price"] for held in client.get("/approvals").json()] == ["81.00"]
        clock.now += 3600
        assert (decide(client, True).status_code, buyer.read()["status"]) == (409, "your_turn")
        buyer.bid("82")
    with in_process(tmp_path, AcceptFirst(), clock=clock, max_discount="10%", **rules) as client:
        assert decide(client, True).status_code == 409
        assert [held["price"] for held in client.get("/approvals").json()] == ["100.00"]
        invite(client)[0].bid("95")
        rival = client.get("/approvals").json()[1]
        client.post(f"/approvals/{rival['id']}", json={"approve": True})
        assert [deal["price"] for deal in client.get("/deals").json()] == ["95.00"]
        assert (client.get("/approvals").json(), len(client.get("/approvals?status=void").json())) == ([], 6)


@pytest.mark.parametrize(
    "failure",
    [
        lambda view: None,
        lambda view: 1 / 0,
        lambda view: Move("unreadable", reply="\ud800 what?", problem="\ud800"),
        lambda view: Move("offer", 7, 10**5000, None),
        lambda view: "A85",
    ],
)
def test_the_fallback_moves_for_a_player_that_fails_and_for_that_move_only(tmp_path, failure):
    with in_process(tmp_path, Calls(lambda view: offer(0, 8000) if view.exchanges else failure(view))) as client:
        (buyer,) = invite(client)
        assert [buyer.bid(price)["offer"]["price"] for price in (50, 60)] == ["100.00", "80.00"]
        assert [entry["by"] for entry in logged(client, "proposal")][-2:] == ["fallback", "player"]


class Gated(Calls):
    """Thinks until it is let go."""

    def __init__(self, move):
        super().__init__(move)
        self.thinking, self.go = threading.Event(), threading.Event()

    def act(self, views):
        self.thinking.set()
        self.go.wait(60)
        return super().act(views)


def test_the_fallback_moves_for_a_player_that_hangs(tmp_path):
    player = Gated(Fixed(80).move)
    with in_process(tmp_path, player, timeout=0.05) as client:
        assert [invite(client)[0].bid("50")["offer"]["price"] for _ in range(2)] == ["100.00"] * 2
        assert {entry["reason"] for entry in logged(client, "failure")} == {"no move within 0.05 seconds"}
        player.go.set()


def test_while_the_player_thinks_the_database_is_free_and_requests_form_a_batch(tmp_path):
    player = Gated(AcceptFirst().move)
    with in_process(tmp_path, player) as client, ThreadPoolExecutor(10) as pool:
        first, *others = (invite(client, item=str(item))[0] for item in range(9))
        answers = [pool.submit(first.bid, "90")]
        player.thinking.wait(60)
        answers += [pool.submit(buyer.bid, "70") for buyer in (first, *others)]
        while len(logged(client, "bid")) < 10 or len(client.app.state.service.arms["player"]._waiting) < 8:
            pass
        with closing(sqlite3.connect(tmp_path / "haggler.sqlite", timeout=5)) as database:
            database.execute("BEGIN IMMEDIATE")
        player.go.set()
        assert [answer.result()["deal"]["price"] for answer in answers] == ["70.00"] * 10
        # The answer to the bid of 90 came too late to count, so that game was asked again.
        assert len(player.batches[0]) == 1 and len(player.batches[1]) >= 8
        assert sum(map(len, player.batches)) == 10


def test_a_counterparts_token_opens_its_own_channel_and_nothing_else(tmp_path):
    with in_process(tmp_path, Fixed(90)) as client:
        mine, rival = invite(client, 2)
        bodies = {"bids": {"price": 1}, "acceptance": {"offer": "x"}, "{approval}": {"approve": True}}
        bodies |= {"messages": {"message": "hi"}, "replies": {"channel": "x", "message": "hi"}, "cancellation": {}}
        paths = client.get("/openapi.json").json()["paths"]
        routes = [(method, path) for path in paths for method in paths[path] if path != "/health"]
        assert len(routes) == 25 and all(paths[path][method]["security"] for method, path in routes)
        for method, path in routes:
            url, body = path.replace("{channel}", rival.id), bodies.get(path.split("/")[-1], {"sku": "lamp"})
            headers = [f"Bearer {mine.token}", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "", "Bearer é".encode()]
            codes = [client.request(method, url, json=body, headers={"Authorization": h}).status_code for h in headers]
            assert codes == [403, 401, 401, 401, 401], path
        assert client.get(f"/channels/{mine.id}").json() == mine.read()
        stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
        assert mine.id.encode() in stored and mine.token.encode() not in stored and TOKEN.encode() not in stored


def test_odd_input_gets_a_clear_refusal(tmp_path):
    prices = ["NaN", "-Infinity", "1e400", "9" * 5000, "1" + "0" * 12, "-1", "0.001", "true", "null", "[]", '"1,5"']
    bids = [
        f'{{"price": {price}}}' for price in [*prices, '"\\ud800"', '"\u0665"', '"5\\n"', "[" * 15000 + "]" * 15000]
    ]
    bids += ['{"price": 5, "message": "\\ud800"}', '{"price": 5, "\\ud800": 1}', "", "{", "[]", b"\xff\xfe\xfd"]
    opens = [{"sku": "\ud800"}, {"sku": 5}, {"item": " "}, {"counterparts": 10**30}, {"patience": float("nan")}]
    with in_process(tmp_path, Fixed(90)) as client:
        channel, as_json = f"/channels/{invite(client)[0].id}", {"Content-Type": "application/json"}
        posts = [(f"{channel}/bids", body) for body in bids] + [(f"{channel}/acceptance", '{"offer": "\\ud800"}')]
        posts += [("/negotiations", json.dumps({"sku": "lamp"} | body)) for body in opens]
        answers = [client.post(route, content=body, headers=as_json) for route, body in posts]
        answers += map(client.get, [f"/log?after={10**30}", "/log?limit=-1", "/approvals?status=%ff"])
        for answer in answers:
            assert answer.status_code in (400, 422) and 10 < len(answer.json()["detail"]) < 300, answer.request.content
        assert client.post(f"{channel}/bids", content='{"price": 5}').status_code == 415
        assert {client.get(f"/{kind}/%00%ed%a0%80'").status_code for kind in ("channels", "negotiations")} == {404}
        assert logged(client, "bid") == []


@pytest.mark.parametrize("table", ["log", "deals"])
def test_the_database_keeps_the_log_and_the_deals_append_only(tmp_path, table):
    with in_process(tmp_path, AcceptFirst()) as client:
        invite(client)[0].bid("90")
    with closing(sqlite3.connect(tmp_path / "haggler.sqlite")) as database:
        for statement in ("DELETE FROM {0}", "UPDATE {0} SET seq = seq + 99", "REPLACE INTO {0} SELECT * FROM {0}"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                database.execute(statement.format(table))


def test_a_sale_takes_the_database_no_more_steps_after_many_others(tmp_path):
    with in_process(tmp_path, AcceptFirst()) as client:
        steps, costs = [], []
        client.app.state.service.store._database.set_progress_handler(lambda: steps.append(1), 1)
        for item in range(30):
            steps.clear()
            assert invite(client, item=str(item))[0].bid("90")["status"] == "deal"
            costs.append(len(steps))
    assert 0 < costs[-1] <= costs[1] * 1.05


def test_a_database_that_is_newer_or_foreign_is_refused_untouched(tmp_path):
    Store.open(tmp_path / "newer").close()
    for name, statement in [("newer", "PRAGMA user_version = 4"), ("foreign", "CREATE TABLE calls (digest)")]:
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.execute(statement)
    shutil.copy(ROOT / "LICENSE", tmp_path / "text")
    for name, message in [("newer", "format 4 is unknown"), ("foreign", "something else"), ("text", "not a database")]:
        before = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=f"{name}: .*{message}"):
            Store.open(tmp_path / name)
        assert (tmp_path / name).read_bytes() == before


def test_a_database_of_format_1_migrates_whole_and_carries_on(tmp_path):
    def rows():
        tables = ["negotiations", "channels", "tokens", "requests", "approvals", "log"]
        queries = ["SELECT seq, sku, item, state FROM deals", *(f"SELECT * FROM {table}" for table in tables)]
        return [database.execute(query).fetchall() for query in queries]

    with closing(sqlite3.connect(tmp_path / "haggler.sqlite")) as database:
        database.executescript((ROOT / "tests/formats/service-1.sql").read_text())
        before = rows()
        Store.open(tmp_path / "haggler.sqlite").close()
        assert rows() == before and all(before) and database.execute("PRAGMA user_version").fetchone() == (3,)
    with in_process(tmp_path, Fixed(70), approval_above=80) as client:
        channel = next(entry["channel"] for entry in client.get("/log").json() if entry["event"] == "offer")
        buyer = Counterpart(client, {"id": channel, "token": "stored-example-1"})
        assert buyer.accept(buyer.bid("50", **{"Idempotency-Key": "first"})).status_code == 200
        assert decide(client, True).status_code == 200
        deals = [(deal["item"], deal["price"]) for deal in client.get("/deals").json()]
        assert deals == [("sold", "75.00"), ("offered", "70.00"), ("held", "90.00")]
        assert "Left out 3 negotiations" in client.get("/results").json()["notes"][1]


def test_a_database_of_format_2_migrates_whole_and_carries_on(tmp_path):
    answers, log = restored("service-2", tmp_path / "haggler.sqlite")
    with in_process(tmp_path, Fixed(70), products=[replace(LAMP, stock=4)], approval_above=80) as client:
        assert [entry["details"] for entry in client.get("/log").json()] == log
        assert all(holds(client.get(route).json(), answer) for route, answer in answers.items())
        (asking,) = client.get("/negotiations?with_questions=true").json()
        assert (
            client.post("/negotiations", json={"sku": "lamp"}, headers={"Idempotency-Key": "order"}).json()["id"]
            == asking["id"]
        )
        buyer = Counterpart(client, {"id": asking["channels"][0]["id"], "token": "stored-example-1"})
        assert buyer.accept(buyer.bid("50", **{"Idempotency-Key": "first"})).status_code == 200
        assert decide(client, True).status_code == 200
        assert invite(client)[0].bid("75")["status"] == "deal"  # the fourth, since one was cancelled
        assert client.post("/negotiations", json={"sku": "lamp"}).status_code == 409


def test_a_database_with_damaged_pages_is_refused_untouched(tmp_path):
    with in_process(tmp_path, Fixed(70)) as client:
        invite(client)[0].bid("50")
    path = tmp_path / "haggler.sqlite"
    damaged = path.read_bytes()[:8192] + b"\xff" * 16384 + path.read_bytes()[24576:]
    path.write_bytes(damaged)
    with pytest.raises(InputError, match=r"haggler\.sqlite: .*(damaged|malformed)"):
        Store.open(path)
    assert path.read_bytes() == damaged
