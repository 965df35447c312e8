"""One Elevate neuron in a compiled SNNLab stream, advanced a window at a time."""

import json
import sys
import time

import torch
from snnlab import extensions, lang
from snnlab.sim import prepare_stream

from .elevate import G_TONIC, GATES, INITIAL_MV, SUBSTEP_MS, SUBSTEPS

WARM_UP_WINDOWS = 200


def initial_state(context):
    return {
        name: torch.full(context.shape, INITIAL_MV, device=context.device, dtype=context.dtype)
        for name in ("voltage", *GATES)
    }


def step_window(context):
    """All substeps in one SNNLab step, so that the compiler can fuse them."""
    state = dict(context.state)
    g_e, g_i, v = context.excitatory, context.inhibitory, state["voltage"]
    fired = torch.zeros_like(v, dtype=torch.bool)
    for _ in range(SUBSTEPS):
        x = {}
        for gate, (decay, slope, midpoint) in GATES.items():
            state[gate] = v + (state[gate] - v) * decay
            x[gate] = torch.sigmoid(slope * (state[gate] - midpoint))
        g_na, g_k, g_ca = 100 * x["m"] * x["h"], 65 * x["n"] + 10 * x["q"], 2 * x["c"]
        g_total = g_e + g_i + g_na + g_k + g_ca + 2
        v_inf = (-5 - 80 * g_i + 40 * g_na - 90 * g_k + 120 * g_ca - 50 * 2) / g_total
        v_next = v_inf + (v - v_inf) * torch.exp(-SUBSTEP_MS * g_total)
        fired = fired | ((v <= 0) & (v_next > 0))
        v = v_next
    return {**state, "voltage": v}, fired.to(v.dtype)


def network():
    extensions.register_neuron(
        "spikeloop.elevate/v1",
        step_window,
        initialize=initial_state,
        input_unit="uS",
        state_units=dict.fromkeys(GATES, "mV"),
        capture_safe=True,
    )
    net = lang.Network("controller", dt=1 * lang.ms)
    cell = net.population("cell", size=1, neuron=lang.CustomNeuron("spikeloop.elevate/v1"))
    for name, port in (("g_e", cell.excitatory), ("g_i", cell.inhibitory)):
        net.connect(
            net.input(name, shape=("time", "batch", 1), signal_type="continuous", unit="uS"),
            port,
            name=f"{name}_synapse",
            synapse=lang.LeakyIntegrator(tau=1 * lang.ms),  # As a synapse, it has no memory.
            weight=lang.Constant(1.0),
            initialization_scaling="direct",
        )
    net.output("spikes", cell.spikes)
    return net


@torch.inference_mode()
def count_spikes(stream, windows):
    inputs = {name: torch.zeros(1, 1, 1, dtype=torch.float64) for name in ("g_e", "g_i")}
    inputs["g_e"].fill_(G_TONIC)
    return sum(int(stream.advance(inputs).outputs["spikes"].item()) for _ in range(windows))


def main(windows):
    torch.set_num_threads(1)
    with prepare_stream(network(), window_steps=1, device="cpu", dtype=torch.float64) as stream:
        wrapper = stream.info["compiler_wrapper"]
        if wrapper["selected"] != "cpp":
            sys.exit(f"SNNLab did not compile the neuron: {wrapper}")
        count_spikes(stream, WARM_UP_WINDOWS)
        stream.reset()
        start = time.perf_counter()
        spikes = count_spikes(stream, windows)
        elapsed_s = time.perf_counter() - start
    print(json.dumps({"us_per_window": 1e6 * elapsed_s / windows, "spikes": spikes}))


if __name__ == "__main__":
    main(int(sys.argv[1]))
