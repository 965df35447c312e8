"""A real-time runtime for spiking-neuron control: paced, lossless and deterministic."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spikeloop.api import Run as Run
    from spikeloop.api import load as load
    from spikeloop.api import replay as replay
    from spikeloop.api import run as run
    from spikeloop.api import simulate as simulate
    from spikeloop.api import sweep as sweep
    from spikeloop.api import tune as tune
    from spikeloop.bodies.base import Actuator as Actuator
    from spikeloop.bodies.base import Body as Body
    from spikeloop.bodies.base import Command as Command
    from spikeloop.errors import InputError as InputError
    from spikeloop.errors import ModelError as ModelError
    from spikeloop.errors import WorkerError as WorkerError
    from spikeloop.neurons.base import Neuron as Neuron
    from spikeloop.recipe import Recipe as Recipe
    from spikeloop.recipe import load_recipe as load_recipe
    from spikeloop.recipe.section import BodySection as BodySection
    from spikeloop.recipe.section import NeuronSection as NeuronSection
    from spikeloop.recipe.section import key as key

__version__ = "0.1.0"

# Imported on first use, so that the command line starts without NumPy or numba.
_EXPORTS = {
    "api": ("Run", "load", "replay", "run", "simulate", "sweep", "tune"),
    "bodies.base": ("Actuator", "Body", "Command"),
    "errors": ("InputError", "ModelError", "WorkerError"),
    "neurons.base": ("Neuron",),
    "recipe": ("Recipe", "load_recipe"),
    "recipe.section": ("BodySection", "NeuronSection", "key"),
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'spikeloop' has no attribute {name!r}")
    return getattr(import_module(f"spikeloop.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_MODULE_OF)
