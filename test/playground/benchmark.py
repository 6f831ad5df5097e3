"""Times the playground from a change of a field to the frame after its answer was painted, for each example.

Usage: build/venv/bin/python test/playground/benchmark.py, after scripts/test-playground
"""

import statistics

from driver import EXAMPLES, PAGE, Playground, launch
from playwright.sync_api import sync_playwright

TIME_ONE_ANSWER = """async () => {
  await new Promise((resolve) => setTimeout(resolve, 50));
  const start = performance.now();
  await engine.ask(state);
  const middle = performance.now();
  await answer(true);
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return [middle - start, performance.now() - middle];
}"""

with sync_playwright() as playwright:
    playground = Playground(launch(playwright).new_page(viewport={"width": 1400, "height": 900}))
    print(f"{PAGE.stat().st_size} bytes; medians of 11, in ms\nengine  painted  cells  example")
    for view, name, _ in EXAMPLES:
        playground.open("#?view=" + view)
        playground.follow(name)
        times = [playground.page.evaluate(TIME_ONE_ANSWER) for _ in range(11)]
        engine, painted = (statistics.median(column) for column in zip(*times, strict=True))
        print(f"{engine:6.1f}  {painted:7.1f}  {playground.cells():5}  {view}: {name}")
