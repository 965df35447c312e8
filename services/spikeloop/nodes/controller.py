"""A controller: synapses in front of a population of neurons."""

import zlib
from collections.abc import Sequence

import numpy as np

from spikeloop.memory import Fields, per_point
from spikeloop.neurons.base import Neuron, Population
from spikeloop.neurons.synapses import Synapses
from spikeloop.nodes.base import Node
from spikeloop.nodes.board import COUNT, Board
from spikeloop.recipe import Recipe
from spikeloop.recipe.models import model_class


class Controller(Node):
    def __init__(self, name: str, recipes: Sequence[Recipe], board: Board) -> None:
        super().__init__(name, board)
        recipe, section = recipes[0], recipes[0].neuron_of(name)
        sources = {
            synapse: [
                board.rows[node][units.start : units.stop]
                for node, units in map(recipe.source, heard)
            ]
            for synapse, heard in recipe.controllers[name].inputs.items()
        }
        synapses = Synapses(recipes, name, board.heard[COUNT], sources, self.memory)
        population = Population(
            clock=recipe.clock,
            options={key: value for key, value in section if not isinstance(value, float)},
            parameters=_lane_parameters(name, recipes),
            g_exc=synapses.g_exc,
            g_inh=synapses.g_inh,
            fired=self.counts.reshape(-1),
            fired_step=self.steps.reshape(-1),
            memory=self.memory,
            neurons=recipe.units(name),
            recorded=recipe.record.neurons,
        )
        self.neuron: Neuron = model_class("neuron", section.model)(population)
        self.neuron.reset()
        self.resumable = self.neuron.resumable
        self._listen = synapses.listen
        silenced = recipe.silenced_units(name)
        self._silenced = np.array(silenced) if silenced else None

    def step(self, window: int) -> None:
        self._listen(window)
        self.neuron.step()
        if self._silenced is not None:
            self.counts[self._silenced] = 0


def _lane_parameters(controller: str, recipes: Sequence[Recipe]) -> Fields:
    """Each real-valued parameter per lane. Spread is log-normal, so no sign ever flips."""
    sections = [recipe.neuron_of(controller) for recipe in recipes]
    names = [name for name, value in sections[0] if isinstance(value, float)]
    neurons = recipes[0].units(controller)
    values = per_point(sections, lambda section: (getattr(section, name) for name in names))
    lanes = np.repeat(values[:, np.newaxis], neurons, axis=1)
    for point, recipe in enumerate(recipes):
        for name, deviation in recipe.controllers[controller].spread.items():
            # A stream per parameter: spreading one more leaves the others' draws alone.
            stream = np.random.default_rng(
                [recipe.seed, zlib.crc32(f"{controller}.{name}".encode())]
            )
            lanes[names.index(name), :, point] *= stream.lognormal(0, deviation, neurons)
    return Fields(names, lanes.reshape(len(names), neurons * len(recipes)))
