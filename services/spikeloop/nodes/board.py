"""Where nodes leave their spikes and find each other's."""

from collections.abc import Mapping, Sequence

import numpy as np

from spikeloop.memory import Integers
from spikeloop.recipe import Recipe

COUNT, STEP = 0, 1


class Board:
    """Spikes as `[COUNT or STEP, row, point]`, with a row for each unit of each node.

    Nodes read `heard`, the previous window, and write `emitted`, so their order doesn't matter.
    """

    def __init__(self, recipe: Recipe, points: int = 1) -> None:
        self.rows: dict[str, range] = {}
        total = 0
        for node in recipe.nodes:
            self.rows[node] = range(total, total + recipe.units(node))
            total += recipe.units(node)
        self.heard: Integers = np.zeros((2, total, points), np.int64)
        self.emitted: Integers = np.zeros_like(self.heard)
        self._heard_counts, self._heard_steps = (row.reshape(-1).data for row in self.heard)

    def emitted_by(self, node: str) -> tuple[Integers, Integers]:
        """Views of a node's counts and steps, each `[unit, point]`."""
        rows = slice(self.rows[node].start, self.rows[node].stop)
        return self.emitted[COUNT, rows], self.emitted[STEP, rows]

    def hear(self, frames: Mapping[str, Sequence[int]]) -> None:
        """Take the previous window from each node's flat (step, unit) pairs. For one point."""
        self.heard.fill(0)
        for node, pairs in frames.items():
            if pairs:
                first = self.rows[node].start
                for step, unit in zip(pairs[::2], pairs[1::2], strict=True):
                    self._heard_counts[first + unit] += 1
                    self._heard_steps[first + unit] = step
