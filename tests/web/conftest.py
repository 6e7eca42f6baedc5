import pytest
from playwright.sync_api import sync_playwright

from tests.support import browser


@pytest.fixture
def page(machine):
    """It fails the test on a script's error, a dialog, or a request to anywhere else."""
    complaints = []
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(**browser.launch_options())
        context = chromium.new_context(permissions=["clipboard-read", "clipboard-write"])
        page = context.new_page()
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("dialog", lambda dialog: complaints.append(dialog.dismiss() or dialog.message))
        page.on("console", lambda said: complaints.append(said.text))
        page.on("request", lambda sent: "//127.0.0.1:" in sent.url or complaints.append(sent.url))
        yield page
        chromium.close()
    assert complaints == []
