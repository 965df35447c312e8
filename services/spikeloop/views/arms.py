"""The page that compares the arms of an experiment."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path
from typing import Any

from spikeloop.files import replacing
from spikeloop.records import Record
from spikeloop.studies.summary import rhythm_verdict, spike_totals, summarise
from spikeloop.views.layout import INK, PALETTE
from spikeloop.views.page import render_page
from spikeloop.views.report import describe

_SHARE = 0.5
_HEADINGS = ("Arm", "Outcome", "Rhythm", "Motor spikes", "Sensory spikes", "Spike digest")


def write_comparison(records: Mapping[str, Record], notes: Sequence[str], path: Path) -> None:
    """`records` are by the name of their arm. `notes` are sentences to show under the table."""
    arms = []
    colors = cycle((INK, *PALETTE[2:]))  # The first two stand for controllers on the same page.
    for (name, record), color in zip(records.items(), colors, strict=False):
        summary = summarise(record)
        row = [name, str(record.outcome), *_figures(summary)]
        arms.append({"name": name, "color": color, "row": row, **describe(record, summary, _SHARE)})
    title = f"{next(iter(records.values())).header.name}: the arms compared"
    document = {"title": title, "headings": _HEADINGS, "arms": arms, "notes": list(notes)}
    with replacing(path) as file:
        file.write(render_page(title, "arms", document))


def _figures(summary: dict[str, Any]) -> list[str]:
    digest = (summary["spike_digest"] or "")[:12]
    return [rhythm_verdict(summary), *(f"{count:,}" for count in spike_totals(summary)), digest]
