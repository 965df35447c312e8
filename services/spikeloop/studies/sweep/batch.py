"""A worker's job: run some points side by side, in the lanes of the ordinary loop."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from spikeloop.errors import InputError
from spikeloop.memory import Integers
from spikeloop.nodes import Plant
from spikeloop.recipe import PLANT, Recipe
from spikeloop.recipe.identity import model_hash, model_keys
from spikeloop.recipe.models import model_class
from spikeloop.records import COMPLETED, Outcome
from spikeloop.records.record import WINDOW, spike_digest
from spikeloop.runtime.loop import Loop
from spikeloop.studies.rhythm import judge_rhythm, stop_arrivals
from spikeloop.studies.summary import LIMIT_HITS
from spikeloop.studies.sweep.family import MAX_WINDOWS, Family, Point
from spikeloop.studies.sweep.row import INVALID, OVER_LIMIT, Row

MAX_SPIKES = 10_000_000
_MOST_POINTS, _MOST_UNITS = 64, 2**15
_POINT = 3  # The last column of a tape's spikes.


def most_points(recipe: Recipe) -> int:
    """How many points like this one go in a batch. More would gain little, and cost memory."""
    if not model_class("body", recipe.body.model).batched:
        return 1
    units = sum(map(recipe.units, recipe.nodes))
    return max(1, min(_MOST_POINTS, _MOST_UNITS // units, MAX_WINDOWS // (recipe.windows or 1)))


def try_building(family: Family, point: Point) -> None:
    """Raise what a run would raise before it starts. It also loads the kernels."""
    family.settle()
    Loop([family.recipe_at(point)], columns={})


def run_batch(family: Family, points: Sequence[Point]) -> list[Row]:
    family.settle()
    return _rows(family, points)


def _rows(family: Family, points: Sequence[Point]) -> list[Row]:
    """Trouble is narrowed down to single points, so that no row depends on its neighbours."""
    try:
        batch = _Batch([family.recipe_at(point) for point in points])
    except InputError as error:
        outcome = Outcome(INVALID, None, " ".join(str(error).split()))
        return _halves(family, points) if points[1:] else [_bare(outcome)]
    batch.run()
    if not points[1:]:
        return [batch.row(0)]
    if batch.loop.error or batch.spike_count > MAX_SPIKES:
        del batch
        return _halves(family, points)
    rows = [None if failed else batch.row(at) for at, failed in enumerate(batch.loop.failed)]
    del batch
    # Alone, a point that diverged stops where `sim` stops, and for the same reason.
    return [row or _rows(family, [point])[0] for row, point in zip(rows, points, strict=True)]


def _halves(family: Family, points: Sequence[Point]) -> list[Row]:
    half = len(points) // 2
    return _rows(family, points[:half]) + _rows(family, points[half:])


def _bare(outcome: Outcome) -> Row:
    return Row(outcome.reason, stop_detail=outcome.detail)


class _Batch:
    """Keeps only what the figures need: the sensed joint's motion, and the spikes."""

    def __init__(self, recipes: Sequence[Recipe]) -> None:
        self.loop = Loop(recipes, columns={})
        self.spike_count = 0
        plant = self.loop.nodes[PLANT]
        assert isinstance(plant, Plant)
        columns = [f"position.{plant.joint}", f"velocity.{plant.joint}"]
        columns += [LIMIT_HITS] if LIMIT_HITS in plant.memory.columns else []
        self.loop.keep(PLANT, columns)
        self._recipes, self._windows = recipes, recipes[0].windows or 0
        self._center_rad, self._slide = plant.sensors.center_rad, plant.joint in plant.body.slides
        self._motion = np.empty((len(columns), len(recipes), self._windows))
        self._spikes: dict[str, list[Integers]] = {}

    def run(self) -> None:
        loop = self.loop
        stretches: dict[str, list[Integers]] = {node: [] for node in loop.tapes}
        while loop.window < self._windows and not (loop.error or loop.failed.all()):
            first = loop.window
            loop.advance(self._windows)
            for node, tape in loop.tapes.items():
                state, spikes = tape.take()
                stretches[node].append(spikes.astype(np.int32))
                self.spike_count += len(spikes)
                if node == PLANT:
                    self._motion[:, :, first : first + len(state)] = state.transpose(1, 2, 0)
            if self.spike_count > MAX_SPIKES:
                return
        for node in loop.tapes:
            self._spikes[node] = _by_point(np.concatenate(stretches.pop(node)), len(self._recipes))

    def row(self, point: int) -> Row:
        """For a point that completed, or for the only one."""
        if self.spike_count > MAX_SPIKES:
            return _bare(Outcome(OVER_LIMIT, None, f"it has over {MAX_SPIKES:,} spikes"))
        recipe, loop, failed = self._recipes[point], self.loop, self.loop.failed[point]
        outcome = (loop.failure() if failed else loop.error) or Outcome(COMPLETED, None, "")
        # A record leaves out the window in which a state stopped being finite.
        windows = loop.window - 1 if failed and not loop.error else loop.window
        angle_rad, velocity, *limit_hits = self._motion[:, point, :windows]
        window_s = recipe.clock.window_us / 1e6
        spikes = {node: rows[point] for node, rows in self._spikes.items()}
        return Row(
            stop_reason=outcome.reason,
            windows=windows,
            **asdict(
                judge_rhythm(angle_rad, velocity, self._center_rad[point], window_s, self._slide)
            ),
            stop_arrivals=stop_arrivals(limit_hits[0]) if limit_hits else None,
            spike_digest=spike_digest(
                {node: rows[rows[:, WINDOW] < windows] for node, rows in spikes.items()}
            ),
            model_hash=model_hash(model_keys(recipe)),
            stop_detail=outcome.detail,
        )


def _by_point(spikes: Integers, points: int) -> list[Integers]:
    point = spikes[:, _POINT].astype(np.int16)  # NumPy sorts short integers in linear time.
    ends = np.bincount(point, minlength=points).cumsum()
    return np.split(spikes.take(point.argsort(kind="stable"), axis=0)[:, :_POINT], ends[:-1])
