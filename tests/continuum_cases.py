"""The reference arms in data/continuum, built with the public API."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from spikeloop.bodies.continuum import (
    Actuator,
    Arm,
    CustomRouting,
    LinearRouting,
    PassivePath,
    Segment,
)

DATA = Path(__file__).parent / "data" / "continuum"
NAMES = sorted(path.stem for path in DATA.glob("*.json"))
HOSTS = {"PlanarPCS": "planar_pcs", "PCS": "pcs", "GVS": "gvs"}


def without_units(entry):
    return entry["value"] if set(entry) == {"value", "unit"} else entry


@cache
def case(name):
    return json.loads((DATA / f"{name}.json").read_text(), object_hook=without_units)


def sinusoid(parameters, s):
    intercept, amplitude, wavenumber, phase = map(np.array, parameters)
    return intercept + amplitude * np.sin(wavenumber * s + phase)


def sinusoid_derivative(parameters, s):
    _, amplitude, wavenumber, phase = map(np.array, parameters)
    return amplitude * wavenumber * np.cos(wavenumber * s + phase)


def routing(path):
    law = path["routing"]
    span = {key: law[key] for key in ("first_segment", "last_segment")}
    if law["kind"] == "linear":
        return LinearRouting(law["intercept"], law["slope"], **span)
    parameters = (*law["intercept"],), (*law["amplitude"],), law["wavenumber"], (*law["phase"],)
    return CustomRouting(sinusoid, sinusoid_derivative, parameters, **span)


def segment(link, strains):
    active = np.flatnonzero(link["active"])
    return Segment(
        length_m=link["length"],
        radius_m=link["radius_base"],
        tip_radius_m=link["radius_tip"],
        density_kg_m3=link["density"],
        young_modulus_pa=link["young_modulus"],
        shear_modulus_pa=link["shear_modulus"],
        viscosity_pa_s=link["viscosity"],
        active=[strains[index] for index in active],
        order=np.take(link.get("basis_order", [0] * 6), active),
        basis=link.get("basis", "legendre"),
        reference_strain=link["reference_strain"],
    )


@cache
def arm(name):
    return build(case(name)["model"])


def build(model):
    mount = {}
    if not model["default_base_and_gravity"]:
        pose = model["base_pose"]
        if len(pose) == 7:
            pose = [*pose[4:], pose[3], *pose[:3]]
        mount = {"base_pose": pose, "gravity_m_s2": model["gravity"]}
    return Arm(
        HOSTS[model["host"]],
        [segment(link, model["strain_order"]) for link in model["segments"]],
        [
            Actuator(path["preset"], routing(path), path.get("effective_area"))
            for path in model["actuators"]
        ],
        [
            PassivePath(routing(path), path["stiffness"], path["damping"], path["rest_length"])
            for path in model["passive"]
        ],
        quadrature_points=model["quadrature"]["points"],
        **mount,
    )
