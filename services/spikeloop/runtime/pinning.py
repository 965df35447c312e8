"""Which CPU a service takes, and pinning every thread to it."""

import fcntl
import os
from contextlib import ExitStack, suppress

import psutil

from spikeloop.errors import InputError
from spikeloop.folders import private_folder
from spikeloop.recipe import PLANT, Recipe

_SMALL_POPULATION = 64


def allowed_cpus() -> list[int]:
    """Empty where the system can't pin, as on macOS."""
    process = psutil.Process()
    return sorted(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else []


def plan_cpus(recipe: Recipe, cpus: list[int]) -> dict[str, int]:
    """A CPU each, from the last down, since the first ones serve most interrupts.

    With too few, small controllers share and leave the plant one to itself.
    """
    plant_cpu, *others = cpus[::-1]
    small = all(recipe.units(name) <= _SMALL_POPULATION for name in recipe.controllers)
    pool = others if others and small else [*others, plant_cpu]
    controllers = {name: pool[at % len(pool)] for at, name in enumerate(recipe.controllers)}
    return controllers | {PLANT: plant_cpu}


def check_cpu(cpu: int | None) -> None:
    cpus = allowed_cpus()
    if cpus and cpu is not None and cpu not in cpus:
        raise InputError(f"CPU {cpu} is not allowed here; choose from {', '.join(map(str, cpus))}")


def pin(recipe: Recipe, node: str, cpu: int | None, held: ExitStack) -> list[int] | None:
    """Pin this process to `cpu`, or to one of its own. Threads started later inherit that."""
    if not (cpus := allowed_cpus()):
        return None
    if cpu is None:
        plan = plan_cpus(recipe, cpus)
        spare = [cpu for cpu in reversed(cpus) if cpu not in plan.values()]
        cpu = next((cpu for cpu in (plan[node], *spare) if _claim(cpu, held)), plan[node])
    # Affinity belongs to a thread, and those that are running already keep their own.
    for thread in psutil.Process().threads():
        with suppress(psutil.NoSuchProcess):
            psutil.Process(thread.id).cpu_affinity([cpu])
    return [cpu]


def _claim(cpu: int, held: ExitStack) -> bool:
    """False if a service of another run has it."""
    lock = os.open(private_folder() / f"cpu{cpu}.lock", os.O_WRONLY | os.O_CREAT, 0o600)
    held.callback(os.close, lock)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
