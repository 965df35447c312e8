"""The parameters of the continuum arm. What they describe is checked by `rod`, as in Python.

Segments and threads are tables, not arrays, so that `--set` and a base can reach into them.
"""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    SerializeAsAny,
    ValidationError,
    WrapValidator,
    model_validator,
)

from spikeloop.recipe.rod import checks
from spikeloop.recipe.rod.design import MAX_COORDINATES, Design
from spikeloop.recipe.rod.segments import Host, Segment
from spikeloop.recipe.rod.threads import SIGNS, Actuator, PassivePath
from spikeloop.recipe.routing import AnyRouting
from spikeloop.recipe.section import REQUIRED, BodySection, Names, Section, Whole, key

MAX_THREADS = 256


def _degrees(value: Any, validate: Callable[[Any], Any]) -> Any:
    try:
        return validate(value)
    except ValidationError:  # It would name each branch of the union.
        raise ValueError(f"should be a whole number or a list of them, not {value!r:.60}") from None


Degrees = Annotated[Whole | list[Whole], WrapValidator(_degrees)]


class SegmentSection(Section):
    length_m: float = key(REQUIRED, "undeformed length, m")
    radius_m: float = key(REQUIRED, "radius of the round section, m")
    tip_radius_m: float | None = key(None, "radius at the far end of a taper, m")
    density_kg_m3: float = key(Segment.density_kg_m3, "kg/m³")
    young_modulus_pa: float = key(Segment.young_modulus_pa, "Pa")
    shear_modulus_pa: float | None = key(None, "Pa; a third of Young's if unset")
    viscosity_pa_s: float = key(Segment.viscosity_pa_s, "Pa·s")
    active: Names | None = key(None, "the strains that may change; all of the host's if unset")
    order: Degrees = key(0, "gvs: degree of the strains, one or one per active strain")
    basis: str = key(Segment.basis, "gvs: legendre or monomial")
    reference_strain: list[float] | None = key(None, "the unstressed shape; straight if unset")


class ThreadSection(Section):
    kind: str = key(REQUIRED, "tendon, muscle, push_rod, pressure_chamber or passive")
    routing: AnyRouting


class ActuatorSection(ThreadSection):
    area_m2: float | None = key(None, "section of a pressure_chamber, m²")
    min_effort: float = key(0.0, "commands are held above this: N, or Pa in a chamber")
    max_effort: float = key(REQUIRED, "and below this")


class PassiveSection(ThreadSection):
    stiffness_n_m: float = key(REQUIRED, "N/m")
    damping_n_s_m: float = key(REQUIRED, "N·s/m")
    rest_length_m: float = key(REQUIRED, "length at which the spring is idle, m")


def _by_kind(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    if "kind" in table:
        checks.one_of("kind", table["kind"], [*SIGNS, PassivePath.kind])
    section = PassiveSection if table.get("kind") == PassivePath.kind else ActuatorSection
    return section.model_validate(table)


AnyThread = Annotated[SerializeAsAny[ThreadSection], BeforeValidator(_by_kind)]


class ContinuumSection(BodySection):
    host: Host = key("planar_pcs", "planar_pcs, pcs or gvs")
    base_pose: list[float] | None = key(
        None, "planar: θ, x, y; else x, y, z, qw, qx, qy, qz; upright if unset"
    )
    gravity_m_s2: list[float] | None = key(None, "planar: x, y; else x, y, z; 9.81 down if unset")
    quadrature_points: Whole = key(Design.quadrature_points, "Gauss–Legendre points a segment")
    segments: dict[str, SegmentSection] = key(
        REQUIRED, "numbered from 0 at the base", max_length=MAX_COORDINATES
    )
    threads: dict[str, AnyThread] = key({}, "one path each, by name", max_length=MAX_THREADS)

    def design(self) -> Design:
        """Threads go in order of name, so that no sum depends on the order of a file."""
        numbers = [str(number) for number in range(len(self.segments))]
        if set(self.segments) != set(numbers):
            raise ValueError(f"number the segments 0, 1, …, not {', '.join(self.segments):.60}")
        segments = []
        for number in numbers:
            with checks.naming(f"segments[{number}]"):
                segments.append(Segment(**dict(self.segments[number])))
        actuators, passive = [], []
        for name, thread in sorted(self.threads.items()):
            if not (name.isascii() and name.isidentifier()):
                raise ValueError(f"{name!r} can't name a thread; use letters, digits and _")
            with checks.naming(name):
                values: dict[str, Any] = dict(thread, routing=thread.routing.build(), name=name)
                if isinstance(thread, PassiveSection):
                    del values["kind"]
                    passive.append(PassivePath(**values))
                else:
                    actuators.append(Actuator(**values))
        mount = self.base_pose, self.gravity_m_s2
        return Design(self.host, segments, actuators, passive, *mount, self.quadrature_points)

    @model_validator(mode="after")
    def _fits_together(self) -> "ContinuumSection":
        self.design()
        return self
