"""The ways in which a node can end a run. The protocol adds those that involve its peers."""

from spikeloop.errors import ModelError
from spikeloop.records.manifest import Outcome

INTERRUPTED = "interrupted"
_LONGEST_DETAIL = 500


def interrupted(node: str | None = None) -> Outcome:
    return Outcome(INTERRUPTED, node, f"{node} was told to stop" if node else "")


def model_error(node: str, window: int, cause: Exception | str) -> Outcome:
    if not isinstance(cause, str | ModelError):
        cause = f"{type(cause).__name__}: {cause}"
    one_line = " ".join(str(cause).split())[:_LONGEST_DETAIL]
    return Outcome("model_error", node, f"{node} failed in window {window}: {one_line}")


def write_error(node: str | None, error: OSError) -> Outcome:
    return Outcome("write_error", node, f"cannot write the record: {error.strerror}")
