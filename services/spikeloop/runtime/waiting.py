"""How a service passes the time until its next window may run."""

from os import sched_yield
from time import monotonic_ns, sleep

from spikeloop_protocol.link import Subscriber
from spikeloop_protocol.lockstep import Lockstep

SPIN_NS = 3_000_000
"""Waking a sleeping core is slow, so spin this close to a release or to the last window."""
LONG_YIELD_NS = 1_000_000
CROWDED_NS, RETREAT_NS = 10_000_000, 250_000_000


class Waiter:
    """Spins on a core that is ours, and sleeps on one that another program wants too.

    There, each yield hands over a whole time slice, while a sleeper is woken ahead of its rival.
    """

    def __init__(self, subscriber: Subscriber, spin: bool) -> None:
        self._subscriber, self._spin = subscriber, spin
        self._long_yield_ended_ns = self._spin_again_ns = 0

    def wait(self, lockstep: Lockstep, now_ns: int) -> None:
        """Returns within a few milliseconds, and as soon as there may be something to do."""
        early_ns = lockstep.release_ns - now_ns
        recent = -early_ns < SPIN_NS or now_ns - lockstep.emitted_ns < SPIN_NS
        if self._spin and early_ns < SPIN_NS and recent and now_ns > self._spin_again_ns:
            sched_yield()  # libzmq's I/O thread is on this core too.
            if (after_ns := monotonic_ns()) - now_ns > LONG_YIELD_NS:
                # Once is a hiccup of the host. Twice in a row is a rival.
                if now_ns - self._long_yield_ended_ns < CROWDED_NS:
                    self._spin_again_ns = after_ns + RETREAT_NS
                self._long_yield_ended_ns = after_ns
        elif 0 < early_ns < 2_000_000 and not lockstep.awaited:
            sleep(early_ns / 1e9)
        else:
            self._subscriber.wait(1)
