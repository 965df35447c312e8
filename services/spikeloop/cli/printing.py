"""How a run is shown on a terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

from spikeloop.api import Run
from spikeloop.studies.summary import rhythm_verdict

_PACING = {"paced": "in real time", "unpaced": "unpaced", "in_process": "in one process"}


def print_summary(record: Run) -> None:
    summary = record.summary
    arm = "" if summary["arm"] == "intact" else f", {summary['arm']} arm"
    wall = "" if summary["wall_s"] is None else f" took {summary['wall_s']:.2f} s"
    span = f"{summary['windows']} windows ({summary['duration_s']:g} s)"
    lines = [
        ("Run", f"{summary['name']}{arm}: {span}{wall}, {_PACING[summary['pacing']]}"),
        ("Ended", str(record.outcome)),
        ("Rhythm", rhythm_verdict(summary)),
    ]
    if summary["pacing"] != "in_process":
        table = aligned(_timing_rows(summary))
        lines += zip(["Timing", *[""] * len(table)], table, strict=False)
    if summary["missing_parts"]:
        lines.append(("Missing", f"the parts of {', '.join(summary['missing_parts'])}"))
    if summary["mode"] != "biological":
        lines.append(("Mode", "synthetic: supports no biological claim"))
    lines.append(("Record", str(record.path)))
    print(*aligned(lines), sep="\n")


def aligned(rows: Iterable[Sequence[str]]) -> list[str]:
    """Rows in columns. Control characters from a record can't reach the terminal."""
    cells = [["".join(c if c.isprintable() else "?" for c in cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def _timing_rows(summary: dict[str, Any]) -> Iterable[Sequence[str]]:
    yield "node", "CPU", "missed", "callback p50/p99/max", "finish p50/p99/max"
    for node, timing in summary["nodes"].items():
        cpus = ",".join(map(str, timing["cpus"] or ["unpinned"]))
        missed = f"{timing['missed']} ({timing['missed'] / max(1, summary['windows']):.2%})"
        spreads = (
            "/".join("-" if us is None else f"{us:.0f}" for us in timing[name].values()) + " µs"
            for name in ("callback_us", "finish_us")
        )
        yield node, "external" if timing["external"] else cpus, missed, *spreads
