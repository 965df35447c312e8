"""Judges a joint's rhythm from its angle and velocity."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from spikeloop.memory import Floats

SETTLING_S = 5.0
JUDGED_CYCLES = 10
TOLERANCE = 0.01
_PHASES = np.linspace(0, 1, 200, endpoint=False)


@dataclass(frozen=True)
class Rhythm:
    cycles: int = 0
    """How many were judged: the last ten after the settling time, or all if there are fewer."""
    frequency_hz: float | None = None
    excursion_deg: float | None = None
    excursion_m: float | None = None
    """In place of degrees, if the joint is a slide."""
    irregularity: float | None = None
    """The worst relative deviation of a cycle's period, turning angle or waveform."""
    steady: bool = False


def judge_rhythm(
    angle_rad: Floats, velocity: Floats, center_rad: float, window_s: float, slide: bool = False
) -> Rhythm:
    """Upward crossings of the centre delimit cycles. Entry n is the state after window n."""
    below = angle_rad < center_rad
    before = np.flatnonzero(below[:-1] & ~below[1:])
    rise = angle_rad[before + 1] - angle_rad[before]
    crossings = before + (center_rad - angle_rad[before]) / rise
    crossings = crossings[(crossings + 1) * window_s >= SETTLING_S][-JUDGED_CYCLES - 1 :]
    if len(crossings) < 2:
        return Rhythm()

    periods = np.diff(crossings)
    cycles = [angle_rad[int(start) + 1 : int(end) + 1] for start, end in pairwise(crossings)]
    turns = np.array([(cycle.min(), cycle.max()) for cycle in cycles])
    period, excursion = np.median(periods), np.median(np.diff(turns))
    by_phase = crossings[:-1, np.newaxis] + periods[:, np.newaxis] * _PHASES
    irregularity = max(
        _share(np.abs(periods - period).max(), period),
        _share(np.abs(turns - np.median(turns, axis=0)).max(), excursion),
        _waveform_deviation(angle_rad, by_phase),
        _waveform_deviation(velocity, by_phase),
    )
    return Rhythm(
        cycles=len(periods),
        frequency_hz=float(1 / (period * window_s)),
        excursion_deg=None if slide else math.degrees(excursion),
        excursion_m=float(excursion) if slide else None,
        irregularity=irregularity,
        steady=len(periods) == JUDGED_CYCLES and irregularity < TOLERANCE,
    )


def rhythm_text(figures: Mapping[str, Any]) -> str:
    """From the fields of a Rhythm that has cycles."""
    degrees, metres = figures["excursion_deg"], figures["excursion_m"]
    excursion = f"{metres:.3g} m" if degrees is None else f"{degrees:.1f}°"
    return f"{figures['frequency_hz']:.3f} Hz over {excursion}"


def stop_arrivals(limit_hits: Floats) -> int:
    """How often the joint arrived at a stop, from the running count of its clamped windows."""
    clamped = np.diff(limit_hits, prepend=0) > 0
    return int(np.count_nonzero(clamped[1:] & ~clamped[:-1]) + clamped[:1].sum())


def _waveform_deviation(signal: Floats, by_phase: Floats) -> float:
    """The largest RMS distance of a cycle from the median cycle, as a share of its range."""
    whole = by_phase.astype(np.int64)
    cycles = signal[whole] + (by_phase - whole) * (signal[whole + 1] - signal[whole])
    median = np.median(cycles, axis=0)
    return _share(np.sqrt(np.mean((cycles - median) ** 2, axis=1)).max(), np.ptp(median))


def _share(deviation: np.floating, scale: np.floating) -> float:
    return float(deviation / scale) if scale > 0 else float(deviation > 0)
