"""A process that is one service: its checks, its event loop and its exit status."""

from pathlib import Path

import uvloop

from spikeloop.errors import InputError, StartError
from spikeloop.recipe import Recipe
from spikeloop.recipe.section import nearest
from spikeloop.records import COMPLETED
from spikeloop.records.writing import RUNS_FOLDER, check_writable, new_run_id
from spikeloop.runtime.bus import bus_of
from spikeloop.runtime.logs import configure_logs, log
from spikeloop.runtime.pinning import check_cpu
from spikeloop.runtime.rejoin import check_one_run
from spikeloop_protocol.terms import CANNOT_REJOIN, MISMATCH


def serve_node(
    node: str,
    recipe: Recipe,
    out: Path | None,
    cpu: int | None,
    paced: bool,
    log_style: str,
    launched_as: str | None,
) -> int:
    """`launched_as` is the launcher's run id. Raises if the run never began."""
    if node not in recipe.nodes:
        raise InputError(f"the recipe has no node {node!r}; {nearest(node, recipe.nodes)}")
    check_cpu(cpu)
    bus_of(recipe)
    check_writable(out or RUNS_FOLDER)
    if out:
        check_one_run(out, None)
    configure_logs(log_style)
    from spikeloop.runtime.service import Service  # After the checks, because numba loads slowly.

    service = Service(node, recipe, out, launched_as or new_run_id(), paced)
    outcome = uvloop.run(service.run(cpu))
    if service.signal:
        return 128 + service.signal
    if outcome.reason in (MISMATCH, CANNOT_REJOIN):
        raise InputError(str(outcome))
    if not service.began:
        raise StartError(str(outcome))
    if outcome.reason != COMPLETED and not (launched_as and log_style == "quiet"):
        log.error("stopped early", node=node, **vars(outcome))
    return 0 if outcome.reason == COMPLETED else 3
