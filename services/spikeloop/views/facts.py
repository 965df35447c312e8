"""What a page says in words: its verdicts, each node's timing, and the parameters."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from spikeloop.memory import Integers
from spikeloop.recipe.loading import flattened
from spikeloop.records import COMPLETED, Header, Outcome
from spikeloop.records.record import CALLBACK, Timing, finish_us
from spikeloop.studies.summary import rhythm_verdict

BINS_PER_DECADE, DECADES = 20, 8
_PACING = {"paced": "paced by the wall clock", "unpaced": "unpaced", "in_process": "in one process"}


@dataclass(frozen=True)
class Verdict:
    title: str
    headline: str
    detail: str
    tone: Literal["good", "warning", "bad", "plain"] = "plain"


def subtitle(header: Header) -> str:
    window = f"{header.clock.window_us / 1000:g} ms windows"
    return " · ".join([f"{header.arm} arm", _PACING[header.pacing], window, header.run_id])


def outcome_verdict(outcome: Outcome, windows: int, header: Header, missing: list[str]) -> Verdict:
    details = [f"{windows:,} windows, {windows * header.clock.window_us / 1e6:g} s", outcome.detail]
    if missing:
        details.append(f"missing: the parts of {', '.join(missing)}")
    headline, detail = outcome.reason.replace("_", " "), "; ".join(filter(None, details))
    if outcome.reason != COMPLETED:
        return Verdict("Outcome", headline, detail, "bad")
    return Verdict("Outcome", headline, detail, "warning" if missing else "good")


def rhythm(summary: dict[str, Any]) -> Verdict:
    """The summary's sentence, broken at its first pause."""
    headline, _, detail = rhythm_verdict(summary).replace(", ", ": ", 1).partition(": ")
    return Verdict("Rhythm", headline, detail, "good" if summary["steady"] else "plain")


def deadline_verdict(header: Header, nodes: Mapping[str, Mapping[str, Any]]) -> Verdict:
    if header.pacing != "paced":
        return Verdict("Deadlines", "none", f"the run was {_PACING[header.pacing]}")
    misses = {node: figures["missed"] for node, figures in nodes.items() if figures["missed"]}
    lost = sum(figures["timing_lost"] for figures in nodes.values())
    worst = sorted(misses, key=misses.__getitem__, reverse=True)
    counts = [f"{node} {misses[node]:,}" for node in worst[:4]] + ["…"] * (len(worst) > 4)
    details = [", ".join(counts), f"the timing of {lost:,} windows was lost" if lost else ""]
    if not (misses or lost):
        detail = f"each window finished within {header.clock.window_us:,} µs"
        return Verdict("Deadlines", "none missed", detail, "good")
    detail = "; ".join(filter(None, details))
    return Verdict("Deadlines", f"{sum(misses.values()):,} missed", detail, "warning")


def evidence_verdict(header: Header) -> Verdict:
    if header.mode == "biological" and {*header.evidence.values()} == {"measured"}:
        return Verdict("Evidence", "biological", "every component is declared measured", "good")
    return Verdict("Evidence", "synthetic", "supports no biological claim")


def timing_caption(figures: Mapping[str, Any], windows: int, header: Header) -> str:
    """`figures` are a node's in the summary. A live run knows only some of them."""
    phrases = ["external"] if figures["external"] else []
    if figures["cpus"]:
        phrases.append(f"CPU {','.join(map(str, figures['cpus']))}")
    spread = [f"{name} {us:,.0f}" for name, us in figures["finish_us"].items() if us is not None]
    if spread:
        phrases.append(f"{', '.join(spread)} µs")
    if header.pacing == "paced":
        phrases.append(f"{figures['missed']:,} missed ({figures['missed'] / max(1, windows):.2%})")
    for name, label in (("timing_lost", "timing lost"), ("rejoins", "rejoins")):
        if figures[name]:
            phrases.append(f"{label}: {figures[name]:,}")
    return " · ".join(phrases)


def histograms(timing: Timing) -> Integers:
    """`[(finish, callback), bin]`: counts of windows, in logarithmic bins from 1 µs."""
    bins, counts = BINS_PER_DECADE * DECADES, []
    for durations_us in (finish_us(timing), timing[:, CALLBACK]):
        known_us = np.maximum(durations_us[~np.isnan(durations_us)], 1)
        # A bin includes its upper edge, as a deadline does.
        where = np.clip(np.ceil(np.log10(known_us) * BINS_PER_DECADE) - 1, 0, bins - 1)
        counts.append(np.bincount(where.astype(np.int64), minlength=bins))
    return np.array(counts)


def provenance(header: Header) -> list[tuple[str, str]]:
    return [
        ("run", header.run_id),
        ("spikeloop", header.package_version),
        ("seed", str(header.seed)),
        ("model hash", header.model_hash),
    ]


def parameters(header: Header) -> list[tuple[str, list[tuple[str, str]]]]:
    """The recipe's tables, each with its dotted keys and their values."""
    tables: dict[str, list[tuple[str, str]]] = {"recipe": []}
    for name, value in header.recipe.items():
        if isinstance(value, dict):
            tables[name] = list(_flattened(value))
        else:
            tables["recipe"] += _flattened({name: value})
    return [(name, rows) for name, rows in tables.items() if rows]


def _flattened(table: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for key, value in flattened(table):
        yield key, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
