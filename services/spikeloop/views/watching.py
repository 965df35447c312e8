"""Listens to one run after another, and feeds the live page."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from spikeloop.errors import InputError
from spikeloop.records import Manifest
from spikeloop.runtime.bus import Bus
from spikeloop.runtime.observer import Observer, Windows
from spikeloop.views.feed import Feed
from spikeloop.views.live import LiveRun
from spikeloop.views.sampling import Stretch

_TURN_S, _STATUS_S, _IDLE_S = 0.04, 0.5, 0.5


class Watcher:
    def __init__(self, find_bus: Callable[[], Bus], feed: Feed) -> None:
        """`find_bus` is asked again whenever all is quiet, since each `run` has its own bus."""
        self._find_bus, self._feed = find_bus, feed
        self._run: LiveRun | None = None

    def watch(self, bus: Bus) -> NoReturn:
        while True:
            with Observer(bus) as observer:
                observer.announce("watch")
                bus = self._listen(observer, bus)

    def _listen(self, observer: Observer, bus: Bus) -> Bus:
        """Until there is another bus to listen to."""
        while True:
            status_s = time.monotonic() + _STATUS_S
            while time.monotonic() < status_s:
                self._take_turn(observer)
            if self._run:
                self._feed.pin("status", self._run.status())
            if not self._run or time.monotonic() > self._run.heard_s + _IDLE_S:
                with suppress(InputError):  # The run in a folder has ended.
                    found = self._find_bus()
                    if (found.addresses, found.key_file) != (bus.addresses, bus.key_file):
                        return found

    def _take_turn(self, observer: Observer) -> None:
        stretches: list[Stretch] = []
        end_s = time.monotonic() + _TURN_S
        while time.monotonic() < end_s and (event := observer.receive()) is not None:
            # In a backlog, one node's next run can come before another's end of the last.
            if isinstance(event, Manifest) and not (event.outcome or self._shown(event)):
                self._run, stretches = LiveRun(event), []
                self._feed.clear()
            if isinstance(event, Manifest) and (run := self._shown(event)):
                run.meet(filter(self._shown, observer.manifests.values()))
                self._feed.pin("outline", run.outline())
            elif isinstance(event, Windows) and (run := self._shown(event.part.manifest)):
                stretches.append(run.take(event))
        if stretches:
            self._feed.add("stretches", stretches)
        time.sleep(max(0.0, end_s - time.monotonic()))

    def _shown(self, manifest: Manifest) -> LiveRun | None:
        """The run on the page, if this is a part of it."""
        return self._run if self._run and self._run.run_id == manifest.header.run_id else None
