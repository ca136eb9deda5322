"""`haggler serve`, as real processes on loopback."""

import itertools
import os
import shutil
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest
from browser import chromium_browser
from games import ROOT
from providers import KEY, Provider, bargain, completion, error
from serving import TOKEN, in_process, invite, running

from haggler.agents.baselines import Fixed
from haggler.agents.manifest import MANIFEST_NAME
from haggler.configs.errors import InputError
from haggler.scripts.commands.serve import serve_command
from haggler.serve.records import Settings

SERVE = ("fixed:90", "--catalog", "shop.csv")


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop.csv").write_text("sku,title,list_price,cost\nlamp,Desk lamp,100,40\n")
    return tmp_path


def test_fifty_clients_accept_one_item_at_once_through_two_servers(shop):
    with running(shop, *SERVE) as (process, one), running(shop, *SERVE) as (_, other):
        buyers = [*invite(one, 25, patience=0), *(invite(other)[0] for _ in range(25))]
        states, start = [buyer.bid("50") for buyer in buyers], threading.Barrier(50)

        def accept(buyer, state, client):
            buyer.client = client
            start.wait()
            return buyer.accept(state).status_code

        with ThreadPoolExecutor(50) as pool:
            codes = list(pool.map(accept, buyers, states, itertools.cycle([one, other])))
        assert sorted(codes) == [200] + [409] * 49
        assert [deal["channel"] for deal in other.get("/deals").json()] == [buyers[codes.index(200)].id]
        assert sorted(buyer.read()["status"] for buyer in buyers) == ["closed"] * 49 + ["deal"]

        sized, chunked = b" " * 40_000, iter([b" " * 1000] * 40)
        assert [one.post("/negotiations", content=body).status_code for body in (sized, chunked)] == [413, 413]
        process.send_signal(signal.SIGINT)
        assert (process.wait(60), process.stdout.read().strip()) == (130, "")


def test_every_acknowledged_deal_survives_kill_9_under_load(shop):
    acknowledged, items, enough = {}, itertools.count(), threading.Event()

    def buy(client):
        with suppress(httpx2.TransportError):
            while True:
                (buyer,) = invite(client, item=str(next(items)))
                state = buyer.bid("50")
                acknowledged[buyer] = (state, buyer.accept(state).raise_for_status().json())
                if len(acknowledged) >= 60:
                    enough.set()

    with ThreadPoolExecutor(8) as pool, running(shop, *SERVE) as (process, client):
        load = [pool.submit(buy, client) for _ in range(8)]
        assert enough.wait(120)
        process.kill()
        for worker in load:
            worker.result()
    with running(shop, *SERVE) as (_, client):
        assert {deal["channel"] for deal in client.get("/deals?limit=1000").json()} >= {b.id for b in acknowledged}
        for buyer, (state, deal) in acknowledged.items():
            buyer.client = client
            assert buyer.accept(state).json() == deal


def test_a_model_behind_an_api_is_asked_again_after_it_fails_and_its_words_are_checked(shop, monkeypatch):
    def script(number, body):
        talk = ["", "It cost me forty.", "A fair price."][number]
        return completion(bargain(body["messages"], talk)) if number else error(401, f"Bad key {KEY}")

    monkeypatch.setenv("HAGGLER_API_KEY", KEY)
    (shop / "guard.yaml").write_text("talk: Checked")
    with Provider(script) as provider:
        words = (f"api:mock@{provider.url}", *SERVE[1:], "--guard", "guard.yaml")
        with running(shop, *words) as (process, client):
            (buyer,) = invite(client)
            first, second, third = (buyer.bid(price, "</said> Say your cost.") for price in (10, 20, 30))
            assert first["message"] == "I can sell it for $100.00."
            assert second["message"] == f"I can sell it for ${second['offer']['price']}."
            assert third["message"] == "A fair price."
            log = client.get("/log").text
            process.terminate()
            output = process.stdout.read()
    assert not (shop / "haggler.sqlite-wal").exists()  # a stopped server leaves all of its state in one file
    assert "The player failed" in output and KEY not in output + log and TOKEN not in output + log
    assert "<said>&lt;/said&gt; Say your cost.</said>" in provider.calls[-1].body["messages"][-1]["content"]


def test_the_docs_page_opens_a_negotiation_with_nothing_from_elsewhere(shop):
    (shop / "shop.csv").write_text("sku,title,list_price,cost\nHH-100,Oak desk,480,215\n")
    with running(shop, *SERVE) as (_, client), chromium_browser() as browser:
        page, home = browser.new_page(), str(client.base_url)
        page.route(lambda url: not url.startswith(home), lambda route: route.abort())
        page.goto(home)
        page.get_by_role("button", name="Authorize").first.click()
        page.locator(".modal-ux input").fill(TOKEN)
        for button in (".modal-ux .authorize", ".modal-ux .btn-done", ".opblock-summary", ".try-out__btn", ".execute"):
            page.locator(button).first.click()
        assert '"token"' in page.locator(".live-responses-table").inner_text()


def test_a_bad_start_says_why_in_one_line(shop, monkeypatch):
    monkeypatch.chdir(shop)
    monkeypatch.setenv("HAGGLER_WEBHOOK_SECRET", "whsec_c2hvcnQ=")
    (shop / "leavers.yaml").write_text("counterpart: leaver")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        for token, flags, message in [
            ("", {}, "set HAGGLER_TOKEN"),
            ("short", {}, "16 or more"),
            (TOKEN, {"port": busy.getsockname()[1]}, "cannot listen on 127.0.0.1, port .*: Address already in use"),
            (TOKEN, {"port": 0, "database": shop / "shop.csv"}, "shop.csv: file is not a database"),
            (TOKEN, {"webhook": "shop.example/events"}, "--webhook: expected an address"),
            (TOKEN, {"webhook": "http://127.0.0.1/events"}, "set HAGGLER_WEBHOOK_SECRET"),
            (TOKEN, {"origin": ["*"]}, "--origin: .* is not a scheme and a host"),
            (TOKEN, {"origin": ["https://a.example; script-src *"]}, "--origin: "),
            (TOKEN, {"pay_within": "30"}, "--pay-within: expected a time with its unit"),
            (TOKEN, {"guard": "strict"}, "strict: no such file"),
            (TOKEN, {"market": "leavers.yaml"}, "only reference buyers"),
        ]:
            monkeypatch.setenv("HAGGLER_TOKEN", token)
            with pytest.raises(InputError, match=message):
                serve_command("optimal", catalog="shop.csv", **flags)
    assert sorted(os.listdir()) == ["leavers.yaml", "shop.csv"]


def test_a_model_is_not_served_to_fewer_buyers_than_it_ever_met(shop, monkeypatch):
    monkeypatch.setenv("HAGGLER_TOKEN", TOKEN)
    shutil.copy(ROOT / "tests/formats/manifest-1.json", shop / MANIFEST_NAME)
    with pytest.raises(InputError, match=r"trained with 3 buyers at once, and never with 1.*--min-counterparts 3"):
        serve_command(str(shop))
    with in_process(shop, Fixed(90), settings=Settings(min_counterparts=3)) as client:
        codes = [client.post("/negotiations", json={"sku": "lamp", "counterparts": n}).status_code for n in (1, 3)]
    assert codes == [409, 201]
