"""Every node in one process, with no clock: the driver of `sim`, `replay` and sweeps."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from spikeloop.compiling import bind, window_kernel
from spikeloop.memory import Integers
from spikeloop.nodes import Board, build_node
from spikeloop.nodes.board import COUNT, STEP
from spikeloop.nodes.tape import Tape
from spikeloop.recipe import Recipe
from spikeloop.records.manifest import Outcome
from spikeloop.runtime.outcomes import model_error


class Loop:
    """Call `advance`, then `take` every tape, until `window` is far enough or `error` is set."""

    def __init__(
        self,
        recipes: Sequence[Recipe],
        *,
        columns: Mapping[str, Sequence[str]] | None = None,
        fed: Mapping[str, Integers] | None = None,
        absent: Collection[str] = (),
    ) -> None:
        """One point per recipe. `columns` limits what each node's tape keeps.

        The nodes hear the (window, step, unit) rows of `fed` in place of those nodes' own spikes.
        `absent` nodes aren't built.
        """
        recipe = recipes[0]
        self.window = 0
        self.error: Outcome | None = None
        """Set when a model raises, which ends every point."""
        self._board = board = Board(recipe, len(recipes))
        present = [name for name in recipe.nodes if name not in absent]
        self.nodes = {name: build_node(name, recipes, board) for name in present}
        self._steps = recipe.clock.steps
        self.tapes: dict[str, Tape] = {}
        for name in self.nodes:
            self.keep(name, None if columns is None else columns.get(name, ()))
        self._feeds = [
            bind(
                _feed, spikes, np.zeros(1, np.int64), board.heard, rows.start, rows.stop, later=(0,)
            )
            for name, spikes in (fed or {}).items()
            for rows in [board.rows[name]]
        ]

    def keep(self, node: str, columns: Sequence[str] | None) -> None:
        """Before the first `advance`: choose the columns of a node's tape. None keeps all."""
        self.tapes[node] = Tape(self.nodes[node], self._steps, columns)

    @property
    def failed(self) -> NDArray[np.bool_]:
        """Which points have diverged. The others go on unharmed."""
        return np.array([tape.failed_at for tape in self.tapes.values()]).max(axis=0) >= 0

    def failure(self) -> Outcome | None:
        """Why the first point can't go on, if it can't."""
        for name, tape in self.tapes.items():
            if tape.failed_at[0] >= 0:
                return model_error(name, tape.failed_at[0], tape.failure())
        return self.error

    def advance(self, stop: int | None) -> None:
        """Run until the window `stop`, or until a tape is full or one of its points has failed."""
        work = [(name, node.step, self.tapes[name].capture) for name, node in self.nodes.items()]
        heard, emitted = (
            spikes.data.cast("B") for spikes in (self._board.heard, self._board.emitted)
        )
        window, status, feeds = self.window, 0, self._feeds
        while window != stop and not status:
            for name, step, capture in work:
                try:
                    step(window)
                except Exception as error:  # A user's model can fail in any way.
                    self.window, self.error = window, model_error(name, window, error)
                    return
                status |= capture(window)
            heard[:] = emitted
            for feed in feeds:
                feed(window)
            window += 1
        self.window = window


@window_kernel
def _feed(
    spikes: Integers, cursor: Integers, heard: Integers, first_row: int, stop_row: int, window: int
) -> None:
    for row in range(first_row, stop_row):
        heard[COUNT, row, 0] = 0
    while cursor[0] < len(spikes) and spikes[cursor[0], 0] == window:
        step, unit = spikes[cursor[0], 1], spikes[cursor[0], 2]
        heard[COUNT, first_row + unit, 0] += 1
        heard[STEP, first_row + unit, 0] = step
        cursor[0] += 1
