"""Segments of the rod, and the strain bases that tell the three hosts apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from spikeloop.errors import InputError
from spikeloop.memory import Floats
from spikeloop.recipe.rod import checks

Host = Literal["planar_pcs", "pcs", "gvs"]

STRAINS = ("kappa_x", "kappa_y", "kappa_z", "sigma_x", "sigma_y", "sigma_z")
HOST_STRAINS = {"planar_pcs": STRAINS[2:5], "pcs": STRAINS, "gvs": STRAINS}
MAX_QUADRATURE_POINTS = 32
SMALLEST, LARGEST = 1e-15, 1e15  # SI values whose products neither overflow nor vanish


class Mode(NamedTuple):
    """One entry of q: it adds a polynomial of this degree to one component of the strain."""

    component: int
    degree: int


@dataclass(frozen=True)
class Segment:
    """A length of round, viscoelastic rod. The defaults are a soft silicone.

    Without a shear modulus the material is incompressible, with G = E / 3.
    `active` names the strains that may change, by default all of the host's. `order` is the degree
    of their polynomials: one for all, or one per active strain. `reference_strain` is the
    unstressed shape in the host's strains, by default straight.
    """

    length_m: float
    radius_m: float
    tip_radius_m: float | None = None
    density_kg_m3: float = 1070.0
    young_modulus_pa: float = 5e5
    shear_modulus_pa: float | None = None
    viscosity_pa_s: float = 1e3
    active: Sequence[str] | None = None
    order: int | Sequence[int] = 0
    basis: Literal["legendre", "monomial"] = "legendre"
    reference_strain: Sequence[float] | None = None

    def __post_init__(self) -> None:
        sizes = ["length_m", "radius_m", "density_kg_m3", "young_modulus_pa"]
        sizes += [n for n in ("tip_radius_m", "shear_modulus_pa") if getattr(self, n) is not None]
        for name in (*sizes, "viscosity_pa_s"):
            value = checks.finite(name, getattr(self, name), ())
            checks.positive(name, value, or_zero=name not in sizes)
            if value and not SMALLEST <= value <= LARGEST:
                raise InputError(f"{name} must be from {SMALLEST:g} to {LARGEST:g}, not {value:g}")
            checks.freeze(self, **{name: float(value)})
        checks.one_of("basis", self.basis, ("legendre", "monomial"))
        if isinstance(self.active, str):
            raise InputError(f"active must be a list of strains, such as [{self.active!r}]")
        for name in ("active", "order", "reference_strain"):
            if np.iterable(getattr(self, name)):
                checks.freeze(self, **{name: tuple(getattr(self, name))})

    def modes(self, host: Host) -> list[Mode]:
        """This segment's part of q, by strain and then by degree."""
        active = HOST_STRAINS[host] if self.active is None else self.active
        for strain in active:
            checks.one_of(f"an active strain of a {host} arm", strain, HOST_STRAINS[host])
        if len(set(active)) < len(active):
            raise InputError(f"active names a strain twice: {', '.join(active)}")
        orders = self.order if isinstance(self.order, Sequence) else [self.order] * len(active)
        if len(orders) != len(active):
            raise InputError(f"order has {len(orders)} entries for {len(active)} active strains")
        if host != "gvs" and any(orders):
            raise InputError(
                f"order must be 0 in a {host} arm: only gvs varies strain in a segment"
            )
        return sorted(
            Mode(STRAINS.index(strain), degree)
            for strain, order in zip(active, orders, strict=True)
            for degree in range(checks.whole("order", order, 0, MAX_QUADRATURE_POINTS - 1) + 1)
        )

    def polynomials(self, modes: Sequence[Mode], fractions: Floats) -> Floats:
        """The value of each mode at fractions of the length, along a new last axis."""
        degrees = np.array([mode.degree for mode in modes], dtype=np.int64)
        if self.basis == "monomial":
            return fractions[..., None] ** degrees
        values = np.polynomial.legendre.legvander(2 * fractions - 1, degrees.max(initial=0))
        return np.asarray(values[..., degrees], dtype=np.float64)

    def unstressed(self, host: Host) -> Floats:
        """The reference strain, with all six components."""
        strain = np.array([0.0, 0.0, 0.0, 1.0, 0.0, 0.0])
        if self.reference_strain is not None:
            own = [STRAINS.index(name) for name in HOST_STRAINS[host]]
            strain[own] = checks.finite("reference_strain", self.reference_strain, (len(own),))
            checks.positive("sigma_x of reference_strain", strain[3])
        return strain

    def radius_at(self, fractions: Floats) -> Floats:
        taper_m = 0.0 if self.tip_radius_m is None else self.tip_radius_m - self.radius_m
        return self.radius_m + taper_m * fractions

    def section(self, fractions: Floats) -> tuple[Floats, Floats]:
        """The area in m² and the second moment of area in m⁴."""
        radius_m = self.radius_at(fractions)
        return np.pi * radius_m**2, np.pi * radius_m**4 / 4

    def stiffness_and_damping(self, fractions: Floats) -> tuple[Floats, Floats]:
        """The diagonals of the section's two matrices, each of shape (fractions, 6)."""
        area, moment = self.section(fractions)
        geometry = np.stack([2 * moment, moment, moment, area, area, area], axis=-1)
        stretches = np.array([False, True, True, True, False, False])
        shear_modulus_pa = self.shear_modulus_pa or self.young_modulus_pa / 3
        return (
            geometry * np.where(stretches, self.young_modulus_pa, shear_modulus_pa),
            geometry * np.where(stretches, 3.0, 1.0) * self.viscosity_pa_s,
        )
