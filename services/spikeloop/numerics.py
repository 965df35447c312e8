"""Arithmetic for kernels that vectorises, and rounds alike in every lane."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from spikeloop.compiling import inlined

_LOG2_E = 1 / math.log(2)
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_ROUNDER = 1.5 * 2**52 + 1023  # Adding it leaves a rounded, biased exponent in the low bits.
_TAYLOR = tuple(1 / math.factorial(power) for power in range(13))


def _fused_multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


def _stack_array(_: Any, rows: Any, columns: Any) -> Any:
    """An uninitialised array of constant shape on the calling kernel's stack."""
    array_type = types.Array(types.float64, 2, "C")
    height, width = rows.literal_value, columns.literal_value

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(types.float64), height * width)
        data.align = 64
        array = context.make_array(array_type)(context, builder)
        shape, strides = (
            [context.get_constant(types.intp, size) for size in sizes]
            for sizes in ((height, width), (8 * width, 8))
        )
        context.populate_array(
            array, data=data, shape=shape, strides=strides, itemsize=8, meminfo=None
        )
        return array._getvalue()

    return array_type(rows, columns), generate


fma: Any = intrinsic(_fused_multiply_add)
stack_array: Any = intrinsic(prefer_literal=True)(_stack_array)


@inlined
def exp(x: float) -> float:
    """e**x to rounding, saturating beyond ±700. `math.exp` would stop a loop from vectorising."""
    x = -700.0 if x < -700.0 else x
    x = 700.0 if x > 700.0 else x
    shifted = fma(x, _LOG2_E, _ROUNDER)
    doublings = shifted - _ROUNDER
    r = fma(doublings, -_LN2_LOW, fma(doublings, -_LN2_HIGH, x))
    # Estrin's scheme: a single neuron waits on the length of this chain.
    c = _TAYLOR
    r2 = r * r
    r4 = r2 * r2
    low = fma(fma(c[3], r, c[2]), r2, 1.0 + r)
    middle = fma(fma(c[7], r, c[6]), r2, fma(c[5], r, c[4]))
    high = fma(c[12], r4, fma(fma(c[11], r, c[10]), r2, fma(c[9], r, c[8])))
    scale = np.int64(np.float64(shifted).view(np.int64) << 52).view(np.float64)
    return float(fma(high, r4 * r4, fma(middle, r4, low)) * scale)
