"""A real browser for the pages."""

import os
import shutil
from contextlib import contextmanager

import pytest

HOSTILE = '</script><script>document.title = "owned"</script><img src=x onerror="document.title = \'owned\'"><!--'


@contextmanager
def chromium_browser():
    if not (chromium := shutil.which("chromium") or os.environ.get("HAGGLER_CHROMIUM")):
        pytest.skip("install chromium, or name another build of it in HAGGLER_CHROMIUM")
    # Imported late, since every test loads this file, and `make test-gpu` runs where there is no playwright.
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def send(page, button, **fields):
    """Fills the fields that have these words in their labels, and presses the button."""
    for label, text in fields.items():
        page.get_by_label(label).first.fill(text)
    page.get_by_role("button", name=button, exact=True).first.click()


@pytest.fixture
def page():
    with chromium_browser() as browser:
        page = browser.new_page(offline=True, bypass_csp=True)
        faults, requests = [], []
        page.on("pageerror", lambda fault: faults.append(fault))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        assert (faults, [url for url in requests if not url.partition("?")[0].endswith("report.html")]) == ([], [])
