"""Time, size and peak memory of the reports of a 30 s and a one-hour run.

`python -m benchmarks.report` needs Chromium, in which it checks that every missed deadline is
marked. The short run is paced. The long one is simulated, and is then given random timing in which
about 1% of the windows miss, mostly alone: harder to compress, and easier to hide, than real ones.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from time import perf_counter

import numpy as np
from playwright.sync_api import sync_playwright

from spikeloop.records import read_folder
from spikeloop.records.reading import MANIFEST, TIMING, read_manifests
from spikeloop.records.record import TIMING_COLUMNS, missed

SPIKELOOP = (sys.executable, "-m", "spikeloop")
ROUNDS = 3
READ_MISSES = """async () => {
  const { unpack } = await import("unpack.js");
  const { stretches } = await unpack(document.querySelector("#document").text);
  const misses = ({ node, marks }) => marks.find(({ key }) => key === `missed/${node}`);
  return stretches.map(misses).map(({ tick_us, at }) => [tick_us, at[0].join(" ")]);
}"""


def command(*arguments):
    """Its seconds and its peak resident megabytes."""
    began = perf_counter()
    process = subprocess.Popen([*SPIKELOOP, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return perf_counter() - began, usage.ru_maxrss * 1024 / 1e6


def add_timing(simulated):
    random = np.random.default_rng(0)
    for node, manifest in read_manifests(simulated).items():
        shape = manifest.header.planned_windows, len(TIMING_COLUMNS)
        np.save(simulated / node / TIMING, random.lognormal(4.2, 1, shape).astype(np.float32))
        manifest.header = replace(manifest.header, pacing="paced")
        (simulated / node / MANIFEST).write_text(manifest.to_json())


def check_page(browser, run):
    """The seconds until it is drawn, the misses, how many are unmarked, and the marks' width."""
    with browser.new_page() as page:
        began = perf_counter()
        page.goto((run / "report.html").as_uri(), timeout=0)
        page.wait_for_function("() => document.querySelector('.clock')?.value", timeout=0)
        opened_s, marks = perf_counter() - began, page.evaluate(READ_MISSES)
    record, misses, hidden = read_folder(run), 0, 0
    for part, (tick_us, ticks) in zip(record.parts.values(), marks, strict=True):
        late_us = np.flatnonzero(missed(part.timing, record.header)) * record.header.clock.window_us
        misses += len(late_us)
        hidden += np.count_nonzero(~np.isin(late_us // tick_us, np.array(ticks.split(), np.int64)))
    return opened_s, misses, hidden, tick_us


def main():
    with tempfile.TemporaryDirectory() as folder:
        runs = {"30 s": Path(folder, "short"), "1 hour": Path(folder, "long")}
        command("run", "--out", runs["30 s"], "--set", "timing.max_lag_ms=60000")
        command("sim", "--out", runs["1 hour"], "--duration", 3600)
        with ProcessPoolExecutor(1) as apart:  # A child's peak memory starts at its parent's.
            apart.submit(add_timing, runs["1 hour"]).result()
        rounds = [[command("report", run) for run in runs.values()] for _ in range(ROUNDS)]
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            for (name, run), costs in zip(runs.items(), zip(*rounds, strict=True), strict=True):
                seconds, memory_mb = zip(*costs, strict=True)
                opened_s, misses, hidden, tick_us = check_page(browser, run)
                size_mb = (run / "report.html").stat().st_size / 1e6
                print(
                    f"{name}: written in {statistics.median(seconds):.2f} s and "
                    f"{max(memory_mb):.0f} MB of memory; "
                    f"{size_mb:.2f} MB, opens in {opened_s:.1f} s; "
                    f"{hidden} of {misses} misses hidden, by marks of {tick_us / 1000:g} ms"
                )


if __name__ == "__main__":
    main()
