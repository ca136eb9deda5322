"""Stands in for Shopify on this machine: the four calls of shopify.py, an invoice page, and the orders/paid webhook.

    uvicorn --app-dir examples/shop mock_shopify:app --port 8002

Its field names and signature follow shopify.dev. It has every SKU, keeps all in memory and takes no money.
"""

import base64
import hmac
import html
import json
import os
import secrets
from typing import Annotated

import httpx2
from fastapi import FastAPI, Header, HTTPException, Request
from fastapi.responses import HTMLResponse

SHOP_URL = os.environ.get("SHOP_URL", "http://127.0.0.1:8001")
app = FastAPI(openapi_url=None)
drafts: dict[str, dict] = {}


@app.post("/admin/api/{version}/graphql.json")
async def graphql(request: Request, token: Annotated[str, Header(alias="X-Shopify-Access-Token")] = "") -> dict:
    if token != os.environ["SHOPIFY_TOKEN"]:
        raise HTTPException(401, "Invalid API key or access token")
    body = await request.json()
    query, variables = body["query"], body["variables"]
    if "productVariants(" in query:
        sku = json.loads(variables["search"].removeprefix("sku:"))
        return {"data": {"productVariants": {"nodes": [{"id": f"gid://shopify/ProductVariant/{sku}", "sku": sku}]}}}
    if "draftOrders(" in query:
        tagged = [draft for draft in drafts.values() if variables["search"].removeprefix("tag:") in draft["tags"]]
        return {"data": {"draftOrders": {"nodes": tagged}}}
    if "draftOrderCreate(" in query:
        key = secrets.token_hex(8)
        made = {"id": f"gid://shopify/DraftOrder/{key}", "invoiceUrl": f"{request.base_url}invoices/{key}"}
        drafts[key] = variables["input"] | made | {"status": "OPEN"}
        return {"data": {"draftOrderCreate": {"draftOrder": drafts[key], "userErrors": []}}}
    if "draftOrderDelete(" in query:
        key = variables["input"]["id"].rpartition("/")[2]
        if drafts.get(key, {}).get("status") != "OPEN":
            error = {"field": ["id"], "message": "No open draft order has this id."}
            return {"data": {"draftOrderDelete": {"deletedId": None, "userErrors": [error]}}}
        return {"data": {"draftOrderDelete": {"deletedId": drafts.pop(key)["id"], "userErrors": []}}}
    return {"errors": [{"message": "The mock does not know this query."}]}


@app.get("/drafts")
def list_drafts() -> list[dict]:
    """No route of Shopify's. It shows what the mock holds."""
    return list(drafts.values())


@app.get("/invoices/{key}")
def invoice(key: str) -> HTMLResponse:
    price = _open_draft(key)["lineItems"][0]["priceOverride"]
    total = html.escape(f"{price['amount']} {price['currencyCode']}")
    return _page(f"<p>Total: {total}</p><form method=post><button>Pay now</button></form>")


@app.post("/invoices/{key}")
def pay(key: str) -> HTMLResponse:
    draft = _open_draft(key)
    draft["status"] = "COMPLETED"
    name = f"#{1000 + sum(other['status'] == 'COMPLETED' for other in drafts.values())}"
    body = json.dumps({"name": name, "financial_status": "paid", "tags": ", ".join(draft["tags"])}).encode()
    signature = base64.b64encode(hmac.digest(os.environ["SHOPIFY_WEBHOOK_SECRET"].encode(), body, "sha256"))
    headers = {"X-Shopify-Topic": "orders/paid", "X-Shopify-Hmac-Sha256": signature.decode()}
    httpx2.post(f"{SHOP_URL}/shopify/orders-paid", content=body, headers=headers).raise_for_status()
    return _page(f"<p>Order {name} is paid.</p>")


def _open_draft(key: str) -> dict:
    if drafts.get(key, {}).get("status") != "OPEN":
        raise HTTPException(404, "This invoice is no longer available.")
    return drafts[key]


def _page(content: str) -> HTMLResponse:
    head = '<!doctype html><meta name="viewport" content="width=device-width"><title>Mock checkout</title>'
    return HTMLResponse(f"{head}<h1>Mock checkout</h1>{content}")
