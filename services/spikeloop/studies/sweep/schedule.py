"""Cuts points into batches, keeps the workers busy, and gives the rows back in order."""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import count, takewhile

from spikeloop.errors import InputError
from spikeloop.studies.sweep.batch import most_points, run_batch, try_building
from spikeloop.studies.sweep.family import Family, Point, rides_in_lanes
from spikeloop.studies.sweep.points import Points
from spikeloop.studies.sweep.row import Row
from spikeloop.studies.sweep.workers import Workers

_LOOK_AHEAD = 4096
"""How many consecutive points are sorted into batches at a time."""
_QUEUED_PER_WORKER = 8
_VECTOR_LANES = 8

Batch = dict[int, Point]
Stretch = list[tuple[Point, Row]]


class Schedule:
    def __init__(self, family: Family, example: Point, workers: Workers) -> None:
        """A model that can't be built at `example` is refused here, before any row."""
        self._family, self._workers = family, workers
        recipe = family.recipe_at(example)
        self._splitting = [not rides_in_lanes(recipe, key) for key in family.keys]
        for wait in [workers.start(try_building, family, example) for _ in range(workers.size())]:
            wait()

    def stretches(self, points: Points | Sequence[Point], first: int = 0) -> Iterator[Stretch]:
        """The rows from `first` on, as many at a time as are ready."""
        finished: dict[int, tuple[Point, Row]] = {}
        for batch, rows in self._run(self._batches(points, first)):
            finished.update(zip(batch, zip(batch.values(), rows, strict=True), strict=True))
            ready = [finished.pop(at) for at in takewhile(finished.__contains__, count(first))]
            first += len(ready)
            yield ready

    def _run(self, batches: Iterator[Batch]) -> Iterator[tuple[Batch, list[Row]]]:
        queue: deque[tuple[Batch, Callable[[], list[Row]]]] = deque()
        while True:
            room = _QUEUED_PER_WORKER * self._workers.size()
            while len(queue) < room and (batch := next(batches, None)):
                points = list(batch.values())
                queue.append((batch, self._workers.start(run_batch, self._family, points)))
            if not queue:
                return
            batch, wait = queue.popleft()
            yield batch, wait()

    def _batches(self, points: Points | Sequence[Point], first: int) -> Iterator[Batch]:
        for start in range(first, len(points), _LOOK_AHEAD):
            alike: dict[Point, list[int]] = {}
            for index in range(start, min(start + _LOOK_AHEAD, len(points))):
                shape = zip(points[index], self._splitting, strict=True)
                alike.setdefault(tuple(v for v, splits in shape if splits), []).append(index)
            workers, cuts = self._workers.size(), []
            for indices in alike.values():
                size = self._batch_size(points[indices[0]], len(indices), workers)
                cuts += [indices[at : at + size] for at in range(0, len(indices), size)]
            for cut in sorted(cuts):
                yield {index: points[index] for index in cut}

    def _batch_size(self, example: Point, points: int, workers: int) -> int:
        """Whole vectors of lanes, in as many batches as give every worker an equal share."""
        try:
            most = most_points(self._family.recipe_at(example))
        except InputError:
            return 1
        batches = workers * math.ceil(points / (most * workers))
        return min(most, _VECTOR_LANES * math.ceil(points / (batches * _VECTOR_LANES)))
