"""The Elevate neuron's constants, in mV, ms, µS, nA and nF, for the peers that simulate it."""

import math

SUBSTEPS = 40
SUBSTEP_MS = 0.025
INITIAL_MV = -60.0
G_TONIC = 0.04

# Per gate: the filter's decay over a substep, the slope and the midpoint.
GATES = {
    "m": (math.exp(-SUBSTEP_MS / 0.1), 0.2, -25.0),
    "h": (math.exp(-SUBSTEP_MS / 1.0), -0.1, -40.0),
    "n": (math.exp(-SUBSTEP_MS / 1.0), 0.1, -15.0),
    "c": (math.exp(-SUBSTEP_MS / 1.0), 0.2, -45.0),
    "q": (math.exp(-SUBSTEP_MS / 75.0), 0.1, -30.0),
}
