"""Makes report.png from a paced run of the default recipe. Run it on a quiet machine."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import spikeloop

WIDTH = 1280

record = spikeloop.run()
assert record.outcome.reason == "completed", record.outcome
with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 1500}, device_scale_factor=1.25)
    page.goto(record.report(Path(folder, "report.html")).as_uri())
    for name, value in (("From", "10"), ("To", "16"), ("Time", "12.9")):
        page.get_by_label(name, exact=True).fill(value)
        page.get_by_label(name, exact=True).blur()
    page.wait_for_function("() => document.querySelector('.clock').value === '12.900 s'")
    bottom = page.locator(".model").bounding_box()["y"] + 10
    top = {"x": 0, "y": 0, "width": WIDTH, "height": bottom}
    page.screenshot(path=Path(__file__).with_name("report.png"), clip=top)
