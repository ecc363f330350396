import shutil

import pytest
from browsing import Tab
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    """The Chromium on the PATH."""
    if not (program := shutil.which("chromium")):
        pytest.skip("install Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def new_tab(browser, client):
    """Tabs of one window. No script may fail in them, and they may call only the server."""
    context, faults = browser.new_context(viewport={"width": 760, "height": 640}), []

    def open_tab(view="review"):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith((base, "data:")) or faults.append(r.url))
        return Tab(page, f"{base}/#{view}")

    base = str(client.base_url)
    yield open_tab
    context.close()
    assert faults == []
