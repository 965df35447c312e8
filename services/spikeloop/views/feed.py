"""The messages of the live page, in flat memory. No reader can hold up the writer."""

import threading
from collections import deque
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from spikeloop.views.packing import pack

KEPT_MESSAGES, KEPT_BYTES = 1500, 2**24
_HEARTBEAT_S = 5.0


class _Message(NamedTuple):
    number: int
    event: bytes


class Feed:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._pinned: dict[str, _Message] = {}
        self._recent: deque[_Message] = deque()
        self._count = self._bytes = 0

    def pin(self, kind: str, content: object) -> None:
        """A message that replaces the last of its kind, and that every reader gets."""
        event = _event(kind, content)
        with self._changed:
            if kind not in self._pinned or self._pinned[kind].event != event:
                self._pinned[kind] = self._numbered(event)

    def add(self, kind: str, content: object) -> None:
        """A message that a reader misses if it falls too far behind."""
        event = _event(kind, content)
        with self._changed:
            self._recent.append(self._numbered(event))
            self._bytes += len(event)
            while len(self._recent) > KEPT_MESSAGES or self._bytes > KEPT_BYTES:
                self._bytes -= len(self._recent.popleft().event)

    def clear(self) -> None:
        with self._changed:
            self._pinned.clear()
            self._recent.clear()
            self._bytes = 0

    def read(self) -> Iterator[bytes]:
        """Server-sent events for ever. A comment now and then finds out if the reader has left."""
        sent = 0
        while True:
            with self._changed:
                if self._count == sent:
                    self._changed.wait(_HEARTBEAT_S)
                events, sent = self._events_after(sent), self._count
            yield from events or [b":\n\n"]

    def _events_after(self, number: int) -> list[bytes]:
        pinned = [message for message in self._pinned.values() if message.number > number]
        recent = list(takewhile(lambda message: message.number > number, reversed(self._recent)))
        return [message.event for message in pinned + recent[::-1]]

    def _numbered(self, event: bytes) -> _Message:
        self._count += 1
        self._changed.notify_all()
        return _Message(self._count, event)


def _event(kind: str, content: object) -> bytes:
    return f"data: {pack({kind: content})}\n\n".encode()
