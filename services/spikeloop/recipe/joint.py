"""The parameters of the rotary joint."""

import math

from spikeloop.recipe.section import BodySection, key


class JointSection(BodySection):
    inertia_kg_m2: float = key(0.005, "inertia without the tip mass, kg·m²", gt=0)
    tip_mass_kg: float = key(0.002, "mass at the tip, kg", ge=0)
    length_m: float = key(0.2, "hinge to tip, m", gt=0)
    gravity_m_s2: float = key(9.81, "gravity, m/s²")
    damping: float = key(0.02, "N·m·s/rad", ge=0)
    stiffness: float = key(0.02, "spring towards the rest angle, N·m/rad", ge=0)
    rest_rad: float = key(math.pi / 2, "rest and initial angle from straight down, rad")
    stop_rad: float = key(1.0, "travel to each stop from the rest angle, rad", gt=0)
