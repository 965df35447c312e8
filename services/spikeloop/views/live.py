"""A run that is going on, as the messages of the live page."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from spikeloop.memory import Floats
from spikeloop.recipe import PLANT
from spikeloop.records import COMPLETED, Manifest, Part
from spikeloop.records.record import TIMING_COLUMNS, finish_us, missed
from spikeloop.runtime.observer import Windows
from spikeloop.studies.rhythm import Rhythm, judge_rhythm
from spikeloop.views import facts
from spikeloop.views.detail import live_detail
from spikeloop.views.layout import Layout
from spikeloop.views.page import outline
from spikeloop.views.sampling import Stretch, sample

KEPT_WINDOWS = 60_000
"""How far back a page can be scrubbed, and the rhythm is judged."""
SILENCE_S = 2.0


class NodeTally:
    """The timing of the windows that were seen of one node, and how many weren't."""

    def __init__(self) -> None:
        self.seen = self.stop = self.missed = self.lost = 0
        self.slowest_us: float | None = None
        self.histograms = facts.histograms(np.empty((0, len(TIMING_COLUMNS)), np.float32))

    def add(self, first: int, part: Part) -> None:
        assert part.timing is not None
        self.seen, self.stop = self.seen + len(part.timing), first + len(part.timing)
        self.missed += int(missed(part.timing, part.manifest.header).sum())
        self.histograms += facts.histograms(part.timing)
        finish = finish_us(part.timing)
        self.lost += int(np.isnan(finish).sum())
        if len(known := finish[np.isfinite(finish)]):
            self.slowest_us = max(self.slowest_us or 0.0, float(known.max()))

    def figures(self, manifest: Manifest) -> dict[str, Any]:
        return {
            "external": manifest.external,
            "cpus": manifest.cpus,
            "rejoins": manifest.rejoins,
            "missed": self.missed,
            "timing_lost": self.lost,
            "finish_us": {"max": self.slowest_us},
        }


class LiveRun:
    def __init__(self, manifest: Manifest) -> None:
        self.run_id = manifest.header.run_id
        self.heard_s = time.monotonic()
        self._manifests: dict[str, Manifest] = {}
        self._tallies: dict[str, NodeTally] = {}
        self._motion: deque[Floats] = deque()
        """The joint's latest unbroken stretch, in pieces of `[(angle, velocity), window]`."""
        self._motion_windows = 0
        self.meet([manifest])

    def meet(self, manifests: Iterable[Manifest]) -> None:
        for manifest in manifests:
            self._manifests[manifest.node] = manifest
            self._tallies.setdefault(manifest.node, NodeTally())
        self._layout = Layout(self._manifests)
        self._detail = live_detail(self._layout)

    def outline(self) -> dict[str, Any]:
        return outline(self._layout, self._detail) | {"kept_windows": KEPT_WINDOWS}

    def take(self, windows: Windows) -> Stretch:
        first, part = windows
        node, self.heard_s = part.manifest.node, time.monotonic()
        if node == PLANT and self._layout.joint is not None:
            self._follow_joint(part, unbroken=first == self._tallies[node].stop)
        self._tallies[node].add(first, part)
        return sample(part, self._layout, self._detail, first)

    def status(self) -> dict[str, Any]:
        header, tallies = self._layout.header, self._tallies
        nodes = {node: tallies[node].figures(m) for node, m in self._layout.manifests.items()}
        return {
            "verdicts": [
                self._progress(),
                self._rhythm(),
                facts.deadline_verdict(header, nodes),
                facts.evidence_verdict(header),
            ],
            "timing": [
                {
                    "node": node,
                    "caption": facts.timing_caption(figures, tallies[node].seen, header),
                    "histograms": tallies[node].histograms,
                }
                for node, figures in nodes.items()
            ],
            "notice": " ".join(self._notices()),
        }

    def _follow_joint(self, part: Part, unbroken: bool) -> None:
        if not unbroken:
            self._motion.clear()
            self._motion_windows = 0
        joint = self._layout.joint
        self._motion.append(np.array([part[f"position.{joint}"], part[f"velocity.{joint}"]]))
        self._motion_windows += len(part.state)
        while self._motion_windows > KEPT_WINDOWS:
            self._motion_windows -= self._motion.popleft().shape[1]

    def _progress(self) -> facts.Verdict:
        header, windows = self._layout.header, max(tally.stop for tally in self._tallies.values())
        outcomes = [manifest.outcome for manifest in self._manifests.values() if manifest.outcome]
        if outcomes:
            worst = min(outcomes, key=lambda outcome: outcome.reason == COMPLETED)
            return facts.outcome_verdict(worst, windows, header, [])
        reached = f"{windows * header.clock.window_us / 1e6:.0f} s"
        if header.planned_windows:
            reached += f" of {header.planned_windows * header.clock.window_us / 1e6:g}"
        if time.monotonic() > self.heard_s + SILENCE_S + header.clock.window_us / 1e6:
            return facts.Verdict("Outcome", "silent", f"nothing has come since {reached}", "bad")
        return facts.Verdict("Outcome", "running", reached)

    def _rhythm(self) -> facts.Verdict:
        rhythm, joint = Rhythm(), self._layout.joint
        center_rad = self._manifests[PLANT].description.get("center_rad") if joint else None
        if self._motion and isinstance(center_rad, float):
            angle, velocity = np.hstack(self._motion)
            window_s = self._layout.header.clock.window_us / 1e6
            rhythm = judge_rhythm(
                angle, velocity, center_rad, window_s, self._manifests[PLANT].senses_a_slide
            )
        return facts.rhythm(asdict(rhythm) | {"joint": joint, "stop_arrivals": None})

    def _notices(self) -> Iterator[str]:
        if unheard := [node for node in self._layout.header.nodes if node not in self._manifests]:
            yield f"Nothing has come from {', '.join(unheard)}."
        tallies = self._tallies.items()
        if unseen := [f"{t.stop - t.seen:,} of {node}" for node, t in tallies if t.stop > t.seen]:
            yield f"Windows that this page didn't see, and so doesn't count: {', '.join(unseen)}."
