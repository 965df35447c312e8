"""What the plant senses and records of an arm, beside its coordinates."""

import math

from spikeloop.bodies.continuum.algebra import apply, cross, dot, load, rotation_of
from spikeloop.bodies.continuum.tables import BASE_POSITION, BASE_QUATERNION
from spikeloop.compiling import window_kernel
from spikeloop.memory import Floats, Integers


@window_kernel
def observe(
    mount: Floats, poses: Floats, twists: Floats, cells: Integers, frames: Floats, angles: Floats
) -> None:
    """From a traced `Motion`, write the poses of `cells`, and the tip's `angles` over their rates.

    The first angle is the heading of the tip's x axis in the base's x–y plane. It counts whole
    turns from its last value. The second, if there is room, is the elevation towards the base's z.
    """
    for frame in range(len(cells)):
        for k in range(7):
            frames[frame, k] = poses[cells[frame], k] + (mount[BASE_POSITION + k] if k < 3 else 0.0)
    tip, k = len(poses) - 1, BASE_QUATERNION
    to_base = rotation_of((-mount[k], (mount[k + 1], mount[k + 2], mount[k + 3])))
    tip_axes = rotation_of((poses[tip, 3], (poses[tip, 4], poses[tip, 5], poses[tip, 6])))
    x, y, z = apply(to_base, tip_axes[0])
    rate = cross(apply(to_base, load(twists, 2 * tip)[0]), (x, y, z))
    flat = max(math.hypot(x, y), 1e-9)  # Straight along z, there is no heading.
    heading = math.atan2(y, x)
    angles[0, 0] = heading + math.tau * math.floor((angles[0, 0] - heading) / math.tau + 0.5)
    angles[1, 0] = dot((-y, x, 0.0), rate) / (flat * flat)
    if angles.shape[1] > 1:
        angles[0, 1], angles[1, 1] = math.atan2(z, flat), rate[2] / flat
