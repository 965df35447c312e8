"""A node's end of the bus: the protocol's state machine, joined to sockets and to the clock."""

import asyncio
import secrets
from contextlib import ExitStack
from time import monotonic_ns

import zmq

from spikeloop.errors import InputError
from spikeloop.recipe import Recipe
from spikeloop.records import Header, Outcome
from spikeloop.runtime.audience import Audience
from spikeloop.runtime.bus import Bus
from spikeloop.runtime.logs import Backoff, log
from spikeloop.runtime.waiting import Waiter
from spikeloop_protocol.addresses import LinkError
from spikeloop_protocol.link import Publisher, Subscriber
from spikeloop_protocol.member import Member
from spikeloop_protocol.messages import CONTROL
from spikeloop_protocol.terms import JOIN_TIMEOUT, Ending, Terms


class Endpoint(ExitStack):
    """Leaving the context closes the sockets, after a bounded wait for the last messages."""

    def __init__(self, node: str, recipe: Recipe, header: Header, bus: Bus, resuming: bool) -> None:
        """The header's run id is the run to resume, or else a proposal."""
        super().__init__()
        peers = {name: address for name, address in bus.addresses.items() if name != node}
        with ExitStack() as cleanup:
            context = cleanup.enter_context(zmq.Context())
            try:
                self.publisher = Publisher(context, bus.addresses[node], bus.secret_key())
                cleanup.callback(self.publisher.close)
                self._subscriber = Subscriber(context, peers, bus.secret_key(), [CONTROL])
                cleanup.callback(self._subscriber.close)
            except LinkError as error:
                raise InputError(f"{node}: {error}") from None
            self.push(cleanup.pop_all())
        terms, token = _terms(recipe, header), secrets.token_hex(8)
        self.member = Member(node, terms, token, header.run_id, monotonic_ns(), resuming)
        self.audience = Audience(self.publisher, recipe.timing.observers)
        self._waiter = Waiter(self._subscriber, spin=recipe.timing.wait == "spin")
        self.give_way = self._waiter.give_way
        self._complaints = Backoff(0)
        self._key_problems: list[str] = []

    async def join(self) -> bool:
        """Wait for the peers and the observers. False if the run ended before it began."""
        member, reminders = self.member, Backoff(monotonic_ns())
        while not (member.start or member.ending):
            self.audience.update()
            member.handshake.earliest_ns = self.audience.earliest_ns
            self._key_problems = self._subscriber.monitor.problems()
            if reminders.due(monotonic_ns()):
                self._explain_wait()
            self.exchange()
            await asyncio.sleep(0)
        self._subscriber.monitor.close()
        return member.start is not None

    async def leave(self) -> Outcome:
        """After the last window, keep repairing until the peers are done too."""
        while not self.member.ending:
            self.exchange()
            await asyncio.sleep(0)
        reason, culprit, detail = self.member.ending
        if reason == JOIN_TIMEOUT:  # The protocol knows nothing of keys or observers.
            absent = (f"the observer {name} is not listening" for name in self.audience.awaited)
            detail = "; ".join((detail, *self._key_problems, *absent))
        return Outcome(reason, culprit, detail)

    def exchange(self, idle: bool = True) -> bool:
        """Take a message, or else wait a moment. True if the next window may run now."""
        member = self.member
        if (data := self._subscriber.receive()) is not None:
            member.receive(data, monotonic_ns())
        now_ns = monotonic_ns()
        may_run = member.poll(now_ns)
        if member.outbox:
            self._send()
            self._mend(now_ns)
        elif idle and data is None and not may_run:
            self._waiter.wait(member.lockstep, now_ns)
        return may_run

    def emit(self, pairs: list[int], now_ns: int) -> None:
        self.member.emit(pairs, now_ns)
        self._send()

    def stop(self, outcome: Outcome) -> None:
        """End the run early on every node."""
        self.member.stop(Ending(outcome.reason, outcome.culprit, outcome.detail))
        self._send()

    def _explain_wait(self) -> None:
        member, observers = self.member, self.audience.awaited
        if problem := member.refusal.detail if member.refusal else "; ".join(self._key_problems):
            log.warning("cannot start", node=member.node, problem=problem)
        else:
            peers = member.awaited
            log.info("waiting to start", node=member.node, peers=peers, observers=observers)

    def _send(self) -> None:
        for data in self.member.outbox:
            self.publisher.send(data)
        self.member.outbox.clear()

    def _mend(self, now_ns: int) -> None:
        member = self.member
        while member.silent:
            peer, window = member.silent.pop(), member.lockstep.window
            self._subscriber.reconnect(peer)
            if member.start and peer not in member.lockstep.inputs and self._complaints.due(now_ns):
                log.warning("waiting for a frame", node=member.node, peer=peer, window=window)


def _terms(recipe: Recipe, header: Header) -> Terms:
    paced, timing = header.pacing == "paced", recipe.timing
    return Terms(
        units=header.units,
        steps=recipe.clock.steps,
        windows=recipe.windows,
        window_ns=recipe.clock.window_us * 1000 if paced else None,
        patience_ns=round(timing.max_lag_ms * 1e6 if paced else timing.frame_timeout_s * 1e9),
        join_timeout_ns=round(timing.join_timeout_s * 1e9),
        model=header.model_keys | {"pacing": header.pacing},
    )
