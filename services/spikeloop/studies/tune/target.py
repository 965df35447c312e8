"""The rhythm that is wanted, and how far a run is from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from spikeloop.errors import InputError
from spikeloop.records import COMPLETED
from spikeloop.studies.rhythm import JUDGED_CYCLES, SETTLING_S, TOLERANCE
from spikeloop.studies.sweep.row import Row

WITHIN = 0.02
_NO_RHYTHM = 1000.0

Progress = Callable[[int, int, Row], None]
"""Hears the runs made, the most that will be made, and the best row so far."""


@dataclass(frozen=True)
class Target:
    """Steady, and off the stops. A figure that is None may take any value."""

    frequency_hz: float | None = None
    excursion_deg: float | None = None

    def __post_init__(self) -> None:
        for name, value in (("frequency", self.frequency_hz), ("excursion", self.excursion_deg)):
            if value is not None and not 1e-6 <= value <= 1e6:
                raise InputError(f"the {name} should be from 1e-6 to 1e6, not {value:g}")

    def __str__(self) -> str:
        frequency = f" of {self.frequency_hz:g} Hz" if self.frequency_hz else ""
        excursion = f" over {self.excursion_deg:g}°" if self.excursion_deg else ""
        return f"a steady rhythm{frequency}{excursion}"

    @property
    def shortest_run_s(self) -> int:
        """Time to settle, to reach a crossing, and to show the cycles that are judged."""
        cycles_s = (JUDGED_CYCLES + 1) / (1 - WITHIN) / (self.frequency_hz or math.inf)
        return math.ceil(SETTLING_S + max(1, cycles_s))

    def reached_by(self, row: Row, within: float = WITHIN) -> bool:
        return is_sound(row) and all(abs(ratio - 1) <= within for ratio in self._ratios(row))

    def cost(self, row: Row) -> float:
        """The relative miss, plus penalties that slope towards a steady rhythm off the stops."""
        if row.stop_reason != COMPLETED or row.irregularity is None or not all(self._ratios(row)):
            return _NO_RHYTHM
        miss = math.hypot(*map(math.log, self._ratios(row)))
        unsteady = 0.02 * math.log(max(1, row.irregularity / (0.8 * TOLERANCE)))
        too_few_cycles = 0.05 * (JUDGED_CYCLES - row.cycles)
        return miss + unsteady + too_few_cycles + 0.05 * math.log1p(row.stop_arrivals or 0)

    def _ratios(self, row: Row) -> list[float]:
        pairs = (row.frequency_hz, self.frequency_hz), (row.excursion_deg, self.excursion_deg)
        return [(found or 0) / wanted for found, wanted in pairs if wanted]


def is_sound(row: Row) -> bool:
    return row.stop_reason == COMPLETED and row.steady and not row.stop_arrivals
