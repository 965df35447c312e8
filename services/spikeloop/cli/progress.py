"""The progress line of `run`."""

import math
import sys
import time
from pathlib import Path

from spikeloop.recipe import Recipe
from spikeloop.runtime.progress import Progress

_PAUSE_WITHOUT_TERMINAL_S = 5


class ProgressLine:
    """One line that is rewritten on a terminal, or a new line now and then in a log."""

    def __init__(self, run: Path, recipe: Recipe) -> None:
        self._progress, self._terminal = Progress(run, recipe.nodes), sys.stderr.isatty()
        self._total = f" of {recipe.duration_s:g}" if recipe.windows else ""
        self._printed_s = time.monotonic()

    def show(self) -> None:
        if not self._terminal and time.monotonic() < self._printed_s + _PAUSE_WITHOUT_TERMINAL_S:
            return
        text = "starting"
        if reading := self._progress.read():
            angle = (
                "" if reading.angle_rad is None else f"  {math.degrees(reading.angle_rad):6.1f}°"
            )
            text = f"{reading.time_s:6.1f}{self._total} s{angle}  {reading.missed} missed"
        self._printed_s = time.monotonic()
        print(text, end="\x1b[K\r" if self._terminal else "\n", file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._terminal:
            print(end="\r\x1b[K", file=sys.stderr, flush=True)
