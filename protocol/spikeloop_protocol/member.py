"""One node's side of a run, as a state machine with no I/O.

    joining ──▶ running ──▶ closing ──▶ ended: completed
       └───────────┴───────────┴──────▶ ended: a reason, which is passed on to the peers

The driver feeds it messages with `receive` and the time with `poll`, and sends what appears in
`outbox`. Whenever `poll` says so, it runs a window on `lockstep.inputs` and calls `emit`.
"""

from spikeloop_protocol.handshake import Handshake
from spikeloop_protocol.lockstep import Lockstep, Pairs
from spikeloop_protocol.messages import (
    Frame,
    Hello,
    Message,
    ProtocolError,
    Status,
    Stop,
    VersionError,
    decode,
    encode,
)
from spikeloop_protocol.terms import COMPLETED, JOIN_TIMEOUT, MISMATCH, Ending, Start, Terms

HELLO_NS_PER_NODE = 4_000_000
FIRST_STATUS_NS, SLOWEST_STATUS_NS = 5_000_000, 50_000_000
SILENCE_NS = 300_000_000
_LONGEST_DETAIL = 1000


class Member:
    def __init__(
        self, node: str, terms: Terms, token: str, run_id: str, now_ns: int, resuming: bool = False
    ) -> None:
        """`token` is unique to this process. `run_id` is the run to resume, or else a proposal."""
        self.node, self.terms = node, terms
        self.handshake = Handshake(node, terms, token, run_id, resuming)
        self.start: Start | None = None
        self.lockstep = Lockstep(node, terms, Start(run_id, 0, 0), now_ns)
        """Replaced at the start."""
        self.ending: Ending | None = None
        self.outbox: list[bytes] = []
        self.silent: list[str] = []
        """Peers whose connection may be half open. The driver reconnects, and clears this."""
        self.dropped = 0
        """Messages that were malformed, or of another run or version."""
        self._token = token
        self._run_id = run_id if resuming else None
        self._join_by_ns = now_ns + terms.join_timeout_ns
        self._speak_at_ns, self._pause_ns = now_ns, FIRST_STATUS_NS
        self._unanswered_ns = {name: 0 for name in terms.units if name != node}
        self._first_tokens: dict[str, str | None] = {}

    @property
    def awaited(self) -> list[str]:
        return self.lockstep.awaited if self.start else self.handshake.awaited

    def receive(self, data: bytes, now_ns: int) -> None:
        if self.ending:
            return
        try:
            self._hear(decode(data), now_ns)
        except ProtocolError as error:
            self.dropped += 1
            if isinstance(error, VersionError) and not self.start:
                self.stop(Ending(MISMATCH, self.node, str(error)))

    def poll(self, now_ns: int) -> bool:
        """Act on the time. True if the next window may run now."""
        lockstep = self.lockstep
        if self.ending:
            return False
        if not self.start:
            self._join(now_ns)
        elif lockstep.window == self.terms.windows:
            self._close(now_ns)
        elif now_ns > lockstep.release_ns + self.terms.patience_ns:
            self.stop(lockstep.blame(now_ns))
        elif len(lockstep.inputs) == len(self.terms.units):
            return now_ns >= lockstep.release_ns
        else:
            lockstep.note_waiting(now_ns)
            if now_ns >= self._speak_at_ns:
                self._ask(now_ns)
        return False

    def emit(self, pairs: Pairs, now_ns: int) -> None:
        """Finish a window with this node's spikes."""
        self.outbox.append(self.lockstep.emit(pairs, now_ns))
        self._speak_at_ns, self._pause_ns = now_ns + FIRST_STATUS_NS, FIRST_STATUS_NS

    def stop(self, ending: Ending) -> None:
        """End the run early, here and on every peer that hears of it."""
        if not self.ending:
            reason, culprit, detail = ending
            self.ending = ending = Ending(reason, culprit or self.node, detail[:_LONGEST_DETAIL])
            run_id = self.start.run_id if self.start else None
            stop = Stop(run_id, self.node, self._token, reason, culprit or self.node, ending.detail)
            self.outbox.append(encode(stop))

    def _hear(self, message: Message, now_ns: int) -> None:
        if message.node not in self._unanswered_ns:
            raise ProtocolError("from a node that isn't a peer")
        ours = self.start is not None and message.run_id == self._run_id
        if type(message) is Frame and ours:
            self.lockstep.hear_frame(message)
        elif type(message) is Status and ours:
            self.outbox += self.lockstep.hear_status(message)
        elif type(message) is Hello:
            self._hear_hello(message, now_ns)
        elif type(message) is Stop and self._concerns_us(message):
            self.stop(Ending(message.reason, message.culprit, message.detail))
        elif self.start:  # Before that, frames may just have overtaken the news of the start.
            raise ProtocolError("of another run")
        self._unanswered_ns[message.node] = 0

    def _concerns_us(self, stop: Stop) -> bool:
        """A stranger that fails to join a run must not end it."""
        if self._run_id and stop.run_id:
            return stop.run_id == self._run_id
        known = self._first_tokens.get if self.start else self.handshake.token_of
        return stop.token == known(stop.node)

    def _hear_hello(self, hello: Hello, now_ns: int) -> None:
        self.handshake.hear(hello, now_ns)
        if self.start:
            if hello.run_id is None:
                self._say_hello(now_ns)
        elif self.handshake.refusal:
            self._say_hello(now_ns)  # So that the peer knows whose stop follows.
            self.stop(self.handshake.refusal)
        elif self.handshake.start:
            self._begin(self.handshake.start, now_ns)

    def _join(self, now_ns: int) -> None:
        self.handshake.lead(now_ns)
        if self.handshake.start:
            self._begin(self.handshake.start, now_ns)
            self._say_hello(now_ns)
        elif now_ns > self._join_by_ns:
            awaited = self.awaited or [self.node]
            seconds = self.terms.join_timeout_ns / 1e9
            detail = f"still waiting for {', '.join(awaited)} after {seconds:g} s"
            self.stop(Ending(JOIN_TIMEOUT, awaited[0], detail))
        elif now_ns >= self._speak_at_ns:
            self._say_hello(now_ns)
            self._expect_answers(now_ns, HELLO_NS_PER_NODE * len(self.terms.units))

    def _begin(self, start: Start, now_ns: int) -> None:
        self.start, self._run_id = start, start.run_id
        self.lockstep = Lockstep(self.node, self.terms, start, now_ns)
        self._first_tokens = {name: self.handshake.token_of(name) for name in self._unanswered_ns}

    def _close(self, now_ns: int) -> None:
        """Keep repairing until every peer is done too, or has had all the time it may take."""
        lockstep = self.lockstep
        if not lockstep.awaited or now_ns > lockstep.release_ns + self.terms.patience_ns:
            self.outbox.append(encode(lockstep.status()))
            self.ending = COMPLETED
        elif now_ns >= self._speak_at_ns:
            self._ask(now_ns)

    def _say_hello(self, now_ns: int) -> None:
        self.outbox.append(encode(self.handshake.hello(now_ns, self.lockstep.window)))

    def _ask(self, now_ns: int) -> None:
        self.outbox.append(encode(self.lockstep.status()))
        self._pause_ns = min(2 * self._pause_ns, SLOWEST_STATUS_NS)
        self._expect_answers(now_ns, self._pause_ns)

    def _expect_answers(self, now_ns: int, pause_ns: int) -> None:
        """Silence adds up in pauses, not by the clock, so that our own stall isn't a peer's."""
        self._speak_at_ns = now_ns + pause_ns
        for name in self.awaited:
            before_ns = self._unanswered_ns[name]
            self._unanswered_ns[name] = after_ns = before_ns + pause_ns
            if (after_ns // SILENCE_NS).bit_length() > (before_ns // SILENCE_NS).bit_length():
                self.silent.append(name)
