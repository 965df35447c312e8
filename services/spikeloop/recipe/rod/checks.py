"""Refusing bad input by name."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from spikeloop.errors import InputError
from spikeloop.memory import Floats


def numbers(name: str, value: ArrayLike, shape: tuple[int, ...] | None = None) -> Floats:
    """A private, read-only copy. It may hold infinities, but no NaN."""
    try:
        array = np.array(value, dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a regular array of numbers") from None
    if shape is not None and array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}")
    if np.isnan(array).any():
        raise InputError(f"{name} must hold numbers, not NaN or None")
    array.flags.writeable = False
    return array


def finite(name: str, value: ArrayLike, shape: tuple[int, ...] | None = None) -> Floats:
    array = numbers(name, value, shape)
    if np.isinf(array).any():
        raise InputError(f"{name} must be finite")
    return array


def positive(name: str, value: ArrayLike, *, or_zero: bool = False) -> Floats:
    array = finite(name, value)
    if (array < 0 if or_zero else array <= 0).any():
        wanted = "zero or more" if or_zero else "positive"
        raise InputError(f"{name} must be {wanted}, not {array.min():g}")
    return array


def whole(name: str, value: Any, lowest: int, highest: int) -> int:
    if not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise InputError(f"{name} must be a whole number from {lowest} to {highest}, not {value}")
    return int(value)


def one_of(name: str, value: str, choices: Collection[str]) -> None:
    if value not in tuple(choices):
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")


def one_each(name: str, values: Floats, count: int, each: str = "path") -> Floats:
    """Spread a single value over `count` items."""
    if values.shape not in ((), (count,)):
        raise InputError(
            f"{name} must be one number or one per {each} ({count}), not of shape {values.shape}"
        )
    return np.broadcast_to(values, (count,))


def freeze(instance: object, **fields: object) -> None:
    """Put checked copies in place of a frozen dataclass's arguments."""
    vars(instance).update(fields)


@contextmanager
def naming(part: str) -> Iterator[None]:
    """Say which part of the arm a refusal is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{part}: {error}") from None
