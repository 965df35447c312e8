"""Looks up neurons and bodies by their `model`: a built-in name, `module:Class` or `file.py:Class`.

Built-in parameters live apart from their kernels, so that checking a recipe never imports numba.
"""

import hashlib
import importlib
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from spikeloop.errors import InputError
from spikeloop.recipe.section import BodySection, NeuronSection, nearest

Kind = Literal["neuron", "body"]

# name: (its section under spikeloop.recipe, its class under spikeloop)
_BUILT_IN = {
    "neuron": {"elevate": ("elevate:ElevateSection", "neurons.elevate:Elevate")},
    "body": {
        "joint": ("joint:JointSection", "bodies.joint:Joint"),
        "mujoco": ("mujoco:MujocoSection", "bodies.mujoco:MujocoBody"),
        "fly": ("fly:FlySection", "bodies.fly:Fly"),
        "continuum": ("continuum:ContinuumSection", "bodies.soft_arm:SoftArm"),
    },
}


def model_name(table: dict[str, Any], default: str) -> str:
    if not isinstance(model := table.get("model", default), str):
        raise InputError(f"model should be a name or module:Class, not {model!r:.60}")
    return model


def model_class(kind: Kind, model: str) -> Any:
    """The class that implements a model."""
    if model in _BUILT_IN[kind]:
        return _import("spikeloop." + _BUILT_IN[kind][model][1])
    if ":" not in model:
        advice = nearest(model, _BUILT_IN[kind])
        raise InputError(f"unknown model {model!r}, and not a module:Class; {advice}")
    return load_users(model)


def load_users(model: str) -> Any:
    """The class or function that a user's `module:name` names."""
    try:
        return _import(model)
    except Exception as error:
        raise InputError(f"cannot load {model}: {type(error).__name__}: {error}") from error


def section_class(kind: Kind, model: str) -> Any:
    """The class that validates a model's table."""
    if model in _BUILT_IN[kind]:
        return _import("spikeloop.recipe." + _BUILT_IN[kind][model][0])
    section = getattr(model_class(kind, model), "Parameters", None)
    base = NeuronSection if kind == "neuron" else BodySection
    if not (isinstance(section, type) and issubclass(section, base)):
        raise InputError(f"{model} is not a subclass of spikeloop.{kind.title()}")
    return section


def source_file(model: str) -> Path:
    """The file that defines a user's `module:Class`."""
    if not (file := getattr(_module(model.rpartition(":")[0]), "__file__", None)):
        raise InputError(f"{model} must be in a .py file, so that a record can hold its hash")
    return Path(file)


def _import(target: str) -> Any:
    module, _, name = target.rpartition(":")
    return getattr(_module(module), name)


def _module(name: str) -> ModuleType:
    if not name.endswith(".py"):
        return importlib.import_module(name)
    # Named by content, so that a file edited between two runs in one process is loaded again.
    source = Path(name).read_bytes()
    alias = "spikeloop_model_" + hashlib.sha256(name.encode() + source).hexdigest()[:16]
    if alias not in sys.modules:
        module = sys.modules[alias] = ModuleType(alias)
        module.__file__ = name
        if str(Path(name).parent) not in sys.path:
            sys.path.append(str(Path(name).parent))  # It may import its neighbours.
        try:
            exec(compile(source, name, "exec"), module.__dict__)
        except BaseException:
            del sys.modules[alias]
            raise
    return sys.modules[alias]
