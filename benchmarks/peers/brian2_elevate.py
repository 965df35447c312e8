"""Elevate neurons in Brian2."""

import brian2 as b2

from .elevate import GATES, INITIAL_MV, SUBSTEP_MS, SUBSTEPS

VOLTAGES = ["v", *(f"u_{gate}" for gate in GATES)]

# The order of updates is part of the model, so no stock integrator will do. Counting crossings
# here also spares Brian2 a thresholder, which would be a second call in every substep.
SUBSTEP = "".join(
    f"u_{gate} = v + (u_{gate} - v) * {decay}\n"
    f"x_{gate} = 1 / (1 + exp({-slope} * (u_{gate} - {midpoint})))\n"
    for gate, (decay, slope, midpoint) in GATES.items()
) + (
    "g_na = 100 * x_m * x_h\n"
    "g_k = 65 * x_n + 10 * x_q\n"
    "g_ca = 2 * x_c\n"
    "g_total = g_e + g_i + g_na + g_k + g_ca + 2\n"
    "v_inf = (-5 - 80 * g_i + 40 * g_na - 90 * g_k + 120 * g_ca - 50 * 2) / g_total\n"
    f"v_next = v_inf + (v - v_inf) * exp({-SUBSTEP_MS} * g_total)\n"
    "crossings += int(v <= 0 and v_next > 0)\n"
    "v = v_next\n"
)


def elevate_group(size, unrolled, equations=""):
    """Neurons with inputs `g_e` and `g_i`, a count of `crossings` and any further `equations`.

    Brian2's time step is one substep or, if `unrolled`, a window with its substeps written out.
    """
    repeats = SUBSTEPS if unrolled else 1
    variables = "".join(f"{name} : 1\n" for name in [*VOLTAGES, "g_e", "g_i", "crossings"])
    group = b2.NeuronGroup(size, variables + equations, dt=repeats * SUBSTEP_MS * b2.ms)
    for name in VOLTAGES:
        setattr(group, name, INITIAL_MV)
    group.run_regularly(repeats * SUBSTEP, when="groups")
    return group


def run_time_us():
    """The last run's length as Brian2 timed it, which leaves out generating and compiling code."""
    return 1e6 * b2.get_device()._last_run_time
