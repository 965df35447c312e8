"""The progress line of a run."""

import math
from pathlib import Path

from spikeloop.cli.status import StatusLine
from spikeloop.recipe import Recipe
from spikeloop.runtime.progress import Progress


class ProgressLine(StatusLine):
    def __init__(self, run: Path, recipe: Recipe) -> None:
        super().__init__()
        self._progress = Progress(run, recipe.nodes)
        self._total = f" of {recipe.duration_s:g}" if recipe.windows else ""

    def show(self) -> None:
        if not self.due:
            return
        if not (reading := self._progress.read()):
            return self.write("starting")
        angle = "" if reading.angle_rad is None else f"  {math.degrees(reading.angle_rad):6.1f}°"
        self.write(f"{reading.time_s:6.1f}{self._total} s{angle}  {reading.missed} missed")
