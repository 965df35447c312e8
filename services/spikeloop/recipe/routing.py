"""The `routing` table of a thread in a continuum arm: where one path runs."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from spikeloop.errors import InputError
from spikeloop.recipe.models import load_users, model_name
from spikeloop.recipe.rod.routing import CustomRouting, LinearRouting, Routing, helical_routing
from spikeloop.recipe.section import REQUIRED, Section, Whole, key, nearest


class RoutingSection(Section):
    model: str = key("linear", "linear, helix, or module:function")
    first_segment: Whole = key(0, "where the path begins")
    last_segment: Whole | None = key(None, "where it ends, inclusive; at the tip if unset")

    def build(self) -> Routing:
        raise NotImplementedError

    def _arguments(self) -> dict[str, Any]:
        return {name: value for name, value in self if name != "model"}


class LinearSection(RoutingSection):
    intercept_m: list[float] = key(REQUIRED, "offset (0, y, z) at the arm's base, m")
    slope: list[float] = key([0.0, 0.0, 0.0], "its change per metre of backbone")

    def build(self) -> Routing:
        return LinearRouting(**self._arguments())


class HelixSection(RoutingSection):
    radius_m: float = key(REQUIRED, "distance from the backbone, m")
    wavenumber_rad_m: float = key(REQUIRED, "winding from +y towards +z, rad/m")
    phase_rad: float = key(0.0, "angle from +y at the arm's base, rad")

    def build(self) -> Routing:
        return helical_routing(**self._arguments())


class CustomSection(RoutingSection):
    parameters: dict[str, float] = key({}, "keyword arguments that follow s_m")

    def build(self) -> Routing:
        """The user's `function(s_m, **parameters)` returns the offset and its derivative."""
        function = load_users(self.model)

        def law(parameters: tuple[tuple[str, float], ...], s_m: float) -> tuple[Any, Any]:
            try:
                offset_m, derivative = function(s_m, **dict(parameters))
            except Exception as error:  # A user's code can fail in any way.
                raise InputError(
                    f"{self.model} gave no (offset, derivative) at s_m = {s_m:g}: "
                    f"{type(error).__name__}: {error}"
                ) from error
            return offset_m, derivative

        routing = CustomRouting(
            lambda *at: law(*at)[0],
            lambda *at: law(*at)[1],
            tuple(self.parameters.items()),
            first_segment=self.first_segment,
            last_segment=self.last_segment,
        )
        if routing.count != 1:
            raise InputError(f"{self.model} gives {routing.count} paths, but a thread is one")
        return routing


_BUILT_IN: dict[str, type[RoutingSection]] = {"linear": LinearSection, "helix": HelixSection}


def _by_model(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    model = model_name(table, "linear")
    if model not in _BUILT_IN and ":" not in model:
        advice = nearest(model, _BUILT_IN)
        raise InputError(f"unknown model {model!r}, and not a module:function; {advice}")
    return _BUILT_IN.get(model, CustomSection).model_validate(table)


AnyRouting = Annotated[SerializeAsAny[RoutingSection], BeforeValidator(_by_model)]
