"""Runs the in-process loop into a run folder."""

import time
from contextlib import suppress
from pathlib import Path

from spikeloop.recipe import Recipe
from spikeloop.records import COMPLETED, Header, Outcome
from spikeloop.records.writing import PartWriter
from spikeloop.runtime.loop import Loop
from spikeloop.runtime.manifests import describe_part, describe_run
from spikeloop.runtime.outcomes import interrupted, write_error


def simulate_into(out: Path, recipe: Recipe, run_id: str) -> None:
    record_loop(Loop([recipe]), describe_run(recipe, run_id, "in_process"), out)


def record_loop(loop: Loop, header: Header, out: Path) -> None:
    """However this ends, the record is readable and says why. An interrupt is raised again."""
    writers = {
        name: PartWriter(
            out, describe_part(header, name, loop.tapes[name].columns, node.describe())
        )
        for name, node in loop.nodes.items()
    }
    began_s, outcome = time.monotonic(), interrupted()
    try:
        while not (ended := _outcome(loop, header.planned_windows)):
            loop.advance(header.planned_windows)
            for name, writer in writers.items():
                writer.append(*loop.tapes[name].take_run())
        outcome = ended
    except OSError as error:
        outcome = write_error(None, error)
    finally:
        wall_s = time.monotonic() - began_s
        for writer in writers.values():
            with suppress(OSError):  # The part then reads as incomplete.
                writer.finish(outcome, wall_s)


def _outcome(loop: Loop, planned_windows: int | None) -> Outcome | None:
    completed = Outcome(COMPLETED, None, "") if loop.window == planned_windows else None
    return loop.failure() or completed
