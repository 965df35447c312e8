"""The time stepper.

What makes an arm stiff is linear: its elasticity and viscosity. So a step freezes the nonlinear
terms and integrates what is left by an L-stable rule of second order, under which fast modes die
out instead of ringing. It does so twice: frozen at the start, to find the middle of the step, and
then, more finely, frozen at the middle. If the two disagree, the step is halved, and it doubles
again as soon as it can. Every window starts afresh, so q and q̇ are the whole state.
"""

import math
from collections.abc import Callable

import numpy as np

from spikeloop.bodies.continuum.algebra import inlined
from spikeloop.bodies.continuum.dynamics import (
    DAMPING,
    INERTIA,
    NET,
    STIFFNESS,
    Terms,
    evaluate,
    factorise,
    solve,
)
from spikeloop.bodies.continuum.kinematics import trace_tip
from spikeloop.bodies.continuum.tables import Model
from spikeloop.compiling import bind, window_kernel
from spikeloop.errors import ModelError
from spikeloop.memory import Floats

LONGEST_STEP_S = 1e-3
SHORTEST_STEP_S = 1e-6
TOLERANCE = 3e-3  # on the disagreement, relative to the state, in the norm of energy
LAST_TOLERANCE = 0.1  # at the shortest step, which damps out what it cannot follow
NEGLIGIBLE_STRAIN = 1e-9
GAMMA = 1 - math.sqrt(0.5)  # Alexander's two-stage, diagonally implicit Runge–Kutta rule

# Rows of the scratch array. Each state is a q, with its q̇ in the next row.
FROZEN, PREDICTED, CORRECTED, STRETCH, ACCELERATION = 0, 2, 4, 6, 7


def bind_step(model: Model, terms: Terms, *arrays: Floats) -> Callable[[float], None]:
    """Compile `step` for its five arrays, from q to tip_twist. The call takes `dt_s`."""
    scratch = np.empty((ACCELERATION + 1, len(model.rod.axes)))
    reached = bind(step, model, terms, scratch, *arrays, later=(0.0,))
    efforts = arrays[2]

    def advance(dt_s: float) -> None:
        if not reached(dt_s):
            listed = ", ".join(f"{effort:.4g}" for effort in efforts)
            raise ModelError(f"the arm folded or diverged under efforts [{listed}]")

    return advance


@inlined
def advance_frozen(
    matrices: Floats, forces: Floats, scratch: Floats, row: int, dt_s: float, parts: int
) -> None:
    """Integrate M q̈ + D q̇ + K (q − q_frozen) = F_net, in place in one state of `scratch`."""
    frozen, q, qd = scratch[FROZEN], scratch[row], scratch[row + 1]
    stretch, qdd = scratch[STRETCH], scratch[ACCELERATION]
    lead_s = GAMMA * dt_s / parts
    factorise(matrices, lead_s)
    for stage in range(2 * parts):
        for i in range(len(q)):
            stretch[i] = q[i] - frozen[i] + lead_s * qd[i]
        for i in range(len(q)):
            force = forces[NET, i]
            for j in range(len(q)):
                force -= matrices[DAMPING, i, j] * qd[j] + matrices[STIFFNESS, i, j] * stretch[j]
            qdd[i] = force
        solve(matrices, qdd)
        # Both stages take their slope from backward Euler over γ h. The first follows it further.
        follow_s = lead_s if stage % 2 else lead_s * (1 / GAMMA - 1)
        for i in range(len(q)):
            q[i] += follow_s * (qd[i] + lead_s * qdd[i])
            qd[i] += follow_s * qdd[i]


@inlined
def agree(matrices: Floats, scratch: Floats, tolerance: float) -> bool:
    """Whether the predicted and corrected states are close. They never are if one is not finite.

    The heat of one longest step counts as state. Otherwise a viscous arm that starts from rest
    would be held to the details of transients that are over in a microsecond.
    """
    gap = size = 0.0
    rate = scratch[CORRECTED + 1]
    for i in range(len(rate)):
        for j in range(len(rate)):
            size += LONGEST_STEP_S * matrices[DAMPING, i, j] * rate[i] * rate[j]
    for part, metric in ((0, STIFFNESS), (1, INERTIA)):
        old, new = scratch[PREDICTED + part], scratch[CORRECTED + part]
        for i in range(len(new)):
            size += matrices[metric, i, i] * NEGLIGIBLE_STRAIN**2
            for j in range(len(new)):
                gap += matrices[metric, i, j] * (new[i] - old[i]) * (new[j] - old[j])
                size += matrices[metric, i, j] * new[i] * new[j]
    return gap <= tolerance**2 * size < math.inf


@window_kernel
def step(
    model: Model,
    terms: Terms,
    scratch: Floats,
    q: Floats,
    qd: Floats,
    efforts: Floats,
    tip_pose: Floats,
    tip_twist: Floats,
    dt_s: float,
) -> bool:
    """Advance q and qd in place under constant efforts, and write where the tip then is.

    Returns False if the rod folds or no step is short enough, and leaves the last state reached.
    """
    frozen, frozen_rate = scratch[FROZEN], scratch[FROZEN + 1]
    remaining = math.ceil(dt_s / LONGEST_STEP_S * (1 - 1e-9))
    step_s = longest_s = dt_s / remaining
    while remaining > 0:
        for row, parts in ((PREDICTED, 2), (CORRECTED, 4)):
            for i in range(len(q)):
                scratch[row, i], scratch[row + 1, i] = q[i], qd[i]
                if row == PREDICTED:
                    frozen[i], frozen_rate[i] = q[i], qd[i]
                else:
                    frozen[i] = (q[i] + scratch[PREDICTED, i]) / 2
                    frozen_rate[i] = (scratch[PREDICTED, i] - q[i]) / step_s
            unfolded = evaluate(model, terms, frozen, frozen_rate, efforts)
            advance_frozen(terms.matrices, terms.forces, scratch, row, step_s, parts)
        tolerance = TOLERANCE if step_s > SHORTEST_STEP_S else LAST_TOLERANCE
        if unfolded and agree(terms.matrices, scratch, tolerance):
            for i in range(len(q)):
                q[i], qd[i] = scratch[CORRECTED, i], scratch[CORRECTED + 1, i]
            remaining -= 1
            if step_s < longest_s and remaining % 2 == 0:
                remaining, step_s = remaining // 2, 2 * step_s
        elif step_s > SHORTEST_STEP_S:
            remaining, step_s = 2 * remaining, step_s / 2
        else:
            break
    trace_tip(model.rod, terms.motion, q, qd, tip_pose, tip_twist)
    return remaining == 0
