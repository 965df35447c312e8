"""Muscles and the motor map: from motor spikes, after their latency, to held commands."""

import math
from collections.abc import Sequence
from fnmatch import fnmatchcase

import numpy as np

from spikeloop.bodies.base import Body, require_part
from spikeloop.compiling import bind, window_kernel
from spikeloop.errors import InputError
from spikeloop.memory import Floats, Integers, Memory, per_point
from spikeloop.nodes.board import COUNT, STEP, Board
from spikeloop.recipe import Recipe
from spikeloop.recipe.tables import MappedActuator, Motor

# Rows of the parameters. Each actuator adds its bounds, its offset and a gain per muscle.
DECAY, INCREMENT, MAX_EFFORT, ACTUATORS = range(4)
LOW, HIGH, OFFSET, GAINS = range(4)

_IDLE = MappedActuator(unit="", gains={})


class Muscles:
    """One muscle per controller. `pull(window)` writes the body's commands."""

    def __init__(self, recipes: Sequence[Recipe], board: Board, body: Body, memory: Memory) -> None:
        recipe, clock = recipes[0], recipes[0].clock
        names = sorted(recipe.controllers)  # The order of a sum must not depend on a file's.
        entries = _motor_map(recipe.motor, body)

        def parameters(point: Recipe) -> list[float]:
            muscles = point.muscles
            decay = math.exp(-clock.window_us / 1000 / muscles.tau_ms)
            values = [decay, muscles.increment, muscles.max_effort]
            for name, actuator in body.actuators.items():
                mapped = point.motor.actuators[entries[name]] if name in entries else _IDLE
                values += [actuator.low, actuator.high, actuator.rest + mapped.offset]
                values += [mapped.gains.get(muscle, 0.0) for muscle in names]
            return values

        state = memory.allocate(
            [f"{row}.{name}" for name in names for row in ("input", "activation")]
        )
        slots = (clock.latency_us + clock.hold_us) // clock.window_us + 1
        in_flight = memory.allocate(names, width=slots, recorded=0)
        self.pull = bind(
            _pull,
            board.heard,
            np.array([(board.rows[name].start, board.rows[name].stop) for name in names]),
            per_point(recipes, parameters),
            in_flight.array.reshape(len(names), slots, -1),
            state.array,
            body.commands.array,
            clock.neural_us,
            clock.window_us,
            clock.hold_us,
            clock.latency_us,
            later=(0,),
        )


def _motor_map(motor: Motor, body: Body) -> dict[str, str]:
    """The entry of `motor.actuators` that drives each actuator which isn't idle."""
    entries: dict[str, str] = {}
    for entry in motor.actuators:
        for name in _matching(entry, body, "motor.actuators"):
            if name != entry and name in motor.actuators:
                continue  # A name outranks a pattern.
            if name in entries:
                raise InputError(
                    f"motor.actuators: both {entries[name]!r} and {entry!r} match {name!r}"
                )
            entries[name] = entry
    idle = {name for pattern in motor.idle for name in _matching(pattern, body, "motor.idle")}
    if unmapped := [name for name in body.actuators if name not in {*entries, *idle}]:
        raise InputError(
            f"motor.actuators: nothing drives {', '.join(unmapped)}; "
            "map each, or list it in motor.idle"
        )
    units = {name: body.actuators[name].unit for name in idle}
    units |= {name: motor.actuators[entry].unit for name, entry in entries.items()}
    try:
        body.check_commands(units)
    except InputError as error:
        raise InputError(f"motor.actuators: {error}") from None
    return entries


def _matching(pattern: str, body: Body, key: str) -> list[str]:
    if pattern in body.actuators:
        return [pattern]
    names = [name for name in body.actuators if fnmatchcase(name, pattern)]
    if not names:
        require_part("actuator", pattern, body.actuators, key)
    return names


@window_kernel
def _pull(
    heard: Integers,
    rows: Integers,
    p: Floats,
    in_flight: Floats,
    state: Floats,
    commands: Floats,
    neural_us: int,
    window_us: int,
    control_us: int,
    latency_us: int,
    window: int,
) -> None:
    muscles, slots, points = in_flight.shape
    now_us, now_slot = window * window_us, window % slots
    for muscle in range(muscles):
        first, stop = rows[muscle, 0], rows[muscle, 1]
        # A spike waits for the first control tick after its window and its latency.
        for row in range(first, stop):
            for i in range(points):
                if heard[COUNT, row, i]:
                    due_us = now_us - window_us + heard[STEP, row, i] * neural_us + latency_us
                    tick_us = -(-max(due_us, now_us) // control_us) * control_us
                    in_flight[muscle, tick_us // window_us % slots, i] += heard[COUNT, row, i]
        for i in range(points):
            spikes = in_flight[muscle, now_slot, i] / (stop - first)
            in_flight[muscle, now_slot, i] = 0.0
            activation = state[2 * muscle + 1, i] * p[DECAY, i] + p[INCREMENT, i] * spikes
            state[2 * muscle, i], state[2 * muscle + 1, i] = spikes, min(1.0, activation)
    if now_us % control_us:
        return
    for actuator in range(len(commands)):
        at = ACTUATORS + actuator * (GAINS + muscles)
        for i in range(points):
            pull = 0.0
            for muscle in range(muscles):
                pull += p[at + GAINS + muscle, i] * state[2 * muscle + 1, i]
            command = p[at + OFFSET, i] + p[MAX_EFFORT, i] * pull
            commands[actuator, i] = min(max(command, p[at + LOW, i]), p[at + HIGH, i])
