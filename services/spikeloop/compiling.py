"""How kernels are compiled, cached and bound to their arrays."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from spikeloop.folders import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def _cache_for(folder: Path) -> str:
    """numba notices edits only to a kernel's own file, so key on all that it may call."""
    here = Path(__file__)
    sources = [here, here.with_name("numerics.py"), *sorted(folder.glob("*.py"))]
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources))
    return str(cache_folder() / "kernels" / digest.hexdigest()[:16])


def _cached(function: Function, **options: Any) -> Function:
    config: Any = numba.config
    users_choice = config.CACHE_DIR
    config.CACHE_DIR = _cache_for(Path(inspect.getfile(function)).parent)
    try:
        # No fast-math: it would let a vector lane round differently from a scalar one.
        return cast(Function, numba.njit(cache=True, error_model="numpy", **options)(function))
    finally:
        config.CACHE_DIR = users_choice


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk. It may call `numerics` and its own folder."""
    return _cached(function)


def window_kernel(function: Function) -> Function:
    """A kernel that allocates nothing, and so is called without reference counting."""
    return _cached(function, _nrt=False)


def inlined(function: Function) -> Function:
    """A helper that is compiled into each kernel that calls it."""
    return cast(Function, numba.njit(error_model="numpy", forceinline=True)(function))


def bind(function: Callable[..., Any], *arrays: Any, later: tuple[Any, ...] = ()) -> partial[Any]:
    """Compile a kernel without running it, and fix its first arguments.

    `later` holds examples of the remaining arguments. The result skips numba's type dispatch,
    which costs as much as a small kernel, so they must keep those types.
    """
    signature = tuple(numba.typeof(argument) for argument in (*arrays, *later))
    return partial(cast(Any, function).compile(signature), *arrays)
