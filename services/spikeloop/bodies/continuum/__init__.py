"""A continuum arm: a rod in segments, bent by threads that run through it.

The formulation is the threadlike actuation of Renda et al. (2022), as SoRoMoX offers it.
Nothing is compiled until an arm is first asked to compute.
"""

from spikeloop.bodies.continuum.arm import Arm, Dynamics, Energy
from spikeloop.recipe.rod.routing import (
    CustomRouting,
    LinearRouting,
    Routing,
    helical_routing,
)
from spikeloop.recipe.rod.segments import Segment
from spikeloop.recipe.rod.threads import Actuator, PassivePath

__all__ = [
    "Actuator",
    "Arm",
    "CustomRouting",
    "Dynamics",
    "Energy",
    "LinearRouting",
    "PassivePath",
    "Routing",
    "Segment",
    "helical_routing",
]
