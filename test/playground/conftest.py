from collections.abc import Iterator

import pytest
from driver import Playground, launch
from playwright.sync_api import Browser, sync_playwright


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def playground(browser: Browser) -> Iterator[Playground]:
    """Any test fails if the page reports an error, opens a dialog, or asks for anything but itself."""
    faults: list[object] = []
    context = browser.new_context(viewport={"width": 1400, "height": 900})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    own = ("blob:", "data:")
    page.on("request", lambda asked: asked.is_navigation_request() or asked.url.startswith(own) or faults.append(asked))
    yield Playground(page)
    context.close()
    assert faults == []
