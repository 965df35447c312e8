"""A service's view of its observers, which it knows only from their subscriptions."""

import time
from collections.abc import Iterable

from spikeloop_protocol.link import Publisher
from spikeloop_protocol.messages import OBSERVER, TELEMETRY


class Audience:
    def __init__(self, publisher: Publisher, required: Iterable[str]) -> None:
        self.listening = False
        """Someone wants telemetry."""
        self.newcomer = False
        """Someone hasn't had the description yet."""
        self._publisher = publisher
        self._earliest_ns: dict[str, int | None] = dict.fromkeys(required)

    @property
    def awaited(self) -> list[str]:
        return [name for name, earliest_ns in self._earliest_ns.items() if earliest_ns is None]

    @property
    def earliest_ns(self) -> int | None:
        """The earliest origin that the required observers allow; None until all are here."""
        times_ns = [time_ns for time_ns in self._earliest_ns.values() if time_ns is not None]
        return None if self.awaited else max(times_ns, default=0)

    def update(self) -> None:
        for topic, subscribed in self._publisher.subscriptions():
            if topic in (TELEMETRY, b""):
                self.listening = subscribed
                self.newcomer |= subscribed
            elif topic.startswith(OBSERVER):
                name, _, unix_ns = topic[1:].decode(errors="replace").partition("@")
                if name in self._earliest_ns:
                    self._earliest_ns[name] = _monotonic_ns(unix_ns) if subscribed else None


def _monotonic_ns(unix_ns: str) -> int:
    if not (unix_ns.isdecimal() and int(unix_ns) < 2**62):
        return 0
    return min(max(0, int(unix_ns) - time.time_ns() + time.monotonic_ns()), 2**59)
