"""A shop's side of Haggler: a product page, and three routes that lead from it to a paid Shopify order.

    uvicorn --app-dir examples/shop backend:app --port 8001

docs/how-to/shop.md explains it, and the variables that it reads.
"""

import base64
import hashlib
import hmac
import json
import logging
import os
import secrets
import sqlite3
import threading
import time
from pathlib import Path
from typing import Annotated
from urllib.parse import urlencode

import httpx2
import jinja2
from fastapi import Cookie, Depends, FastAPI, Header, HTTPException, Request
from fastapi.responses import HTMLResponse
from shopify import Shopify
from standardwebhooks import Webhook, WebhookVerificationError

HAGGLER_URL = os.environ.get("HAGGLER_URL", "http://127.0.0.1:8000")
CURRENCY = os.environ.get("SHOP_CURRENCY", "USD")  # for a catalogue that names none
SHOPIFY_SECRET = os.environ["SHOPIFY_WEBHOOK_SECRET"].encode()
SEARCH_LAG_SECONDS = 60  # a new draft may not be found by its tag at once
PAGE = jinja2.Template(Path(__file__).with_name("product.html").read_text(), autoescape=True)

app = FastAPI(openapi_url=None)
haggler = httpx2.Client(base_url=HAGGLER_URL, headers={"Authorization": f"Bearer {os.environ['HAGGLER_TOKEN']}"})
announcements = Webhook(os.environ["HAGGLER_WEBHOOK_SECRET"])
shopify = Shopify(os.environ["SHOPIFY_STORE"], os.environ["SHOPIFY_TOKEN"])
# One row for each deal. With several processes, use your database's row locks in place of this lock.
orders, one_at_a_time = sqlite3.connect("shop.sqlite", isolation_level=None, check_same_thread=False), threading.Lock()
orders.execute("CREATE TABLE IF NOT EXISTS drafts (negotiation TEXT PRIMARY KEY, asked_at REAL, draft TEXT)")
logger = logging.getLogger("shop")


async def _raw_body(request: Request) -> bytes:
    return await request.body()


RawBody = Annotated[bytes, Depends(_raw_body)]
Session = Annotated[str | None, Cookie(alias="shop_session")]


def currency_of(priced: dict) -> str:
    return priced["currency"] if priced["currency"] not in ("", "$") else CURRENCY


@app.get("/products/{sku}")
def product_page(sku: str, session: Session = None) -> HTMLResponse:
    found = haggler.get("/products", params={"search": sku, "limit": 1000}).raise_for_status().json()
    if not (product := next((product for product in found if product["sku"] == sku), None)):
        raise HTTPException(404, "No such product.")
    opens_at = f"/haggler/open?{urlencode({'sku': sku})}"
    page = HTMLResponse(
        PAGE.render(product=product, currency=currency_of(product), haggler=HAGGLER_URL, opens_at=opens_at)
    )
    page.set_cookie("shop_session", session or secrets.token_urlsafe(32), max_age=30 * 86400, httponly=True)
    return page


@app.post("/haggler/open")
def open_a_negotiation(sku: str, session: Session = None) -> dict:
    """The widget calls this. Only the one channel's token goes to the browser."""
    if not session:
        raise HTTPException(401, "Please allow cookies, and load the page again.")
    # This shop has no accounts. Yours should name the signed-in account, since anyone can clear a cookie.
    customer = hashlib.sha256(session.encode()).hexdigest()[:20]
    opened = haggler.post("/negotiations", json={"sku": sku, "customer": customer})
    if opened.status_code in (404, 409, 422, 429):
        raise HTTPException(opened.status_code, opened.json()["detail"])
    return opened.raise_for_status().json()["channels"][0]


@app.post("/haggler/events", status_code=204)
def hear_from_haggler(request: Request, body: RawBody) -> None:
    """After any answer but a success, Haggler sends the announcement again."""
    try:
        event = announcements.verify(body, dict(request.headers))
    except WebhookVerificationError:
        raise HTTPException(401) from None
    if event["type"].startswith("deal."):
        with one_at_a_time:
            follow(event["data"]["negotiation"])
    else:
        logger.warning("Someone is needed at %s/operator: %s", HAGGLER_URL, event["type"])


def follow(negotiation: str) -> None:
    """Makes Shopify agree with how the deal stands now, so an announcement that is repeated or late does no harm."""
    deal = haggler.get(f"/negotiations/{negotiation}").raise_for_status().json()["deal"]
    draft = known_draft(negotiation)
    if deal and not deal["paid"]:
        draft = draft or new_draft(deal)
        haggler.post(f"/negotiations/{negotiation}/checkout", json={"url": draft["invoiceUrl"]}).raise_for_status()
    elif draft and not deal:
        try:
            shopify.delete_draft(draft["id"])  # so that its link takes no more payments
        except RuntimeError:
            if (left := shopify.draft_tagged(negotiation)) and left["status"] != "COMPLETED":
                raise
            if left:
                logger.error("The deal %s was cancelled after it was paid, so refund its order by hand.", negotiation)
        orders.execute("DELETE FROM drafts WHERE negotiation = ?", [negotiation])


def known_draft(negotiation: str) -> dict | None:
    row = orders.execute("SELECT asked_at, draft FROM drafts WHERE negotiation = ?", [negotiation]).fetchone()
    if row is None:
        return None
    asked_at, stored = row
    if stored:
        return json.loads(stored)
    # We asked Shopify for a draft and did not hear back, so it may exist.
    draft = shopify.draft_tagged(negotiation)
    if not draft and time.time() - asked_at < SEARCH_LAG_SECONDS:
        raise HTTPException(503, "Too early to tell whether the draft was made.")
    return draft


def new_draft(deal: dict) -> dict:
    negotiation, variant = deal["negotiation"], shopify.variant(deal["sku"])
    orders.execute("REPLACE INTO drafts VALUES (?, ?, NULL)", [negotiation, time.time()])
    draft = shopify.create_draft(variant, deal["price"], currency_of(deal), negotiation, deal["pay_by"])
    orders.execute("UPDATE drafts SET draft = ? WHERE negotiation = ?", [json.dumps(draft), negotiation])
    return draft


@app.post("/shopify/orders-paid", status_code=204)
def hear_from_shopify(body: RawBody, signature: Annotated[str, Header(alias="X-Shopify-Hmac-Sha256")] = "") -> None:
    """Subscribe this to the topic orders/paid. An order has the tags of its draft, which a customer cannot set."""
    expected = base64.b64encode(hmac.digest(SHOPIFY_SECRET, body, "sha256"))
    if not hmac.compare_digest(expected, signature.encode()):
        raise HTTPException(401)
    order = json.loads(body)
    for tag in map(str.strip, order["tags"].split(",")):
        if tag.startswith("ng_"):
            marked = haggler.post(f"/negotiations/{tag}/payment", json={"order": order["name"]})
            if marked.status_code in (404, 409):
                logger.error("Refund or honour the order %s by hand. %s", order["name"], marked.json()["detail"])
            else:
                marked.raise_for_status()
