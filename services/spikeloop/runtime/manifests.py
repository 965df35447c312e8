"""Describes a run, and a node's part of it, for the record."""

import time
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from spikeloop import __version__
from spikeloop.recipe import Recipe
from spikeloop.recipe.identity import model_hash, model_keys
from spikeloop.records.manifest import RECORD_VERSION, SCHEMA, Header, Manifest, Periods


def describe_run(
    recipe: Recipe, run_id: str, pacing: Literal["paced", "unpaced", "in_process"]
) -> Header:
    tables, keys, clock = recipe.tables(), model_keys(recipe), recipe.clock
    del tables["bus"]
    if recipe.windows is None:
        tables["duration_s"] = None
    return Header(
        run_id=run_id,
        package_version=__version__,
        name=recipe.name,
        recipe=tables,
        model_keys=keys,
        model_hash=model_hash(keys),
        arm=recipe.arm,
        mode=recipe.mode,
        evidence=recipe.evidence,
        seed=recipe.seed,
        clock=Periods(clock.neural_us, clock.window_us, clock.hold_us, clock.latency_us),
        planned_windows=recipe.windows,
        nodes=recipe.nodes,
        units={node: recipe.units(node) for node in recipe.nodes},
        channels={name: (units.start, units.stop) for name, units in recipe.channels.items()},
        pacing=pacing,
    )


def describe_part(
    header: Header,
    node: str,
    columns: Iterable[str],
    description: Mapping[str, Any],
    *,
    external: bool = False,
    cpus: list[int] | None = None,
    origin_ns: int | None = None,
) -> Manifest:
    """`origin_ns` is on the monotonic clock; by default it is now."""
    until_origin_ns = 0 if origin_ns is None else origin_ns - time.monotonic_ns()
    return Manifest(
        schema=SCHEMA,
        version=RECORD_VERSION,
        header=header,
        node=node,
        columns=list(columns),
        description=dict(description),
        external=external,
        cpus=cpus,
        origin_unix_ns=time.time_ns() + until_origin_ns,
        wall_s=None,
        dropped_messages=0,
        rejoins=0,
        outcome=None,
    )
