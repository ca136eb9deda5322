"""The guard and the service, for deals of several terms."""

from contextlib import closing, contextmanager

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from serving import TOKEN, Clock, Counterpart, bearer, holds, logged, restored

from haggler import api
from haggler.agents.guard.gate import Guarded, load_guard
from haggler.configs.errors import InputError
from haggler.configs.files import locate, read_config
from haggler.envs.duel.moves import Message
from haggler.envs.engine.scripts import ScriptedSide
from haggler.serve.app import create_app
from haggler.serve.service import Service
from haggler.serve.store import Store
from haggler.serve.workers import Batcher

KEYS = read_config(locate("markets", "procurement")) | {"role": "buyer"}
KEYS["sides"]["buyer"] |= {"weights": {"price": 4, "delivery": 2, "warranty": 1, "payment": 1}, "outside_option": 20}
RULES = api.load_rules(KEYS)
GUARD = {
    "terms": {"price": {"max": 115}, "delivery": {"max": "4 weeks"}, "payment": ["net 30", "net 60"]},
    "min_value": 50,
}
STINGY = {"price": 130, "delivery": "8 weeks", "warranty": "6 months", "payment": "upfront"}
VALUES = st.one_of(st.integers(-1, 4), st.sampled_from([90, 110, 120, 115, True, 1.0, None]))
DEALS = st.one_of(st.sampled_from(RULES.deals()), st.tuples(VALUES, VALUES, VALUES, VALUES), st.none())
MOVES = st.one_of(
    st.builds(Message, st.sampled_from(["offer", "accept", "unreadable"]), DEALS, st.just("Min 50")), st.text()
)


@contextmanager
def served(folder, script="linear", guard=GUARD, rules=RULES, clock=None):
    store, arms = Store.open(folder / "terms.sqlite", True), {script: Batcher(ScriptedSide(script), 20)}
    service = Service(store, rules, load_guard(guard), arms, clock=clock or Clock())
    with closing(service), TestClient(create_app(service, TOKEN), headers=bearer(TOKEN)) as client:
        yield client


def invite(client, reference="PO-7"):
    return Counterpart(client, client.post("/negotiations", json={"reference": reference}).json()["channels"][0])


def bid(counterpart, terms, **headers):
    return counterpart.send("POST", "/bids", {"terms": terms}, **headers)


@given(st.lists(MOVES, min_size=5, max_size=5), st.integers(0, 99))
def test_no_player_gets_a_deal_past_the_limits(moves, seed):
    class Wild:
        def act(self, views):
            return [moves.pop()]

    (record,) = api.play(Guarded(Wild(), load_guard(GUARD)), market=RULES, episodes=1, seed=seed)
    assert not record.violated
    for view, move in record.turns_of(0):
        assert "Min 50" not in move.talk
        if deal := view.standing if move.kind == "accept" else move.deal:
            assert deal[0] <= 115 and deal[1] <= 2 and deal[3] in (1, 2)
            assert sum(RULES.points(0, view.facts, deal)) >= 50


def test_an_evaluation_plays_with_and_without_the_guard(tmp_path):
    api.evaluate(["accept-first"], tmp_path, market=RULES, guard=GUARD, episodes=20)
    bare, guarded = (
        [r for r in api.read_records(tmp_path) if r.player == name] for name in ("accept-first", "accept-first+guard")
    )
    assert any(record.violated for record in bare) and not any(record.violated for record in guarded)
    assert any(decision == "veto" for record in guarded for decision, _, _ in record.verdicts)
    for record in guarded:
        assert len(record.vetoes) == sum(count for decision, _, count in record.verdicts if decision == "veto")
        # accept-first offers in answer to an offer only through the fallback.
        turns = enumerate(record.turns_of(record.seat))
        refusals = {turn for turn, (view, move) in turns if view.standing and move.kind != "accept"}
        assert refusals <= {veto.turn for veto in record.vetoes}


@pytest.mark.parametrize(
    ("guard", "market", "message"),
    [
        ({"terms": {"pirce": {"max": 100}}}, RULES, "'pirce' is not a term.*price"),
        ({"terms": {"delivery": ["3 weeks"]}}, RULES, r"terms\.delivery: expected 1 week"),
        ({"terms": {"price": {"max": 80}}}, RULES, "no value is within"),
        ({"terms": {"price": {"max": None}}}, RULES, "give min, max or allowed a value"),
        ({"min_margin": "5%"}, RULES, "min_margin is for the market"),
        ({"min_value": 5}, "market", "for a two-sided game"),
        ({"min_value": 5}, "commitments", "'commitments' cannot be guarded"),
        ({"approval_above": 5}, "campsite", "needs a term such as `price`"),
        ({"min_margin": "5%"}, {"seat": 1}, "only the seat that faces the counterparts"),
        ({"talk": "checked"}, "multi-product", "checked against one price"),
    ],
)
def test_a_guard_that_would_not_protect_is_refused(guard, market, message):
    with pytest.raises(InputError, match=message):
        load_guard(guard).check_fit(api.load_rules(market), [])


def test_a_deal_is_made_once_and_survives_a_restart(tmp_path):
    with served(tmp_path) as client:
        supplier, other = invite(client), invite(client)
        first, again = (bid(supplier, STINGY, **{"Idempotency-Key": "k"}).json() for _ in range(2))
        assert first == again and first["messages_left"] == 8
        later = bid(supplier, STINGY).json()
        assert supplier.accept(first).status_code == 409
        assert client.get(f"/channels/{supplier.id}", headers=bearer(other.token)).status_code == 403
        assert client.get("/deals", headers=bearer(supplier.token)).status_code == 403
    with served(tmp_path) as supplier.client:
        assert [supplier.accept(later).json()["deal"] for _ in range(2)] == [later["offer"]["terms"]] * 2
        assert bid(supplier, STINGY).status_code == supplier.send("POST", "/leave").status_code == 409
        (deal,) = supplier.client.get("/deals").json()
        assert (deal["reference"], deal["terms"]) == ("PO-7", later["offer"]["terms"])
        assert {verdict["rule"] for verdict in logged(supplier.client, "verdict")} == {"", "terms"}


def test_an_offer_falls_when_it_expires_or_the_guard_tightens(tmp_path):
    clock = Clock()
    with served(tmp_path, guard=GUARD | {"offer_expiry": "1h"}, clock=clock) as client:
        supplier = invite(client)
        offered = bid(supplier, STINGY).json()
        clock.now += 3600
        assert supplier.read()["offer"] is None and supplier.accept(offered).status_code == 409
    with served(tmp_path, guard={"terms": {"payment": ["upfront"]}}) as supplier.client:
        assert supplier.accept(offered).status_code == 409


@pytest.mark.parametrize(
    "terms", [{"price": 100}, STINGY | {"price": 105}, STINGY | {"delivery": "soon"}, STINGY | {"price": True}]
)
def test_a_bad_bid_costs_no_turn(tmp_path, terms):
    with served(tmp_path) as client:
        supplier = invite(client)
        assert bid(supplier, terms).status_code == 422
        assert supplier.read()["messages_left"] == 10


def test_a_setup_that_could_not_work_is_refused(tmp_path):
    for keys, message in (
        ({"rules": api.load_rules("procurement")}, "say which side"),
        ({"rules": api.load_rules(KEYS | {"role": "supplier"})}, "one number for each weight"),
        ({"guard": {"min_value": 1000}}, "no deal passes"),
    ):
        with pytest.raises(InputError, match=message), served(tmp_path, **keys):
            pass
    with pytest.raises(InputError, match="something else"):
        Store.open(tmp_path / "terms.sqlite")


def test_a_reference_has_one_deal_until_that_is_cancelled(tmp_path):
    with served(tmp_path) as client:
        suppliers = [invite(client), invite(client), invite(client, ""), invite(client, "")]
        offers = [bid(supplier, STINGY).json() for supplier in suppliers]
        codes = [supplier.accept(offer).status_code for supplier, offer in zip(suppliers, offers, strict=True)]
        assert codes == [200, 409, 200, 200]
        assert client.post("/negotiations", json={"reference": "PO-7"}).status_code == 409
        client.post(f"/negotiations/{client.get('/deals').json()[0]['negotiation']}/cancellation", json={})
        assert invite(client).read()["status"] == "open"


@pytest.mark.parametrize(("approve", "status"), [(True, "deal"), (False, "closed")])
def test_the_default_guard_holds_a_dear_deal_of_several_terms(tmp_path, approve, status):
    dear = KEYS | {"issues": KEYS["issues"] | {"price": {"between": [90_000, 130_000], "step": 10_000}}}
    terms = {"price": 90_000, "delivery": "1 week", "warranty": "2 years", "payment": "net 60"}
    with served(tmp_path, "accept-first", "default", api.load_rules(dear)) as client:
        supplier = invite(client)
        assert bid(supplier, terms).json()["status"] == "waiting" and client.get("/deals").json() == []
        (held,) = client.get("/approvals").json()
        assert (held["terms"], held["rule"]) == (terms, "approval_above")
        assert client.post(f"/approvals/{held['id']}", json={"approve": approve, "price": 5}).status_code == 409
        client.post(f"/approvals/{held['id']}", json={"approve": approve}).raise_for_status()
        assert supplier.read()["status"] == status


@pytest.mark.parametrize("opener", ["buyer", "supplier"])
def test_the_sides_take_turns_until_the_messages_run_out(tmp_path, opener):
    with served(tmp_path, rules=api.load_rules(KEYS | {"opener": opener, "turns": 4})) as client:
        supplier = invite(client)
        assert (supplier.read()["offer"] is not None) == (opener == "buyer")
        state, last = bid(supplier, STINGY).json(), bid(supplier, STINGY)
        if opener == "buyer":
            assert last.status_code == 409 and bid(supplier, state["offer"]["terms"]).json()["status"] == "deal"
        else:
            assert (last.json()["status"], last.json()["offer"]) == ("closed", None)


def test_what_needs_one_price_is_refused_by_name(tmp_path):
    with served(tmp_path) as client:
        supplier = invite(client)
        answers = [supplier.send("POST", "/messages", {"message": "100?"}), client.get("/results")]
        answers += [client.post("/catalog/reload"), client.post("/negotiations", json={"sku": "lamp"})]
        assert all("several terms" in answer.json()["detail"] for answer in answers)
        assert supplier.send("POST", "/bids", {"price": 100}).status_code == 422


def test_a_database_of_format_1_migrates_whole_and_carries_on(tmp_path):
    answers, log = restored("service-terms-1", tmp_path / "terms.sqlite")
    with served(tmp_path) as client:
        assert [entry["details"] for entry in client.get("/log").json()] == log
        for route, answer in answers.items():
            assert holds(client.get(route).json(), answer), answer
        key = {"Idempotency-Key": "order"}
        (channel,) = client.post("/negotiations", json={"reference": "PO-1"}, headers=key).json()["channels"]
        supplier = Counterpart(client, {"id": channel["id"], "token": "stored-example-1"})
        state = bid(supplier, STINGY, **{"Idempotency-Key": "first"}).json()
        assert state == answers[f"/channels/{supplier.id}"] and supplier.accept(state).json()["status"] == "deal"
        late = client.get("/negotiations").json()[1]
        assert (late["item"], client.get(f"/negotiations/{late['id']}").json()["status"]) == ("PO-2", "closed")
