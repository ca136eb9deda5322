"""examples/shop, against its mock of Shopify."""

import itertools
import json
import os
import random
import re
import runpy
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta

import httpx2
import pytest
from browser import chromium_browser, send
from fastapi import Response
from games import BIN, ROOT
from playwright.sync_api import expect
from serving import SECRET, TOKEN, bearer, eventually, free_ports, in_a_thread, invite, running
from standardwebhooks import Webhook

CATALOG = 'sku,title,list_price,cost\nHH-110,"Sofa, three seats",1290,702.50\nlamp,Desk lamp,100,40\n'


@pytest.fixture
def ports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("HAGGLER_TOKEN", TOKEN)
    (tmp_path / "shop.csv").write_text(CATALOG)
    (tmp_path / "guard.yaml").write_text("approval_above: $1,000")
    return free_ports(3)


@contextmanager
def end_of_the_guide(ports):
    script = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/start/guide.md").read_text(), re.DOTALL)[-1]
    script = re.sub(r"\b800([012])\b", lambda port: str(ports[int(port[1])]), script)
    environment = os.environ | {"VIRTUAL_ENV": str(ROOT / ".venv"), "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    with subprocess.Popen(["bash", "-euc", f"{script}wait"], env=environment, start_new_session=True) as shell:
        try:
            homes = [f"http://127.0.0.1:{port}" for port in ports]
            eventually(lambda: all(map(httpx2.get, homes)))
            yield homes
        finally:
            os.killpg(shell.pid, signal.SIGKILL)


def test_on_a_phone_from_the_product_page_to_a_paid_order(tmp_path, ports):
    expect.set_options(timeout=30_000)
    with chromium_browser() as browser, end_of_the_guide(ports) as (service, shop, shopify):
        phone, traffic = browser.new_context(viewport={"width": 390, "height": 760}), []
        phone.on("response", lambda response: traffic.append(response))
        page, desk = phone.new_page(), browser.new_page(viewport={"width": 390, "height": 760})
        chat = page.frame_locator("iframe")
        desk.goto(f"{service}/operator")
        send(desk, "Sign in", name="Desk 2", token=TOKEN)

        page.goto(f"{shop}/products/HH-110")
        page.screenshot(path=tmp_path / "product.png")
        send(page, "Make an offer")
        expect(chat.get_by_role("log")).to_contain_text("You are talking to a program")
        assert not [one.url for one in traffic if TOKEN in f"{one.text()} {one.request.all_headers()}"]
        send(chat, "Send", message="Is the cover washable?")
        send(desk, "Reply", answer="Yes, at 30 degrees.")
        send(chat, "Send", message="would you do 20% off?")
        send(chat, "Yes, I offer $1,032.00")
        expect(desk.locator("#waiting")).to_contain_text("Offer $1,096.50 for Sofa, three seats?")
        send(desk, "Approve")

        page.reload()
        send(page, "Make an offer")
        expect(chat.get_by_role("log")).to_contain_text("Yes, at 30 degrees.")
        send(chat, "Accept $1,096.50")
        with phone.expect_page() as opened:
            chat.get_by_role("link", name="Pay $1,096.50").click()
        page.screenshot(path=tmp_path / "deal.png")
        expect(opened.value.get_by_text("Total: 1096.50 USD")).to_be_visible()
        send(opened.value, "Pay now")
        expect(chat.get_by_role("log")).to_contain_text("Your payment has been received.")
        expect(desk.locator("#negotiations")).to_contain_text("Deal at $1,096.50, paid")
        assert [draft["status"] for draft in httpx2.get(f"{shopify}/drafts").json()] == ["COMPLETED"]
        (arm,) = httpx2.get(f"{service}/results", headers=bearer(TOKEN), timeout=60).json()["arms"]
        assert arm["margin"] == 394

        # The same shop under another name is an origin that the service does not list.
        page.goto(f"{shop.replace('127.0.0.1', 'localhost')}/products/HH-110")
        with page.expect_event("requestfailed", lambda request: "/chat" in request.url) as blocked:
            send(page, "Make an offer")
        assert "BLOCKED" in blocked.value.failure


@pytest.fixture
def example(ports, monkeypatch):
    """The globals of the backend and of the mock, in this process."""
    homes = dict(
        zip(["HAGGLER_URL", "SHOP_URL", "SHOPIFY_STORE"], map("http://127.0.0.1:{}".format, ports), strict=True)
    )
    secrets = {"HAGGLER_WEBHOOK_SECRET": SECRET, "SHOPIFY_TOKEN": "mock", "SHOPIFY_WEBHOOK_SECRET": "mock"}
    for name, value in (homes | secrets).items():
        monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(ROOT / "examples/shop")
    return [runpy.run_path(str(ROOT / f"examples/shop/{name}.py")) for name in ("backend", "mock_shopify")]


def test_every_deal_becomes_one_order_through_kills_an_outage_and_lost_answers(tmp_path, ports, example):
    (backend, mock), rng, customers, creations = example, random.Random(0), itertools.count(), itertools.count()
    shop, kills = f"http://127.0.0.1:{ports[1]}", int(os.environ.get("HAGGLER_KILLS", 3))
    command = ("fixed:90", "--catalog", "shop.csv", "--webhook", f"{shop}/haggler/events")

    @mock["app"].middleware("http")
    async def lose_every_third_answer(request, call_next):
        is_lost = b"draftOrderCreate" in await request.body() and next(creations) % 3 == 0
        response = await call_next(request)
        return Response(status_code=502) if is_lost else response

    def buy(client, dealt):
        with suppress(httpx2.TransportError):
            while True:
                invite(client, customer=str(next(customers)))[0].bid(95)
                dealt.set()
                time.sleep(0.05)

    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        stack.enter_context(in_a_thread(mock["app"], ports[2]))
        for number in range(kills):
            if number == 1:  # the shop has been down so far
                stack.enter_context(in_a_thread(backend["app"], ports[1]))
            with running(tmp_path, *command, port=ports[0]) as (process, client):
                buying = pool.submit(buy, client, dealt := threading.Event())
                assert dealt.wait(60)
                time.sleep(rng.uniform(0.3, 0.8))
                process.kill()
                buying.result()
        _, client = stack.enter_context(running(tmp_path, *command, port=ports[0]))
        eventually(lambda: not client.get("/announcements").json(), seconds=400)
        deals = client.get("/deals?limit=1000").json()
        orders = sorted((draft["tags"][0], draft["invoiceUrl"]) for draft in mock["drafts"].values())
        assert len(deals) >= kills and orders == sorted((deal["negotiation"], deal["checkout"]) for deal in deals)
        print(f"{kills} kills, {len(deals)} deals, {len(orders)} orders")

        def announce(at, secret=SECRET):
            body = json.dumps({"type": "deal.made", "data": {"negotiation": name}})
            signed = {"webhook-signature": Webhook(secret).sign("msg", at, body), "webhook-id": "msg"}
            headers = signed | {"webhook-timestamp": str(int(at.timestamp()))}
            return httpx2.post(f"{shop}/haggler/events", content=body, headers=headers, timeout=60).status_code

        (name, link), now = orders[0], datetime.now(UTC)
        assert [announce(now), announce(now - timedelta(hours=1)), announce(now, "b3RoZXI=")] == [204, 401, 401]
        assert httpx2.post(f"{shop}/shopify/orders-paid", json={"name": "#1", "tags": name}).status_code == 401
        client.post(f"/negotiations/{name}/cancellation", json={})
        eventually(lambda: httpx2.get(link).status_code == 404)
        assert (announce(now), len(mock["drafts"])) == (204, len(deals) - 1)
