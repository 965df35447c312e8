"""A controller that wraps an SNNLab stream. It needs `pip install snnlab`, which brings torch.

The network is a population of Elevate neurons. Put your own in `network()`.
"""

import math

import torch
from snnlab import extensions, lang
from snnlab.sim import prepare_stream

import spikeloop

INITIAL_MV, SUBSTEPS, SUBSTEP_MS = -60.0, 40, 0.025
# Per gate: time constant (ms), slope (per mV) and midpoint (mV).
GATES = {
    "m": (0.1, 0.2, -25.0),
    "h": (1.0, -0.1, -40.0),
    "n": (1.0, 0.1, -15.0),
    "c": (1.0, 0.2, -45.0),
    "q": (75.0, 0.1, -30.0),
}


class Stream(spikeloop.Neuron):
    """Not `resumable`, since the stream keeps the state for itself."""

    def reset(self):
        if self.clock.window_us != 1000:
            raise spikeloop.InputError("the SNNLab network needs clock.window_us = 1000")
        torch.set_num_threads(1)
        self.stream = prepare_stream(
            network(), window_steps=1, batch_size=len(self.fired), device="cpu", dtype=torch.float64
        )
        # A lane is an entry of SNNLab's batch. These tensors share the arrays' memory.
        self.inputs = {
            "g_exc": torch.from_numpy(self.g_exc).view(1, -1, 1),
            "g_inh": torch.from_numpy(self.g_inh).view(1, -1, 1),
        }
        self.state["voltage_mv"] = INITIAL_MV

    @torch.inference_mode()
    def step(self):
        outputs = self.stream.advance(self.inputs).outputs
        self.fired[:] = outputs["spikes"].numpy().ravel()
        self.state["voltage_mv"] = outputs["voltage"].numpy().ravel()


def network():
    net = lang.Network("controller", dt=1 * lang.ms)
    cell = net.population("cell", size=1, neuron=lang.CustomNeuron(ELEVATE))
    for name, port in (("g_exc", cell.excitatory), ("g_inh", cell.inhibitory)):
        net.connect(
            net.input(name, shape=("time", "batch", 1), signal_type="continuous", unit="uS"),
            port,
            name=f"{name}_synapse",
            synapse=lang.LeakyIntegrator(tau=1 * lang.ms),  # As a synapse, it has no memory.
            weight=lang.Constant(1.0),
            initialization_scaling="direct",
        )
    net.output("spikes", cell.spikes)
    net.output("voltage", cell.voltage)
    return net


def initial_state(context):
    return {
        name: torch.full(context.shape, INITIAL_MV, device=context.device, dtype=context.dtype)
        for name in ("voltage", *GATES)
    }


def step_window(context):
    state, g_exc, g_inh = dict(context.state), context.excitatory, context.inhibitory
    v = state["voltage"]
    fired = torch.zeros_like(v, dtype=torch.bool)
    for _ in range(SUBSTEPS):
        x = {}
        for gate, (tau_ms, slope, midpoint) in GATES.items():
            state[gate] = v + (state[gate] - v) * math.exp(-SUBSTEP_MS / tau_ms)
            x[gate] = torch.sigmoid(slope * (state[gate] - midpoint))
        g_na, g_k, g_ca = 100 * x["m"] * x["h"], 65 * x["n"] + 10 * x["q"], 2 * x["c"]
        g_total = g_exc + g_inh + g_na + g_k + g_ca + 2
        settled = (-5 - 80 * g_inh + 40 * g_na - 90 * g_k + 120 * g_ca - 50 * 2) / g_total
        v_next = settled + (v - settled) * torch.exp(-SUBSTEP_MS * g_total)
        fired = fired | ((v <= 0) & (v_next > 0))
        v = v_next
    return {**state, "voltage": v}, fired.to(v.dtype)


ELEVATE = "example.elevate/v1"
extensions.register_neuron(
    ELEVATE,
    step_window,
    initialize=initial_state,
    input_unit="uS",
    state_units=dict.fromkeys(GATES, "mV"),
    capture_safe=True,
)
