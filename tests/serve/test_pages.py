"""The operator's page and the chat page, in Chromium."""

import os
import shutil

import pytest
from browser import HOSTILE
from playwright.sync_api import expect, sync_playwright
from serving import TOKEN, running


@pytest.mark.parametrize("width", [360, 1100])
def test_a_sale_from_a_question_to_its_cancellation(tmp_path, width):
    if not (chromium := shutil.which("chromium") or os.environ.get("HAGGLER_CHROMIUM")):
        pytest.skip("install chromium, or name another build of it in HAGGLER_CHROMIUM")
    (tmp_path / "shop.csv").write_text("sku,title,list_price,cost\nsofa,<b>Sofa</b>,1500,700\n")
    (tmp_path / "guard.yaml").write_text("approval_above: 1000")
    expect.set_options(timeout=30_000)
    with (
        running(tmp_path, "threshold:70", "--catalog", "shop.csv", "--guard", "guard.yaml") as (_, client),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=chromium)
        context, home, faults = browser.new_context(viewport={"width": width, "height": 800}), str(client.base_url), []
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", lambda request: request.url.startswith(home) or faults.append(request.url))
        desk = context.new_page()
        desk.on("dialog", lambda dialog: dialog.accept())
        desk.goto(f"{home}/operator")

        def send(page, button, **fields):
            for label, text in fields.items():
                page.get_by_label(label).fill(text)
            page.get_by_role("button", name=button, exact=True).click()

        def look(name):
            for number, page in enumerate(context.pages):
                page.screenshot(path=tmp_path / f"{name}-{number}.png", full_page=True)
                assert page.evaluate("document.documentElement.scrollWidth") <= width and page.title() != "owned"

        send(desk, "Sign in", name="Desk 2", token="wrong")
        expect(desk.get_by_role("alert")).to_contain_text("valid token")
        send(desk, "Sign in", token=TOKEN)
        send(desk, "Try as a customer", SKU="sofa")
        with context.expect_page() as opened:
            desk.get_by_role("link").click()
        chat = opened.value
        expect(chat.get_by_role("heading")).to_have_text("<b>Sofa</b>")

        send(chat, "Send", message=f"Is it leather {HOSTILE}?")
        expect(desk.locator("#waiting")).to_contain_text(HOSTILE)
        send(desk, "Reply", answer="It is wool.")
        expect(chat.get_by_role("log")).to_contain_text("It is wool.")
        send(chat, "Send", message="would you do 1.1k?")
        send(chat, "Yes, I offer $1,100.00")
        expect(desk.locator("#waiting")).to_contain_text("Accept $1,100.00 for sofa?")
        look("held")
        send(desk, "Counter", price="1250")
        send(chat, "Accept $1,250.00")
        expect(desk.locator("summary")).to_contain_text("Deal at $1,250.00")
        desk.locator("summary").click()
        expect(desk.locator("details")).to_contain_text("rejected by Desk 2")
        expect(desk.locator("#arms")).to_contain_text("$550.00")
        look("deal")
        send(desk, "Cancel unpaid deal")
        expect(chat.get_by_role("log")).to_contain_text("This deal has been cancelled.")
        assert faults == []
