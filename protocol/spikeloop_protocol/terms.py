"""What a node must know about a run to take part in it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Terms:
    units: Mapping[str, int]
    """Every node, and how many units can spike in its frames."""
    steps: int
    """Neural steps in a window."""
    windows: int | None
    """None runs until stopped."""
    window_ns: int | None
    """None is unpaced."""
    patience_ns: int
    """How late a window may start: after its release, or unpaced, after the last window."""
    join_timeout_ns: int
    model: dict[str, str] | None
    """What all nodes must have in common, by key."""


class Start(NamedTuple):
    run_id: str
    origin_ns: int
    """The release of window 0, on this node's monotonic clock."""
    frames_used: int
    """How many of this node's frames a peer has already used: those of an earlier process."""


class Ending(NamedTuple):
    reason: str
    culprit: str | None = None
    detail: str = ""


COMPLETED = Ending("completed")
MISMATCH, JOIN_TIMEOUT, CANNOT_REJOIN = "mismatch", "join_timeout", "cannot_rejoin"
EXCESSIVE_LAG, FRAME_TIMEOUT = "excessive_lag", "frame_timeout"
