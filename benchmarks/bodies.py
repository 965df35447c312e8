"""Each recipe's cost per window beside its bare engine's: `python -m benchmarks.bodies`.

"Window" is all of `sim`, recording included. "Added" is what is left of it without the engine, the
neurons and the optics. Those are timed inside a second run, window by window, so that a drifting
machine cancels out. MuJoCo's share is that of a twin that plain `mj_step` takes along the same
path. Then each recipe runs in real time.
"""

import sys
import tempfile
import timeit
from copy import copy
from pathlib import Path
from time import perf_counter

import numpy as np

import spikeloop
from spikeloop.recipe import PLANT, load_recipe
from spikeloop.recipe.loading import built_in_names
from spikeloop.runtime.loop import Loop
from spikeloop.runtime.manifests import describe_run
from spikeloop.runtime.simulation import record_loop

ROUNDS = 5
DURATIONS_S = {"fly": 2}
DURATION_S = 10
PACED_S = 5


class Stopwatch:
    def __init__(self):
        self.seconds, self.calls = 0.0, 0

    def around(self, function):
        def timed(*arguments):
            began = perf_counter()
            function(*arguments)
            self.seconds += perf_counter() - began
            self.calls += 1

        return timed


def stopwatch_cost_s(calls=100_000):
    """What one timed call adds to a run, inside its reading and outside it."""
    watch = Stopwatch()
    bare_s = timeit.timeit(int, number=calls)
    timed_s = timeit.timeit(watch.around(int), number=calls)
    return (watch.seconds - bare_s) / calls, (timed_s - watch.seconds) / calls


def recorded_s(loop, recipe):
    header = describe_run(recipe, "benchmark", "in_process")
    with tempfile.TemporaryDirectory() as folder:
        record_loop(loop, header, Path(folder))
        record = spikeloop.load(folder)
        assert record.outcome.reason == "completed", record.outcome
        return record[PLANT].manifest.wall_s


def with_twin(body, watch, window_us):
    """They take turns to go first, because whichever repeats the work finds the CPU primed."""
    import mujoco

    twin, advance, write_controls = copy(body.data), body.advance, body._write_controls
    step, steps = watch.around(mujoco.mj_step), window_us // body.step_us
    model, ours, theirs = body.model, body.data.ctrl.data, twin.ctrl.data

    def both(dt_us):
        write_controls()
        theirs[:] = ours
        if watch.calls % 2:
            advance(dt_us)
            step(model, twin, steps)
        else:
            step(model, twin, steps)
            advance(dt_us)

    return both


def costs_us(recipe):
    """Per window: all of it, the engine, the neurons, the optics, and the rest."""
    window_s = recorded_s(Loop([recipe]), recipe)
    loop, watches = Loop([recipe]), [Stopwatch() for _ in range(3)]
    engine, neurons, optics = watches
    plant = loop.nodes[PLANT]
    twinned = recipe.body.model in ("mujoco", "fly")
    if twinned:
        plant.body.advance = with_twin(plant.body, engine, recipe.clock.window_us)
    else:
        plant.body.advance = engine.around(plant.body.advance)
    for name in recipe.controllers:
        loop.nodes[name].neuron.step = neurons.around(loop.nodes[name].neuron.step)
    if plant.eyes:
        plant.eyes.look = optics.around(plant.eyes.look)
    added_s = recorded_s(loop, recipe)
    inside_s, outside_s = stopwatch_cost_s()
    parts_s = [watch.seconds - watch.calls * inside_s for watch in watches]
    added_s -= sum(watch.seconds + watch.calls * outside_s for watch in watches)
    added_s -= parts_s[0] if twinned else 0
    return np.array([window_s, *parts_s, added_s]) * 1e6 / recipe.windows


def main(names):
    default = load_recipe("joint", {"duration_s": DURATION_S})
    print("| Recipe | Window, µs | Engine | Neurons | Optics | Added | Added / joint's window |")
    print("|---|---|---|---|---|---|---|")
    for name in names:
        recipe = load_recipe(name, {"duration_s": DURATIONS_S.get(name, DURATION_S)})
        rounds = []
        for _ in range(ROUNDS):
            costs = costs_us(recipe)
            joint_us = recorded_s(Loop([default]), default) * 1e6 / default.windows
            rounds.append([*costs, costs[-1] / joint_us])
        *costs, ratio = np.median(rounds, axis=0)
        print(f"| {name} | {' | '.join(f'{it:.1f}' for it in costs)} | {ratio:.2f} |", flush=True)
    print("\n| Recipe at 1 kHz | Ended | Wall, s | Plant's callback p50, µs | p99 | Missed |")
    print("|---|---|---|---|---|---|")
    for name in names:
        summary = spikeloop.run(name, duration_s=PACED_S).summary
        callback = summary["nodes"][PLANT]["callback_us"]
        missed = max(node["missed"] for node in summary["nodes"].values()) / summary["windows"]
        print(
            f"| {name} | {summary['stop_reason']} | {summary['wall_s']:.3f} "
            f"| {callback['p50']:.0f} | {callback['p99']:.0f} | {missed:.2%} |",
            flush=True,
        )


if __name__ == "__main__":
    main(sys.argv[1:] or built_in_names())
