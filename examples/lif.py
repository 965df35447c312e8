"""A neuron of one's own: conductance-based leaky integrate-and-fire, in plain NumPy."""

import numpy as np

import spikeloop
from spikeloop import key


class LeakyIntegrateAndFire(spikeloop.Neuron):
    class Parameters(spikeloop.NeuronSection):
        capacitance_nf: float = key(1.0, "membrane capacitance, nF", gt=0)
        g_leak: float = key(0.05, "leak conductance, µS", gt=0)
        e_leak_mv: float = key(-65.0, "rest and reset potential, mV")
        e_inh_mv: float = key(-80.0, "inhibitory reversal potential, mV; the excitatory one is 0")
        threshold_mv: float = key(-50.0, "a spike is emitted at this potential, mV")

    resumable = True  # All that carries over is in `state`.

    def reset(self):
        self.state["voltage_mv"] = self.parameters["e_leak_mv"]

    def step(self):
        # Each array has an entry per lane: a neuron of a population, or a point of a sweep.
        p, window_ms = self.parameters, self.clock.window_us / 1000
        g_total = p["g_leak"] + self.g_exc + self.g_inh
        settled = (p["g_leak"] * p["e_leak_mv"] + self.g_inh * p["e_inh_mv"]) / g_total
        rate = window_ms * g_total / p["capacitance_nf"]
        voltage = (self.state["voltage_mv"] + rate * settled) / (1 + rate)  # Backward Euler.
        self.fired[:] = voltage >= p["threshold_mv"]
        self.state["voltage_mv"] = np.where(self.fired, p["e_leak_mv"], voltage)
