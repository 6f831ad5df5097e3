"""The built playground in a browser, at its `file:` address."""

import json
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, Playwright

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "build/playground/index.html"
VIEWS = json.loads((ROOT / "tools/playground/page/views.json").read_text(encoding="utf-8"))
EXAMPLES = [(view, name, fields) for view in VIEWS for name, fields in VIEWS[view]["examples"].items()]


def launch(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path="/usr/bin/chromium-headless-shell")


class Playground:
    """Each action returns once the page has answered."""

    def __init__(self, page: Page) -> None:
        self.page = page

    def wait(self) -> None:
        self.page.wait_for_selector("#answer:not([aria-busy])", state="attached")

    def open(self, address: str = "") -> None:
        self.page.goto("about:blank")
        self.page.goto(PAGE.as_uri() + address)
        self.wait()

    def follow(self, link: str) -> None:
        self.page.get_by_role("link", name=link, exact=True).click()
        self.page.wait_for_selector(f'a[aria-current]:text-is("{link}")')
        self.wait()

    def fill(self, field: str, text: str) -> None:
        self.page.fill(f"#field-{field}", text)
        self.wait()

    def facts(self) -> dict[str, str]:
        labels, values = (self.page.locator(f"#facts {tag}").all_text_contents() for tag in ("dt", "dd"))
        return dict(zip(labels, values, strict=True))

    def text(self, selector: str) -> str:
        return self.page.text_content(selector) or ""

    def cells(self) -> int:
        return self.page.locator("#sheet .cell").count()

    def saved_svg(self) -> str:
        with self.page.expect_download() as download:
            self.page.click("#save")
        return Path(download.value.path()).read_text(encoding="utf-8")

    def ask(self, questions: list[dict[str, str]]) -> list[dict[str, Any]]:
        """The replies of the page's own engine, without drawing them."""
        return self.page.evaluate("(questions) => Promise.all(questions.map((each) => engine.ask(each)))", questions)
