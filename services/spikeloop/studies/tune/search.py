"""A random scan, then CMA-ES from its best places in turn: steady rhythms lie in small islands."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from cmaes import CMA

from spikeloop.errors import InputError
from spikeloop.memory import Floats
from spikeloop.studies.sweep.batch import most_points
from spikeloop.studies.sweep.family import Point
from spikeloop.studies.sweep.row import Row
from spikeloop.studies.sweep.schedule import Schedule
from spikeloop.studies.sweep.workers import Workers
from spikeloop.studies.tune.space import Space
from spikeloop.studies.tune.target import WITHIN, Progress, Target, is_sound

_GENERATIONS = 100
_SCANNED_GENERATIONS = 4
_PATIENCE = 5
"""Generations without a gain before a restart, and after a hit before settling for it."""
_LEAST_POPULATION, _MOST_POPULATION = 8, 32
_FIRST_STEP = 0.12


class Trial(NamedTuple):
    point: Point
    row: Row


def search(
    space: Space, target: Target, workers: Workers, max_runs: int | None, progress: Progress
) -> tuple[Point, int]:
    """The best point, and how many runs were made. Neither depends on the workers."""
    if max_runs is not None and max_runs < 1:
        raise InputError(f"the most runs should be 1 or more, not {max_runs}")
    start = space.point_at(space.start)
    recipe, schedule = space.family.recipe_at(start), Schedule(space.family, start, workers)
    population = min(max(most_points(recipe), _LEAST_POPULATION), _MOST_POPULATION)
    budget = max_runs or _GENERATIONS * population

    def rank(trial: Trial) -> tuple[bool, bool, float]:
        return not target.reached_by(trial.row), not is_sound(trial.row), target.cost(trial.row)

    costs: list[float] = []
    best: list[Trial] = []
    since_hit = 0
    for places in _generations(space.start, population, recipe.seed, costs):
        points = [space.point_at(place) for place in places[: budget - len(costs)]]
        trials = [Trial(*pair) for stretch in schedule.stretches(points) for pair in stretch]
        costs += [target.cost(trial.row) for trial in trials]
        best = [min([*best, *trials], key=rank)]
        row = best[0].row
        progress(len(costs), budget, row)
        since_hit += target.reached_by(row)
        if len(costs) == budget or since_hit > _PATIENCE or target.reached_by(row, WITHIN / 2):
            break
    return best[0].point, len(costs)


def _generations(
    start: Sequence[float], population: int, seed: int, costs: list[float]
) -> Iterator[Floats]:
    """Places in the unit cube. The caller adds their `costs` before it asks for more."""
    random = np.random.default_rng(seed)
    dimensions = max(2, len(start))  # CMA-ES needs two; a spare one is ignored.
    unused, unused_costs = np.empty((0, dimensions)), np.empty(0)
    while True:
        scan = random.random((_SCANNED_GENERATIONS * population, dimensions))
        if not costs:
            scan[0, : len(start)] = start
        yield from np.split(scan[:, : len(start)], _SCANNED_GENERATIONS)
        unused, unused_costs = (
            np.vstack([unused, scan]),
            np.append(unused_costs, costs[-len(scan) :]),
        )
        chosen = unused_costs.argmin()
        unused_costs[chosen] = np.inf
        optimiser = CMA(
            unused[chosen].copy(),
            _FIRST_STEP,
            bounds=np.tile([0.0, 1.0], (dimensions, 1)),
            seed=int(random.integers(2**31)),
            population_size=population,
        )
        lowest, stalled = np.inf, 0
        while stalled < _PATIENCE and not optimiser.should_stop():
            places = np.array([optimiser.ask() for _ in range(population)])
            yield places[:, : len(start)]
            latest = costs[-population:]
            optimiser.tell(list(zip(places, latest, strict=True)))
            # The median shows progress even while a lucky early run remains the best.
            median = float(np.median(latest))
            lowest, stalled = (median, 0) if median < 0.97 * lowest else (lowest, stalled + 1)
