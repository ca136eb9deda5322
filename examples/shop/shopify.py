"""The calls to Shopify's Admin GraphQL API that the shop needs. They have run only against mock_shopify.py.

The access token needs the scopes write_draft_orders, read_orders and read_products.
"""

import httpx2

VERSION = "2025-10"


class Shopify:
    def __init__(self, store: str, token: str) -> None:
        """`store` is such as https://my-shop.myshopify.com."""
        self.url = f"{store}/admin/api/{VERSION}/graphql.json"
        self.client = httpx2.Client(headers={"X-Shopify-Access-Token": token}, timeout=10)

    def call(self, query: str, **variables: object) -> dict:
        """Shopify reports most faults with the status 200, in `errors` or in `userErrors`."""
        answer = self.client.post(self.url, json={"query": query, "variables": variables}).raise_for_status().json()
        if answer.get("errors"):
            raise RuntimeError(f"Shopify: {answer['errors']}")
        (result,) = answer["data"].values()
        if result.get("userErrors"):
            raise RuntimeError(f"Shopify: {result['userErrors']}")
        return result

    def variant(self, sku: str) -> str:
        query = "query ($search: String) { productVariants(first: 50, query: $search) { nodes { id sku } } }"
        quoted = sku.replace("\\", "\\\\").replace('"', '\\"')
        for variant in self.call(query, search=f'sku:"{quoted}"')["nodes"]:
            if variant["sku"] == sku:  # a search may also find similar ones
                return variant["id"]
        raise RuntimeError(f"Shopify has no variant with the SKU {sku!r}")

    def draft_tagged(self, tag: str) -> dict | None:
        query = "query ($search: String) { draftOrders(first: 1, query: $search) { nodes { id invoiceUrl status } } }"
        return next(iter(self.call(query, search=f"tag:{tag}")["nodes"]), None)

    def create_draft(self, variant: str, price: str, currency: str, tag: str, reserve_until: str | None) -> dict:
        query = """mutation ($input: DraftOrderInput!) {
            draftOrderCreate(input: $input) { draftOrder { id invoiceUrl status } userErrors { field message } }
        }"""
        line = {"variantId": variant, "quantity": 1, "priceOverride": {"amount": price, "currencyCode": currency}}
        draft = {
            "lineItems": [line],
            "tags": [tag],
            "reserveInventoryUntil": reserve_until,
            # A further discount would take the price below what the guard allowed.
            "allowDiscountCodesInCheckout": False,
            "acceptAutomaticDiscounts": False,
        }
        return self.call(query, input=draft)["draftOrder"]

    def delete_draft(self, draft: str) -> None:
        query = """mutation ($input: DraftOrderDeleteInput!) {
            draftOrderDelete(input: $input) { deletedId userErrors { field message } }
        }"""
        self.call(query, input={"id": draft})
