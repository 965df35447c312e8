"""How punctual a node was."""

from typing import Any

import numpy as np

from spikeloop.records.record import CALLBACK, LAG, Part, Timing, finish_us, missed


def node_timing(part: Part) -> dict[str, Any]:
    manifest = part.manifest
    timing = np.empty((0, 4), np.float32) if part.timing is None else part.timing
    return {
        "cpus": manifest.cpus,
        "external": manifest.external,
        "missed": int(missed(timing, manifest.header).sum()),
        "callback_us": _spread(timing[:, CALLBACK]),
        "finish_us": _spread(finish_us(timing)),
        "timing_lost": int(np.isnan(timing[:, LAG]).sum()),
        "rejoins": manifest.rejoins,
        "dropped_messages": manifest.dropped_messages,
    }


def _spread(durations_us: Timing) -> dict[str, float | None]:
    known = durations_us[np.isfinite(durations_us)]
    names = ("p50", "p99", "max")
    if not len(known):
        return dict.fromkeys(names)
    figures = np.percentile(known, (50, 99, 100), overwrite_input=True).tolist()
    return {name: round(figure, 1) for name, figure in zip(names, figures, strict=True)}
