"""The built playground in a browser, at its `file:` address."""

import json
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, Playwright

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "build/playground/index.html"
VIEWS = json.loads((ROOT / "tools/playground/page/views.json").read_text(encoding="utf-8"))
EXAMPLES = [(view, name, fields) for view in VIEWS for name, fields in VIEWS[view]["examples"].items()]

# A point of each cell in the window, near its corner and so beside its label.
PLACES = """() => {
  const { left, top, width } = byId("sheet").getBoundingClientRect();
  const scale = width / viewer.drawing.width;
  return viewer.drawing.boxes.filter((box) => box[6]).map(([x, y]) => [left + (x + 3) * scale, top + (y + 3) * scale]);
}"""
PIXELS = f"""(id) => {{
  const canvas = byId(id);
  const {{ left, top }} = canvas.getBoundingClientRect();
  const {{ data, width }} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const starts = ({PLACES})().map(([x, y]) => 4 * (Math.floor(y - top) * width + Math.floor(x - left)));
  return starts.map((start) => [...data.slice(start, start + 4)]);
}}"""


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
        return self.page.evaluate("viewer.drawing?.boxes.filter((box) => box[6]).length ?? 0")

    def labels(self) -> list[str]:
        """The cells', panel after panel and row after row."""
        boxes = self.page.evaluate("JSON.stringify(viewer.drawing.boxes)")
        return [" ".join(label[2] for label in box[5]) for box in json.loads(boxes) if box[6]]

    def headings(self) -> str:
        """The picture's text outside its cells."""
        return self.page.evaluate("viewer.drawing.labels.map((label) => label[2]).join(' ')")

    def point_at(self, cell: int) -> None:
        self.page.mouse.move(*self.page.evaluate(f"({PLACES})()[{cell}]"))

    def colours(self, canvas: str) -> list[list[int]]:
        """What was painted on a canvas at each cell, as red, green, blue and opacity."""
        return self.page.evaluate(PIXELS, canvas)

    def lit(self) -> list[str]:
        """The labels of the cells that the veil leaves out."""
        if self.page.is_hidden("#veil"):
            return self.labels()
        return [label for label, colour in zip(self.labels(), self.colours("veil"), strict=True) if colour[3] == 0]

    def saved_svg(self) -> str:
        with self.page.expect_download() as download:
            self.page.click("#save")
        return Path(download.value.path()).read_text(encoding="utf-8")

    def ask(self, questions: list[dict[str, str]]) -> list[dict[str, Any]]:
        """The replies of the page's own engine, without drawing them."""
        ask = "async (all) => JSON.stringify(await Promise.all(all.map((each) => engine.ask({...each, form: 'svg'}))))"
        return json.loads(self.page.evaluate(ask, questions))
