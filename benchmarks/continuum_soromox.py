"""SoRoMoX's jitted forward dynamics, run by `continuum.py` in an environment of its own.

Each line of input is an arm with a state, to compile and evaluate, or a number of calls to time.
"""

import json
import sys
import timeit
from itertools import groupby

import jax
import jax.numpy as jnp
from soromox import actuation, systems

jax.config.update("jax_enable_x64", True)


def column(rows, key):
    return jnp.array([row[key] for row in rows])


def routing(paths):
    laws = [path["routing"] for path in paths]
    return actuation.ThreadlikeRouting.linear(
        intercept=column(laws, "intercept"),
        slope=column(laws, "slope"),
        start_segment_index=[law["first_segment"] for law in laws],
        end_segment_index=[law["last_segment"] for law in laws],
    )


def actuators(model):
    """One family for each preset, so that SoRoMoX can batch their paths."""
    for preset, group in groupby(model["actuators"], lambda path: path["preset"]):
        paths, areas = list(group), {}
        if preset == "pressure_chamber":
            areas["effective_areas"] = column(paths, "effective_area")
        yield getattr(actuation.ThreadlikeActuator, f"{preset}s")(routing(paths), **areas)


def passive(path):
    values = {key: column([path], key) for key in ("stiffness", "damping", "rest_length")}
    return actuation.ThreadlikeImpedance(routing=routing([path]), **values)


def link(segment):
    base, tip = segment["radius_base"], segment["radius_tip"]
    shared = ("length", "density", "young_modulus", "shear_modulus", "reference_strain")
    return systems.LinkSpec.circular(
        radius=base if base == tip else systems.LinearProfile(base, tip),
        material_damping_coefficient=segment["viscosity"],
        **{key: segment[key] for key in shared},
    )


def robot(model):
    segments, points = model["segments"], model["quadrature"]["points"]
    common = {
        "base_pose": jnp.array(model["base_pose"]),
        "gravity": jnp.array(model["gravity"]),
        "actuators": tuple(actuators(model)),
        "passive_elements": tuple(map(passive, model["passive"])),
    }
    if model["host"] == "GVS":
        links = [
            systems.GVSSegment(
                link(each),
                systems.JointSpec.fixed(),
                systems.StrainBasisSpec(each["basis"], each["active"], each["basis_order"]),
                points,
            )
            for each in segments
        ]
        return systems.GVS.from_segments(links, **common)
    structure = getattr(systems, f"{model['host']}Structure")(
        num_gauss_points=points, strain_selector=column(segments, "active").ravel().astype(bool)
    )
    host = getattr(systems, model["host"])
    return host.from_links([*map(link, segments)], structure=structure, **common)


def prepare(model, q, qd, efforts):
    """The arm is a constant of the compiled function, and its inputs are JAX arrays already."""
    arm, state, efforts = robot(model), jnp.array(q + qd), jnp.array(efforts)
    forward = jax.jit(lambda state, efforts: arm.forward_dynamics(0.0, state, (efforts,)))
    return lambda: forward(state, efforts).block_until_ready()


def main():
    for line in sys.stdin:
        request = json.loads(line)
        if isinstance(request, dict):
            call = prepare(**request)
            answer = call()[len(request["q"]) :].tolist()
        else:
            answer = timeit.timeit(call, number=request)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
