"""The Elevate neuron: a conductance model whose gates are sigmoids of filtered voltages."""

import math

import numpy as np

from spikeloop.compiling import bind, inlined, window_kernel
from spikeloop.memory import Floats, Integers
from spikeloop.neurons.base import Neuron
from spikeloop.numerics import exp, fma, stack_array
from spikeloop.recipe.elevate import ElevateSection

_GATES = "mhncq"
_SLOPE_PER_MV = (0.2, -0.1, 0.1, 0.2, 0.1)
_MIDPOINT_MV = (-25.0, -40.0, -15.0, -45.0, -30.0)
_COPIED = (
    *("current_na", "g_na", "g_k", "g_ca", "g_kca", "g_leak"),
    *("e_na_mv", "e_k_mv", "e_ca_mv", "e_leak_mv", "e_exc_mv", "e_inh_mv"),
)

# The rows of a block: the state, the constants, then what belongs to one window.
V, U = 0, 1
DECAY, H_OVER_C = 6, 11
I_0, G_NA, G_K, G_CA, G_KCA, G_L, E_NA, E_K, E_CA, E_L, E_EXC, E_INH = range(12, 24)
G_EXC, G_INH, SPIKE_STEP = range(24, 27)
_ROWS, _BLOCK_LANES, _VECTOR_LANES = 27, 64, 8


class Elevate(Neuron):
    Parameters = ElevateSection
    fields = tuple(f"u_{gate}_mv" for gate in _GATES)
    resumable = True

    def reset(self) -> None:
        parameters, h_ms = self.parameters, self.clock.neural_us / 1000
        self.state.array[:] = parameters["initial_mv"]
        # NumPy's exp may round differently at different lengths of array.
        decays = [[math.exp(-h_ms / tau) for tau in parameters[f"tau_{j}_ms"]] for j in _GATES]
        copied = [parameters[name] for name in _COPIED]
        constants = np.array([*decays, h_ms / parameters["capacitance_nf"], *copied])
        ports = self.g_exc, self.g_inh, self.fired, self.fired_step
        self._advance = bind(_advance, self.state.array, constants, *ports, self.clock.steps)

    def step(self) -> None:
        self._advance()


@inlined
def _gate(block: Floats, lane: int, j: int) -> float:
    """Filter the old voltage, and return the gate's opening."""
    v = block[V, lane]
    u = block[U + j, lane] = fma(block[U + j, lane] - v, block[DECAY + j, lane], v)
    return 1.0 / (1.0 + exp(-_SLOPE_PER_MV[j] * (u - _MIDPOINT_MV[j])))


@inlined
def _substep(b: Floats, i: int, step: int) -> None:
    """One neural step of lane i. The order is part of the model: gates first, then the voltage."""
    g_na = b[G_NA, i] * _gate(b, i, 0) * _gate(b, i, 1)
    g_k = b[G_K, i] * _gate(b, i, 2)
    g_ca = b[G_CA, i] * _gate(b, i, 3)
    g_kca = b[G_KCA, i] * _gate(b, i, 4)
    g_exc, g_inh, g_l = b[G_EXC, i], b[G_INH, i], b[G_L, i]
    total = (g_exc + g_inh + g_l + g_na) + (g_k + g_kca + g_ca)
    passive = b[I_0, i] + g_exc * b[E_EXC, i] + g_inh * b[E_INH, i] + g_l * b[E_L, i]
    gated = g_na * b[E_NA, i] + (g_k + g_kca) * b[E_K, i] + g_ca * b[E_CA, i]
    v_infinity = (passive + gated) / total
    v = b[V, i]
    v_next = b[V, i] = fma(v - v_infinity, exp(-b[H_OVER_C, i] * total), v_infinity)
    first_crossing = (v <= 0.0) & (v_next > 0.0) & (b[SPIKE_STEP, i] < 0.0)
    b[SPIKE_STEP, i] = step if first_crossing else b[SPIKE_STEP, i]


@window_kernel
def _advance(
    state: Floats,
    constants: Floats,
    g_exc: Floats,
    g_inh: Floats,
    fired: Integers,
    fired_step: Integers,
    steps: int,
) -> None:
    # Lanes go through a block on the stack. It stays in the first-level cache, and its fixed
    # shape shows the compiler that rows don't overlap, without which it won't vectorise.
    block = stack_array(_ROWS, _BLOCK_LANES)
    for first in range(0, len(fired), _BLOCK_LANES):
        width = min(_BLOCK_LANES, len(fired) - first)
        for row in range(DECAY):
            for i in range(width):
                block[row, i] = state[row, first + i]
        for row in range(DECAY, G_EXC):
            for i in range(width):
                block[row, i] = constants[row - DECAY, first + i]
        for i in range(width):
            block[G_EXC, i], block[G_INH, i] = g_exc[first + i], g_inh[first + i]
            block[SPIKE_STEP, i] = -1.0

        # A part of a vector would be stepped lane by lane, so fill it up with copies.
        padded = width if width % _VECTOR_LANES == 1 else width + -width % _VECTOR_LANES
        for i in range(width, padded):
            for row in range(_ROWS):
                block[row, i] = block[row, 0]

        for step in range(steps):
            for i in range(padded):
                _substep(block, i, step)

        for row in range(DECAY):
            for i in range(width):
                state[row, first + i] = block[row, i]
        for i in range(width):
            fired[first + i] = block[SPIKE_STEP, i] >= 0.0
            fired_step[first + i] = int(max(block[SPIKE_STEP, i], 0.0))
