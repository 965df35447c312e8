"""A real-time runtime for spiking-neuron control: paced, lossless and deterministic."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from spikeloop.api import Run as Run
    from spikeloop.api import load as load
    from spikeloop.api import run as run
    from spikeloop.api import simulate as simulate

__version__ = "0.1.0"

# Imported on first use, so that the command line starts without NumPy or numba.
_EXPORTS = {
    "api": ("Run", "load", "replay", "run", "simulate"),
    "bodies.base": ("Actuator", "Body", "Command"),
    "errors": ("InputError", "ModelError"),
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
