"""The services' logs, on stderr."""

import logging
import os
import sys
from contextlib import suppress
from typing import Any

import structlog

log = structlog.get_logger()


def configure_logs(style: str) -> None:
    """`style` is "text", "json", or "quiet" for warnings only."""
    renderer: Any = structlog.processors.JSONRenderer()
    if style != "json":
        renderer = structlog.dev.ConsoleRenderer(colors=sys.stderr.isatty(), sort_keys=False)
    level = logging.WARNING if style == "quiet" else logging.INFO
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper("iso"),
            renderer,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=lambda *_: _Stderr(),
    )


class _Stderr:
    def info(self, line: str) -> None:
        with suppress(OSError):  # A closed terminal or a full log must not end a run.
            os.write(2, f"{line}\n".encode(errors="replace"))

    debug = warning = error = critical = info


class Backoff:
    """Says yes ever more rarely, because logging each overrun would cause more of them."""

    def __init__(self, now_ns: int, first_ns: int = 1_000_000_000) -> None:
        self._pause_ns, self._due_ns = first_ns, now_ns + first_ns

    def due(self, now_ns: int) -> bool:
        if now_ns < self._due_ns:
            return False
        self._pause_ns *= 2
        self._due_ns = now_ns + self._pause_ns
        return True
