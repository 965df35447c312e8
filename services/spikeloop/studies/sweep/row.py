"""The figures of one point."""

from typing import NamedTuple

INVALID, OVER_LIMIT = "invalid", "over_limit"


class Row(NamedTuple):
    """Each field is what `summary --json` gives, under the same name, for a run of the point."""

    stop_reason: str
    windows: int = 0
    frequency_hz: float | None = None
    excursion_deg: float | None = None
    excursion_m: float | None = None
    steady: bool = False
    cycles: int = 0
    irregularity: float | None = None
    stop_arrivals: int | None = None
    spike_digest: str | None = None
    model_hash: str | None = None
    stop_detail: str = ""
