"""How a service passes the time until its next window may run."""

import os
from os import sched_yield
from time import monotonic_ns, sleep

import psutil

from spikeloop_protocol.link import Subscriber
from spikeloop_protocol.lockstep import Lockstep

SPIN_NS = 3_000_000
"""Waking a sleeping core is slow, so spin this close to a release or to the last window."""
LONGEST_SPIN_NS = 200_000
LONG_YIELD_NS, BEHIND_NS = 1_000_000, 50_000_000
CROWDED_NS, RETREAT_NS = 10_000_000, 1_000_000_000
CROWDED_YIELDS = 4
"""So many long yields, each within CROWDED_NS of the last, are a rival. Fewer are a hiccup."""


class Waiter:
    """Spins on a core that is ours, and sleeps on one that another program wants too.

    There, each yield hands over a whole time slice, while a sleeper is woken ahead of its rival.
    """

    def __init__(self, subscriber: Subscriber, spin: bool) -> None:
        self._subscriber, self._may_spin = subscriber, spin
        self._spinning = False
        self._io_threads: list[int] = []
        self._long_yields = self._long_yield_ended_ns = self._spin_again_ns = 0

    def wait(self, lockstep: Lockstep, now_ns: int) -> None:
        """Returns within a few milliseconds, and as soon as there may be something to do."""
        early_ns = lockstep.release_ns - now_ns
        if lockstep.window and -early_ns > BEHIND_NS:  # Many short turns of rivals add up too.
            self._retreat(now_ns)
        elif self._may_spin and not self._spinning and now_ns > self._spin_again_ns:
            self._set_spinning(True)
        recent = -early_ns < SPIN_NS or now_ns - lockstep.emitted_ns < SPIN_NS
        if self._spinning and early_ns < SPIN_NS and recent:
            until_ns = now_ns + (early_ns if 0 < early_ns < LONGEST_SPIN_NS else LONGEST_SPIN_NS)
            while (now_ns := self.give_way(now_ns)) < until_ns and self._subscriber.quiet():
                pass
        elif 0 < early_ns < 2_000_000 and not lockstep.awaited:
            sleep(early_ns / 1e9)
        else:
            self._subscriber.wait(1)

    def give_way(self, now_ns: int) -> int:
        """Let libzmq's I/O thread, which is on this core too, do its work. Returns the time."""
        if not self._spinning:
            return now_ns
        sched_yield()
        if (after_ns := monotonic_ns()) - now_ns > LONG_YIELD_NS:
            in_a_row = now_ns - self._long_yield_ended_ns < CROWDED_NS
            self._long_yields = self._long_yields + 1 if in_a_row else 1
            if self._long_yields >= CROWDED_YIELDS:
                self._retreat(after_ns)
            self._long_yield_ended_ns = after_ns
        return after_ns

    def _retreat(self, now_ns: int) -> None:
        self._spin_again_ns = now_ns + RETREAT_NS
        if self._spinning:
            self._set_spinning(False)

    def _set_spinning(self, spinning: bool) -> None:
        """While we yield, the I/O thread needn't cut in for each message: it does them together."""
        self._spinning = spinning
        self._io_threads = self._io_threads or _io_threads()  # They name themselves once they run.
        for thread in self._io_threads:
            policy = os.SCHED_BATCH if spinning else os.SCHED_OTHER
            os.sched_setscheduler(thread, policy, os.sched_param(0))


def _io_threads() -> list[int]:
    """libzmq's, unless the system has no batch policy or the user has chosen a real-time one."""
    if not hasattr(os, "SCHED_BATCH") or os.sched_getscheduler(0) != os.SCHED_OTHER:
        return []
    threads = (thread.id for thread in psutil.Process().threads())
    return [thread for thread in threads if psutil.Process(thread).name().startswith("ZMQbg/IO")]
