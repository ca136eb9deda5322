"""The operator's page and the chat page, in Chromium."""

import pytest
from browser import HOSTILE, chromium_browser, send
from playwright.sync_api import expect
from serving import TOKEN, invite, logged, running


@pytest.mark.parametrize("width", [390, 1280])
def test_a_sale_from_a_question_to_its_cancellation(tmp_path, width):
    (tmp_path / "shop.csv").write_text("sku,title,list_price,cost\nsofa,<b>Sofa</b>,1500,700\nlamp,Desk lamp,60,20\n")
    (tmp_path / "guard.yaml").write_text("approval_above: 1000")
    expect.set_options(timeout=30_000)
    with (
        chromium_browser() as browser,
        running(tmp_path, "threshold:70", "--catalog", "shop.csv", "--guard", "guard.yaml") as (_, client),
    ):
        context, home, faults = browser.new_context(viewport={"width": width, "height": 800}), str(client.base_url), []
        context.on("weberror", lambda fault: faults.append(fault.error))
        context.on("request", lambda request: request.url.startswith(home) or faults.append(request.url))
        desk = context.new_page()
        desk.on("dialog", lambda dialog: dialog.accept())
        desk.goto(f"{home}/operator")

        def look(name):
            for number, page in enumerate(context.pages):
                page.screenshot(path=tmp_path / f"{name}-{number}.png", full_page=True)
                assert page.evaluate("document.documentElement.scrollWidth") <= width and page.title() != "owned"

        send(desk, "Sign in", name=" ", token=TOKEN)
        expect(desk.get_by_role("alert")).to_have_text("Give your name, for the log.")
        send(desk, "Sign in", name="Desk 2", token="wrong")
        expect(desk.get_by_role("alert")).to_have_text("That is not the operator's token.")
        send(desk, "Sign in", token=TOKEN)
        desk.get_by_label("Find").fill("SOFA")
        expect(desk.locator(".product")).to_have_count(1)
        send(desk, "Try as a customer")
        with context.expect_page() as opened:
            desk.get_by_role("link").click()
        chat = opened.value
        expect(chat.get_by_role("heading")).to_have_text("<b>Sofa</b>")

        send(chat, "Send", message=f"Is it leather {HOSTILE}?")
        expect(desk.locator("#waiting")).to_contain_text(HOSTILE)
        desk.get_by_label("answer").fill("It is wool.")
        send(chat, "Send", message="Can you do 1.1k and does it come in black?")
        expect(desk.get_by_label("answer")).to_have_count(2)

        def lose_the_answer(route):
            route.fetch()
            route.abort()

        chat.route("**/bids", lose_the_answer, times=1)
        chat.route("**/channels/*", lambda route: route.abort())
        send(chat, "Yes, I offer $1,100.00")
        expect(chat.get_by_role("alert")).to_contain_text("does not answer")
        send(chat, "Yes, I offer $1,100.00")
        expect(chat.get_by_role("button", name="Withdraw my $1,100.00")).to_be_visible()
        chat.unroute_all()
        assert len(logged(client, "bid")) == 1

        expect(desk.locator("#waiting")).to_contain_text("listed at $1,500.00 · their bid is $1,100.00")
        look("held")
        send(desk, "Reply")
        send(desk, "Counter", price="$1,250")
        chat.reload()
        expect(chat.get_by_role("log")).to_contain_text("It is wool.")
        send(chat, "Accept $1,250.00")
        card = desk.locator("#negotiations details")
        expect(card).to_contain_text("Deal at $1,250.00")
        card.locator("summary").click()
        expect(card).to_contain_text("countered at 1250.00 by Desk 2")
        send(desk, "Get the chat's link")
        expect(card.get_by_role("link")).to_be_visible()
        expect(desk.locator("#arms")).to_contain_text("$550.00")
        look("deal")
        send(desk, "Try as a customer")  # another unit
        expect(card).to_have_count(2)
        send(desk, "Cancel the deal")
        expect(chat.get_by_role("log")).to_contain_text("This deal has been cancelled.")
        expect(card.last).to_contain_text("Deal cancelled")

        for item in "ab":
            invite(client, sku="sofa", item=item)[0].bid(1200)
        approve = desk.get_by_role("button", name="Approve")
        expect(approve).to_have_count(2)
        approve.first.click()
        desk.wait_for_function("() => document.querySelectorAll('#waiting .card').length == 2")
        desk.mouse.down(), desk.mouse.up()  # the second click of a double one, on the card that has slid up
        expect(approve).to_be_enabled()
        assert (len(client.get("/approvals").json()), faults) == (1, [])
