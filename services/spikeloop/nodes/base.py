"""What the in-process loop, the services and the recorder ask of a node."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from spikeloop.memory import Floats, Memory
from spikeloop.nodes.board import Board

_FEW_UNITS = 32  # Up to here, a loop beats the fixed cost of NumPy's calls.


class Node(ABC):
    resumable: bool
    """Whether a checkpoint holds all of its state."""

    def __init__(self, name: str, board: Board) -> None:
        self.name = name
        self.counts, self.steps = board.emitted_by(name)
        self.memory = Memory(self.counts.shape[1])

    @abstractmethod
    def step(self, window: int) -> None:
        """Read the board's `heard`, advance one window, and write `counts` and `steps`."""

    def pairs(self) -> list[int]:
        """The spikes just emitted, as flat (step, unit) pairs. For one point."""
        units = self.counts.nonzero()[0]
        if len(units) > _FEW_UNITS:
            rows = np.column_stack((self.steps[units, 0], units))
            flat: list[int] = rows.repeat(self.counts[units, 0], axis=0).ravel().tolist()
            return flat
        pairs: list[int] = []
        for unit in units.tolist():
            pairs += (self.steps.item(unit), unit) * self.counts.item(unit)
        return pairs

    def describe(self) -> dict[str, Any]:
        """What a record needs, beyond the recipe, to be understood and drawn."""
        return {}

    def checkpoint(self) -> Floats:
        return self.memory.array

    def restore(self, checkpoint: Floats) -> None:
        self.memory.array[:] = checkpoint.reshape(self.memory.array.shape)
