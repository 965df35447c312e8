"""How kernels are compiled, cached and bound to their arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk.

    There is no fast-math: it would let a vector lane round differently from a scalar one.
    """
    return cast(Function, numba.njit(function, cache=True, error_model="numpy"))


def inlined(function: Function) -> Function:
    """A helper that is compiled into each kernel that calls it."""
    return cast(Function, numba.njit(function, error_model="numpy", forceinline=True))


def bind(function: Callable[..., Any], *arrays: Any, later: tuple[Any, ...] = ()) -> partial[Any]:
    """Compile a kernel without running it, and fix its first arguments.

    `later` holds examples of the remaining arguments. The result skips numba's type dispatch,
    which costs as much as a small kernel, so they must keep those types.
    """
    signature = tuple(numba.typeof(argument) for argument in (*arrays, *later))
    return partial(cast(Any, function).compile(signature), *arrays)
