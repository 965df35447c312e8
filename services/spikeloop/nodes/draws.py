"""Random draws that are pure functions of a seed and a place in the run.

With no generator to carry along, a checkpoint, a replay and any lane of a sweep draw the same.
"""

import math

import numpy as np

from spikeloop.compiling import inlined

_COUNTS, _ORDER = 1, 2
_FEISTEL_ROUNDS = 8


@inlined
def _mixed(key: np.uint64, index: int) -> np.uint64:
    """Output `index` of the SplitMix64 generator (Steele, Lea and Flood) that `key` seeds."""
    z = key + np.uint64(index + 1) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@inlined
def window_key(seed: int, window: int) -> np.uint64:
    return _mixed(_mixed(np.uint64(seed), _COUNTS), window)


@inlined
def poisson(mean: float, key: np.uint64, unit: int) -> int:
    """A unit's count in the window that has this key, by inverting the distribution."""
    uniform = float(np.int64(_mixed(key, unit) >> np.uint64(11))) * 2.0**-53
    if uniform < 1 - mean:  # Then it is under exp(−mean) too, as most draws are.
        return 0
    count, chance = 0, math.exp(-mean)
    while uniform >= chance > 0:
        uniform -= chance
        count += 1
        chance *= mean / count
    return count


@inlined
def shuffled(seed: int, window: int, windows: int) -> int:
    """Entry `window` of a permutation of `range(windows)`.

    A Feistel network permutes a power of four; repeating it walks back into the range.
    """
    half_bits = 1
    while 1 << 2 * half_bits < windows:
        half_bits += 1
    key, mask = _mixed(np.uint64(seed), _ORDER), (1 << half_bits) - 1
    place = window % windows
    while True:
        left, right = place >> half_bits, place & mask
        for turn in range(_FEISTEL_ROUNDS):
            scrambled = np.int64(_mixed(_mixed(key, turn), right) >> np.uint64(1))
            left, right = right, left ^ (int(scrambled) & mask)
        place = left << half_bits | right
        if place < windows:
            return place
