"""Running: window n needs every peer's frame of window n−1.

Frames may be lost, repeated or out of order. A node that is kept waiting says what it needs, and
its peers send those frames again from their history.
"""

from collections import deque
from collections.abc import Sequence
from itertools import islice

from spikeloop_protocol.messages import Frame, ProtocolError, Status, encode
from spikeloop_protocol.terms import EXCESSIVE_LAG, FRAME_TIMEOUT, Ending, Start, Terms

HISTORY_WINDOWS = 4096
"""How far back a restarted peer can ask. Its checkpoints must be more frequent than this."""
BURST_WINDOWS = 256
"""How many frames are sent again at once, and how far ahead frames are kept."""

Pairs = list[int]


class Lockstep:
    def __init__(self, node: str, terms: Terms, start: Start, now_ns: int) -> None:
        self.window = 0
        """The next to run."""
        self.release_ns = start.origin_ns if terms.window_ns else max(start.origin_ns, now_ns)
        self.inputs: dict[str, Pairs] = {name: [] for name in terms.units}
        """The frames of the previous window that have come, this node's own included."""
        self._node, self._terms, self._start = node, terms, start
        self._ahead: dict[int, dict[str, Pairs]] = {}
        self._history: deque[bytes] = deque(maxlen=HISTORY_WINDOWS)
        self._progress = {name: 0 for name in terms.units if name != node}
        self._done: set[str] = set()
        self.began_ns = self.emitted_ns = self.waited_until_ns = now_ns
        """When the last window began and ended, and when a frame was last found missing."""
        self._last_awaited: list[str] = []

    @property
    def awaited(self) -> list[str]:
        """The peers whose frame is missing, or after the last window, who aren't done."""
        missing = [name for name in self._progress if name not in self.inputs]
        if missing or self.window != self._terms.windows:
            return missing
        return [name for name in self._progress if name not in self._done]

    @property
    def done(self) -> bool:
        """Every node has run every window."""
        return self.window == self._terms.windows and len(self.inputs) == len(self._terms.units)

    def overdue(self, now_ns: int) -> bool:
        """Windows that are run again after a restart have until the one that the peers await."""
        repeats = max(0, self._start.frames_used - self.window)
        release_ns = self.release_ns + repeats * (self._terms.window_ns or 0)
        return now_ns > release_ns + self._terms.patience_ns

    def resume(self, window: int, earlier: Sequence[Pairs], now_ns: int) -> None:
        """Continue at `window`, given this node's own frames of the windows just before it."""
        self.window = window - len(earlier)
        for pairs in earlier:
            self.emit(pairs, now_ns)

    def emit(self, pairs: Pairs, now_ns: int) -> bytes:
        """Finish the current window, and return its frame."""
        window, window_ns = self.window, self._terms.window_ns
        frame = encode(Frame(self._start.run_id, self._node, window, pairs))
        self._history.append(frame)
        self.inputs = self._ahead.pop(window, {})
        self.inputs[self._node] = pairs
        self.window = window + 1
        self.release_ns = self._start.origin_ns + self.window * window_ns if window_ns else now_ns
        self.emitted_ns = self.waited_until_ns = now_ns
        return frame

    def hear_frame(self, frame: Frame) -> None:
        _, node, window, pairs = frame
        if pairs:
            steps, units = self._terms.steps, self._terms.units[node]
            if min(pairs) < 0 or max(pairs[::2]) >= steps or max(pairs[1::2]) >= units:
                raise ProtocolError(f"a frame of {node} has a step or a unit out of range")
        if window == self.window - 1:
            self.inputs.setdefault(node, pairs)
        elif self.window <= window < self.window + BURST_WINDOWS:
            self._ahead.setdefault(window, {}).setdefault(node, pairs)
        if window >= self._progress[node]:
            self._progress[node] = window + 1

    def hear_status(self, status: Status) -> list[bytes]:
        """The frames to send again."""
        self._progress[status.node] = max(self._progress[status.node], status.window)
        if status.done:
            self._done.add(status.node)
        first = status.needs.get(self._node, self.window) - (self.window - len(self._history))
        return [*islice(self._history, first, first + BURST_WINDOWS)] if first >= 0 else []

    def status(self) -> Status:
        needs = {name: self.window - 1 for name in self._progress if name not in self.inputs}
        return Status(self._start.run_id, self._node, self.window, needs, self.done)

    def note_waiting(self, now_ns: int) -> None:
        self.waited_until_ns, self._last_awaited = now_ns, self.awaited

    def blame(self, now_ns: int, mute: list[str]) -> Ending:
        """Why the current window didn't start in time.

        A `mute` peer comes first: its last frames may have reached us, but not the one we await.
        """
        reason = EXCESSIVE_LAG if self._terms.window_ns else FRAME_TIMEOUT
        frozen = now_ns - self.waited_until_ns > self._terms.patience_ns // 2
        slow = self.emitted_ns - self.began_ns > now_ns - self.emitted_ns
        suspects = [] if frozen or slow else mute or self.awaited or self._last_awaited
        culprit = min(suspects, key=self._progress.__getitem__, default=self._node)
        limit_ms = self._terms.patience_ns / 1e6
        detail = f"{culprit} is late: window {self.window} could not start within {limit_ms:g} ms"
        return Ending(reason, culprit, detail)
