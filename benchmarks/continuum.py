"""The soft arm's forward dynamics beside SoRoMoX's: `python -m benchmarks.continuum`.

Each reference arm is timed twice. "Bare" keeps its two antagonist tendons and uses SoRoMoX's
default of 5 quadrature points; "full" keeps every linear path and all 9 points. Both programs
must give the same acceleration before they are timed, in turns.
"""

import json
import subprocess
import timeit
from statistics import median

import numpy as np
from tests import continuum_cases as cases

from .peers import CHECKOUT
from .peers.environments import environment

GOALS = {
    "planar_1seg_mixed": 5,
    "planar_3seg_mixed": 5,
    "pcs_2seg_mixed": 3,
    "gvs_1link_mixed": 3,
    "gvs_2link_mixed": 3,
}
ROUNDS = 5
CALLS = 1000


def variants(model):
    linear = [path for path in model["actuators"] if path["routing"]["kind"] == "linear"]
    yield "bare", {**model, "actuators": linear[:2], "passive": [], "quadrature": {"points": 5}}
    yield "full", {**model, "actuators": linear}


def ask(peer, request):
    print(json.dumps(request), file=peer.stdin, flush=True)
    return json.loads(peer.stdout.readline())


def compare(peer, model, sample):
    """Medians: our call, theirs and our whole 1 ms step in µs, and the ratio of the calls."""
    arm = cases.build(model)
    inputs = {"q": sample["q"], "qd": sample["qd"], "efforts": sample["u"][: arm.input_count]}
    q, qd, efforts = map(np.array, inputs.values())
    expected = ask(peer, {"model": model, **inputs})
    allowed = 1e-5 * np.abs(expected).max()
    np.testing.assert_allclose(arm.acceleration(q, qd, efforts), expected, rtol=0, atol=allowed)
    advance = arm.bind_step(q.copy(), qd.copy(), efforts, np.empty(7), np.empty(6), 1e-3)
    rounds = [
        (
            timeit.timeit(lambda: arm.acceleration(q, qd, efforts), number=CALLS),
            ask(peer, CALLS),
            timeit.timeit(advance, number=CALLS),
        )
        for _ in range(ROUNDS)
    ]
    ratio = median(theirs / ours for ours, theirs, _ in rounds)
    return *(np.median(rounds, axis=0) * 1e6 / CALLS), ratio


def main():
    command = [environment("soromox", "soromox==0.5.0"), "-m", "benchmarks.continuum_soromox"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    print("| Arm | Paths | spikeloop, µs | SoRoMoX, µs | Ratio | Goal | Our 1 ms step, µs |")
    print("|---|---|---|---|---|---|---|")
    with subprocess.Popen(command, cwd=CHECKOUT, **pipes) as peer:
        for name, goal in GOALS.items():
            case = cases.case(name)
            for variant, model in variants(case["model"]):
                ours, theirs, step, ratio = compare(peer, model, case["samples"][2])
                figures = f"{ours:.1f} | {theirs:.1f} | {ratio:.1f} | {goal} | {step:.1f}"
                print(f"| {name} | {variant} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
