"""The report of a run: one HTML file that works offline."""

from pathlib import Path
from typing import Any

from spikeloop.files import replacing
from spikeloop.records import Record
from spikeloop.views import facts
from spikeloop.views.detail import fitted_detail
from spikeloop.views.layout import Layout
from spikeloop.views.page import outline, render_page
from spikeloop.views.sampling import sample


def default_path(record: Path) -> Path:
    """In a run folder, or beside a JSON export."""
    return record.with_suffix(".report.html") if record.is_file() else record / "report.html"


def write_report(record: Record, summary: dict[str, Any], path: Path) -> None:
    page = render_page(record.header.name, "report", describe(record, summary))
    with replacing(path) as file:
        file.write(page)


def describe(record: Record, summary: dict[str, Any], share: float = 1.0) -> dict[str, Any]:
    """A record as the front end takes it, within a share of a page's room."""
    layout = layout_of(record)
    detail = fitted_detail(record, layout, share)
    run = outline(layout, detail)
    if digest := summary["spike_digest"]:
        run["provenance"].append(("spike digest", digest))
    return {
        "outline": run,
        "status": _status(record, summary),
        "stretches": [sample(part, layout, detail) for part in record.parts.values()],
    }


def layout_of(record: Record) -> Layout:
    return Layout({node: part.manifest for node, part in record.parts.items()})


def _status(record: Record, summary: dict[str, Any]) -> dict[str, Any]:
    header, nodes = record.header, summary["nodes"]
    return {
        "verdicts": [
            facts.outcome_verdict(record.outcome, record.windows, header, record.missing_parts),
            facts.rhythm(summary),
            facts.deadline_verdict(header, nodes),
            facts.evidence_verdict(header),
        ],
        "timing": [
            {
                "node": node,
                "caption": facts.timing_caption(nodes[node], record.windows, header),
                "histograms": facts.histograms(part.timing),
            }
            for node, part in record.parts.items()
            if part.timing is not None
        ],
    }
