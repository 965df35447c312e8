"""What a controller asks of a neuron model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from spikeloop.memory import Fields, Floats, Integers, Memory
from spikeloop.recipe.section import NeuronSection
from spikeloop.recipe.tables import Clock

VOLTAGE = "voltage_mv"


@dataclass(frozen=True)
class Population:
    """The lanes that a neuron model steps. Every array has one entry per lane."""

    clock: Clock
    options: Mapping[str, Any]
    """The parameters that aren't real numbers, which all lanes share."""
    parameters: Fields
    """Every real-valued parameter, with spread and sweeps applied."""
    g_exc: Floats
    g_inh: Floats
    fired: Integers
    fired_step: Integers
    memory: Memory
    neurons: int
    recorded: int


class Neuron(ABC):
    """A model of many independent neurons, one per lane.

    `step` reads `g_exc` and `g_inh` (µS, fixed over the window), advances `state` by one window,
    and sets `fired` to 0 or 1. It may also set `fired_step`, the neural step of the spike.
    All of these are written in place.
    """

    Parameters: ClassVar[type[NeuronSection]] = NeuronSection
    fields: ClassVar[tuple[str, ...]] = ()
    """The rows of `state` after `voltage_mv`."""
    resumable: ClassVar[bool] = False
    """True if `state` is all that carries over, so that a killed service can rejoin."""

    def __init__(self, population: Population) -> None:
        self.clock = population.clock
        self.options = population.options
        self.parameters = population.parameters
        self.g_exc, self.g_inh = population.g_exc, population.g_inh
        self.fired, self.fired_step = population.fired, population.fired_step
        memory, neurons = population.memory, population.neurons
        first_row = len(memory.array)
        memory.allocate([VOLTAGE], width=neurons, recorded=population.recorded)
        memory.allocate(self.fields, width=neurons, recorded=0)
        rows = memory.array[first_row:].reshape(-1, len(self.fired))
        self.state = Fields([VOLTAGE, *self.fields], rows)

    @abstractmethod
    def reset(self) -> None:
        """Write the initial state, and do any slow preparation."""

    @abstractmethod
    def step(self) -> None:
        """Advance every lane by one window."""
