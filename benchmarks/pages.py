"""How large the pages of two cities are, and how soon Chromium has drawn them."""

import shutil
import tempfile
from pathlib import Path

from common import load, options, publish, timed
from playwright.sync_api import sync_playwright

import netdesign

CITIES = ("porto-alegre-lines", "chicago-roads")
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


def opened(browser, page_file):
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 800})
    page = context.new_page()

    def load_page():
        page.goto(page_file.as_uri())
        page.locator(".strokes path").first.wait_for(state="attached")
        page.evaluate(PAINTED)

    def change_view():
        page.get_by_role("button", name="The plan").click()
        page.evaluate(PAINTED)

    seconds = timed(load_page)[1], timed(change_view)[1]
    context.close()
    return seconds


def rows(browser, cities, seconds):
    for name in CITIES:
        if scenario := load(name, cities):
            result = netdesign.solve(scenario, time_limit=seconds)
            with tempfile.TemporaryDirectory() as folder:
                result.save(folder)
                page_file = Path(folder) / "report.html"
                to_open, to_change = opened(browser, page_file)
                size = f"{page_file.stat().st_size / 1e6:.1f} MB (10)"
            yield name, f"{len(result.plan):,}", size, f"{to_open:.2f} s (3)", f"{to_change:.2f} s"


if __name__ == "__main__":
    given = options(__doc__, seconds=(5.0, "how long to search for each plan"))
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        header = ["Scenario", "Rows on the map", "Size (target)", "Opens in (target)", "Another view in"]
        publish("pages", header, rows(chromium, given.cities, given.seconds), given.write)
