"""The keys that are searched, as a unit cube for the optimiser."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from spikeloop.errors import InputError
from spikeloop.recipe import Recipe
from spikeloop.studies.sweep.family import Family, Point, value_of
from spikeloop.studies.sweep.points import as_number, as_numbers, parse_number

Bounds = tuple[float, float] | None

DEFAULT_KEYS = ("drive.g_tonic", "synapses.sensory.g_spike", "muscles.increment")
DEFAULT_FACTOR = 4
_DIGITS = 5


class _Range(NamedTuple):
    low: float
    high: float
    whole: bool

    def at(self, share: float) -> float:
        """By ratio, unless the range touches zero. Rounded, for a recipe that is easy to read."""
        low, high = self.low, self.high
        value = low * (high / low) ** share if low * high > 0 else low + (high - low) * share
        rounded = round(value) if self.whole else float(f"{value:.{_DIGITS}g}")
        return as_number(min(max(rounded, low), high))

    def share_of(self, value: float) -> float:
        low, high = self.low, self.high
        value = min(max(value, low), high)
        if low * high > 0:
            return math.log(value / low) / math.log(high / low)
        return (value - low) / (high - low)


class Space:
    def __init__(self, recipe: Recipe, keys: Iterable[tuple[str, Bounds]] = ()) -> None:
        """Without bounds, a key goes from a quarter of its value to four times it."""
        bounded = list(keys) or [(key, None) for key in DEFAULT_KEYS if value_of(recipe, key)]
        if not bounded:
            raise InputError(
                "this recipe has none of the usual keys to tune; name some with --vary"
            )
        self.family = Family(recipe, [key for key, _ in bounded])
        self._ranges = [_range(recipe, key, bounds) for key, bounds in bounded]
        values = [value_of(recipe, key) for key in self.family.keys]
        self.start = [
            0.5 if value is None else span.share_of(value)
            for span, value in zip(self._ranges, values, strict=True)
        ]

    def point_at(self, place: Iterable[float]) -> Point:
        return tuple(span.at(float(at)) for span, at in zip(self._ranges, place, strict=True))


def parse_key(text: str) -> tuple[str, Bounds]:
    """`KEY` or `KEY=LOW:HIGH`."""
    key, equals, bounds = (part.strip() for part in text.partition("="))
    if not equals:
        return key, None
    try:
        low, high = map(parse_number, bounds.split(":"))
    except ValueError:
        raise InputError(
            f"--vary {text!r}: expected KEY or KEY=LOW:HIGH, with decimal points"
        ) from None
    return key, (low, high)


def _range(recipe: Recipe, key: str, bounds: Bounds) -> _Range:
    alone, value = Family(recipe, [key]), value_of(recipe, key)
    if bounds is not None:
        ends = as_numbers(key, bounds)
        if len(ends) != 2 or ends[0] >= ends[1]:
            raise InputError(f"{key}: the bounds should be LOW and HIGH, with LOW under HIGH")
        typed = [value_of(alone.recipe_at((end,)), key) for end in ends]
        return _Range(ends[0], ends[1], isinstance(typed[0], int))
    if type(value) not in (int, float) or not value:
        alone.recipe_at((1,))  # It explains a key that is unknown, or holds no number.
        raise InputError(f"{key} is zero or unset, so it needs bounds: {key}=LOW:HIGH")
    whole = isinstance(value, int)
    least = value / DEFAULT_FACTOR
    low, high = sorted((math.ceil(least) if whole else least, value * DEFAULT_FACTOR))
    return _Range(low, high, whole)
