"""The figures of a run, as plain data."""

from dataclasses import asdict
from typing import Any

from spikeloop.recipe import PLANT
from spikeloop.records import Record
from spikeloop.studies.rhythm import (
    JUDGED_CYCLES,
    SETTLING_S,
    Rhythm,
    judge_rhythm,
    rhythm_text,
    stop_arrivals,
)
from spikeloop.studies.timing import node_timing

LIMIT_HITS = "limit_hits"


def summarise(record: Record) -> dict[str, Any]:
    header, outcome = record.header, record.outcome
    rhythm, arrivals = Rhythm(), None
    if record.joint is not None:
        plant = record[PLANT]
        center_rad = plant.manifest.description["center_rad"]
        rhythm = judge_rhythm(
            record.angle_rad,
            record.velocity_rad_s,
            center_rad,
            record.window_s,
            plant.manifest.senses_a_slide,
        )
        if LIMIT_HITS in plant.manifest.columns:
            arrivals = stop_arrivals(plant[LIMIT_HITS])
    walls_s = [part.manifest.wall_s for part in record.parts.values()]
    return {
        "run_id": header.run_id,
        "name": header.name,
        "arm": header.arm,
        "mode": header.mode,
        "evidence": header.evidence,
        "pacing": header.pacing,
        "stop_reason": outcome.reason,
        "stop_node": outcome.culprit,
        "stop_detail": outcome.detail,
        "windows": record.windows,
        "duration_s": record.windows * header.clock.window_us / 1e6,
        "wall_s": max((wall_s for wall_s in walls_s if wall_s is not None), default=None),
        "model_hash": header.model_hash,
        "spike_digest": record.spike_digest,
        "spikes": {channel: len(record.spike_windows(channel)) for channel in record.channels},
        "joint": record.joint,
        **asdict(rhythm),
        "stop_arrivals": arrivals,
        "missing_parts": record.missing_parts,
        "nodes": {node: node_timing(part) for node, part in record.parts.items()},
    }


def spike_totals(summary: dict[str, Any]) -> list[int]:
    """Motor, then sensory."""
    return [
        sum(count for channel, count in summary["spikes"].items() if channel.startswith(kind))
        for kind in ("motor_", "sensory_")
    ]


def rhythm_verdict(summary: dict[str, Any]) -> str:
    if summary["joint"] is None:
        return "unknown: the plant's state is not in this record"
    if not (cycles := summary["cycles"]):
        verdict = f"no rhythm: no whole cycle after the first {SETTLING_S:g} s"
    else:
        verdict = f"{rhythm_text(summary)}, "
        if cycles < JUDGED_CYCLES:
            verdict += f"from only {cycles} of the {JUDGED_CYCLES} cycles that show steadiness"
        else:
            verdict += "steady" if summary["steady"] else "not steady"
    if arrivals := summary["stop_arrivals"]:
        verdict += f"; arrivals at a stop: {arrivals}"
    return verdict
