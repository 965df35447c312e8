"""Progress on stderr: one line that is rewritten on a terminal, or a new one now and then."""

import sys
import time

CLEAR = "\r\x1b[K"
_BAR_WIDTH = 20


class StatusLine:
    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._pause_s = 0.1 if self._terminal else 5
        self._due_s = time.monotonic() + self._pause_s

    def __enter__(self) -> "StatusLine":
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._due_s

    def write(self, text: str) -> None:
        """The cursor goes back to the start, so that a log line replaces this one."""
        self._due_s = time.monotonic() + self._pause_s
        print(
            end=f"{CLEAR}{text}\r" if self._terminal else f"{text}\n", file=sys.stderr, flush=True
        )

    def show_bar(self, done: int, total: int, remark: str) -> None:
        if self.due:
            bar = "#" * (_BAR_WIDTH * done // total)
            self.write(f"[{bar:-<{_BAR_WIDTH}}] {done}/{total}  {remark}")

    def clear(self) -> None:
        if self._terminal:
            print(end=CLEAR, file=sys.stderr, flush=True)
