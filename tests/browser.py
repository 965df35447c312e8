"""Headless Chromium, and ways to read spikeloop's pages in it."""

import shutil
from contextlib import contextmanager
from importlib.util import find_spec

import numpy as np

from support import needs

CHROMIUM = shutil.which("chromium")
needs(CHROMIUM and find_spec("playwright"), "Chromium and Playwright")

from playwright.sync_api import expect, sync_playwright  # noqa: E402

MARKUP = "</script><b>$x^$</b><img src=x onerror=\"document.title='run'\">"

expect.set_options(timeout=90_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


def show(page, record):
    open_file(page, record.report("report.html"))


def open_file(page, path):
    page.goto(path.resolve().as_uri())
    page.wait_for_selector(".transport")
    settle(page)


def settle(page):
    """A change is drawn in the next frame, and a new size in the one after."""
    page.evaluate(
        "async () => { for (let n = 0; n < 3; n++) await new Promise(requestAnimationFrame); }"
    )


def seek(page, time_s):
    page.get_by_label("Time", exact=True).fill(f"{time_s:g}")
    settle(page)


def zoom(page, from_s, to_s):
    for name, value in (("To", to_s), ("From", from_s)):
        page.get_by_label(name, exact=True).fill(str(value))
        page.get_by_label(name, exact=True).blur()
        settle(page)


def plotted_range(page):
    settle(page)
    return [float(page.get_by_label(name, exact=True).input_value()) for name in ("From", "To")]


def figure(page, title, nth=0):
    return page.get_by_role("figure", name=title, exact=True).nth(nth)


def verdict(page, title):
    return page.locator(".verdict", has=page.get_by_role("heading", name=title))


def pixels(figure):
    """`[y, x, RGBA]` of a figure's canvas, or for a chart of the area within its axes."""
    width, text = figure.evaluate(
        """(figure) => {
          const canvas = figure.querySelector("canvas");
          const whole = canvas.getBoundingClientRect();
          const part = (figure.querySelector(".u-over") ?? canvas).getBoundingClientRect();
          const { width, data } = canvas.getContext("2d")
            .getImageData(part.x - whole.x, part.y - whole.y, part.width, part.height);
          return [width, Array.from(data, (byte) => String.fromCharCode(byte)).join("")];
        }"""
    )
    return np.frombuffer(text.encode("latin-1"), np.uint8).reshape(-1, width, 4).astype(int)


def ink(figure):
    """The (y, x) of each painted pixel."""
    return np.argwhere(pixels(figure)[..., 3] > 0)


def colored(image, color, tolerance=12):
    """Where an image has about this "#rrggbb"."""
    distance = np.abs(image[..., :3] - list(bytes.fromhex(color[1:]))).max(axis=-1)
    return (distance <= tolerance) & (image[..., 3] > 100)


def assert_markup_stayed_text(page):
    assert page.locator("main img").count() == 0
    assert page.locator("b", has_text="$x^$").filter(has_not_text="<b>").count() == 0
    assert MARKUP in page.title()
