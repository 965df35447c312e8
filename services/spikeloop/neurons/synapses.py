"""Exponential synapses and the tonic drive: from heard spikes to a controller's conductances."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from spikeloop.compiling import bind, window_kernel
from spikeloop.memory import Floats, Integers, Memory, per_point
from spikeloop.recipe import Recipe

# Rows of the parameters. Each synapse adds a decay and a g_spike.
G_START, G_TONIC, START_US, SYNAPSES = range(4)


class Synapses:
    """`listen(window)` turns the last window's spikes into `g_exc` and `g_inh`, per lane."""

    def __init__(
        self,
        recipes: Sequence[Recipe],
        controller: str,
        heard: Integers,
        sources: Mapping[str, list[range]],
        memory: Memory,
    ) -> None:
        """`sources` gives the rows of `heard` that each synapse listens to."""
        recipe, names = recipes[0], sorted(sources)
        window_us = recipe.clock.window_us

        def parameters(point: Recipe) -> list[float]:
            drive = point.drive
            values = [point.controllers[controller].g_start, drive.g_tonic, drive.start_ms * 1000]
            for synapse in (point.synapses[name] for name in names):
                values += [math.exp(-window_us / 1000 / synapse.tau_ms), synapse.g_spike]
            return values

        wiring = [
            (index, rows.start, rows.stop)
            for index, name in enumerate(names)
            for rows in sources[name]
        ]
        state = memory.allocate([f"{row}.{name}" for name in names for row in ("input", "g")])
        conductances = np.zeros((2, recipe.units(controller), len(recipes)))
        self.g_exc, self.g_inh = conductances.reshape(2, -1)
        self.listen = bind(
            _listen,
            heard,
            np.array(wiring, np.int64).reshape(-1, 3),
            np.array([recipe.synapses[name].kind == "inhibitory" for name in names], np.int64),
            per_point(recipes, parameters),
            state.array,
            conductances,
            window_us,
            later=(0,),
        )


@window_kernel
def _listen(
    heard: Integers,
    wiring: Integers,
    inhibitory: Integers,
    parameters: Floats,
    state: Floats,
    conductances: Floats,
    window_us: int,
    window: int,
) -> None:
    for point in range(heard.shape[1]):
        starting = window * window_us < parameters[START_US, point]
        g_exc, g_inh = parameters[G_START if starting else G_TONIC, point], 0.0
        for synapse in range(len(inhibitory)):
            count = 0.0
            for source in range(len(wiring)):
                if wiring[source, 0] == synapse:
                    first, stop = wiring[source, 1], wiring[source, 2]
                    spikes = 0
                    for unit in range(first, stop):
                        spikes += heard[unit, point]
                    count += spikes / (stop - first)  # Per unit: N equal neurons act as one.
            row = 2 * synapse
            decay, g_spike = (
                parameters[SYNAPSES + row, point],
                parameters[SYNAPSES + row + 1, point],
            )
            g = state[row + 1, point] * decay + g_spike * count
            state[row, point], state[row + 1, point] = count, g
            if inhibitory[synapse]:
                g_inh += g
            else:
                g_exc += g
        for neuron in range(conductances.shape[1]):
            conductances[0, neuron, point], conductances[1, neuron, point] = g_exc, g_inh
