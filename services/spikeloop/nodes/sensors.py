"""Two threshold channels on one joint: flexor fires below a dead band, extensor above it."""

from collections.abc import Sequence

import numpy as np

from spikeloop.compiling import bind, window_kernel
from spikeloop.memory import Floats, Integers, Memory, per_point
from spikeloop.recipe import Recipe

THRESHOLD, INTERVAL_US = range(2)


class ThresholdSensors:
    """`sense(window)` samples `angle` and writes the first two units of `counts`."""

    def __init__(
        self, recipes: Sequence[Recipe], angle: Floats, counts: Integers, memory: Memory
    ) -> None:
        sensors = [recipe.sensors for recipe in recipes]
        self.center_rad = np.array(
            [
                start if point.center_rad is None else point.center_rad
                for point, start in zip(sensors, angle, strict=True)
            ]
        )
        stimulus = memory.allocate(["stimulus.flexor", "stimulus.extensor"])
        ready_at_us = memory.allocate(["flexor", "extensor"], recorded=0)
        self.sense = bind(
            _sense,
            angle,
            self.center_rad,
            per_point(sensors, lambda point: (point.threshold_rad, point.interval_ms * 1000)),
            stimulus.array,
            ready_at_us.array,
            counts,
            recipes[0].clock.window_us,
            later=(0,),
        )


@window_kernel
def _sense(
    angle: Floats,
    center: Floats,
    p: Floats,
    stimulus: Floats,
    ready_at_us: Floats,
    counts: Integers,
    window_us: int,
    window: int,
) -> None:
    now_us = window * window_us
    for i in range(len(angle)):
        stimulus[0, i] = angle[i] < center[i] - p[THRESHOLD, i]
        stimulus[1, i] = angle[i] > center[i] + p[THRESHOLD, i]
        for channel in range(2):
            fires = stimulus[channel, i] > 0 and now_us >= ready_at_us[channel, i]
            counts[channel, i] = fires
            if fires:
                ready_at_us[channel, i] = now_us + p[INTERVAL_US, i]
