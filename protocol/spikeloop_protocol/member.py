"""One node's side of a run, as a state machine with no I/O.

    joining ──▶ running ──▶ closing ──▶ ended: completed
       ├───────────┴───────────┴──────▶ ended: a reason, which is passed on to the peers
       └─▶ refusing ──────────────────▶ ended: a mismatch, once every peer knows of it

The driver feeds it messages with `receive` and the time with `poll`, and sends what appears in
`outbox`. Whenever `poll` says so, it runs a window on `lockstep.inputs` and calls `emit`.
"""

from spikeloop_protocol.handshake import Handshake
from spikeloop_protocol.lockstep import Lockstep, Pairs
from spikeloop_protocol.messages import (
    CONTROL,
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
from spikeloop_protocol.terms import CANNOT_REJOIN, COMPLETED, MISMATCH, Ending, Start, Terms

HELLO_NS_PER_NODE = 4_000_000
FIRST_STATUS_NS, SLOWEST_STATUS_NS = 5_000_000, 50_000_000
FIRST_SILENCE_NS, LONGEST_SILENCE_NS = 300_000_000, 2_400_000_000
REFUSAL_NS, FAREWELL_NS = 10_000_000_000, 100_000_000
"""How long a refusal is repeated: for peers that are yet to start, and once all have heard it."""
COURTESY_NS = 500_000_000
"""How long a node that is done stays for peers that lack nothing but its last frame."""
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
        self.refusal: Ending | None = None
        """Why the run can't begin. It becomes the ending."""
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
        self._uninformed = set(self._unanswered_ns)
        self._leave_by_ns: int | None = None
        self._first_tokens: dict[str, str | None] = {}

    @property
    def awaited(self) -> list[str]:
        return self.lockstep.awaited if self.start else self.handshake.awaited

    def receive(self, data: bytes, now_ns: int) -> None:
        if self.ending:
            return
        try:
            if data[:1] != CONTROL:
                raise ProtocolError("not on the control topic")
            self._hear(decode(data), now_ns)
        except ProtocolError as error:
            self.dropped += 1
            if isinstance(error, VersionError) and not self.start:
                self._refuse(Ending(MISMATCH, self.node, str(error)), now_ns)

    def poll(self, now_ns: int) -> bool:
        """Act on the time. True if the next window may run now."""
        lockstep = self.lockstep
        if self.ending:
            return False
        if not self.start:
            self._join(now_ns)
        elif lockstep.window == self.terms.windows:
            self._close(now_ns)
        elif now_ns > lockstep.release_ns + self.terms.patience_ns and lockstep.overdue(now_ns):
            mute = [name for name, ns in self._unanswered_ns.items() if ns > 3 * SLOWEST_STATUS_NS]
            self.stop(lockstep.blame(now_ns, mute))
        elif len(lockstep.inputs) == len(self.terms.units):
            lockstep.began_ns = now_ns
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
            self.ending = Ending(reason, culprit or self.node, detail[:_LONGEST_DETAIL])
            self._say_stop(self.ending)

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
            self._hear_stop(message, now_ns)
        elif self.start:  # Before that, frames may just have overtaken the news of the start.
            raise ProtocolError("of another run")
        self._unanswered_ns[message.node] = 0

    def _concerns_us(self, stop: Stop) -> bool:
        """A stranger that fails to join a run must not end it."""
        if self._run_id and stop.run_id:
            return stop.run_id == self._run_id
        known = self._first_tokens.get if self.start else self.handshake.token_of
        return stop.token == known(stop.node)

    def _hear_stop(self, stop: Stop, now_ns: int) -> None:
        self._uninformed.discard(stop.node)
        ending = Ending(stop.reason, stop.culprit, stop.detail)
        if not self.start and (self.refusal or stop.reason in (MISMATCH, CANNOT_REJOIN)):
            self._refuse(ending, now_ns)
        else:
            self.stop(ending)

    def _hear_hello(self, hello: Hello, now_ns: int) -> None:
        self.handshake.hear(hello, now_ns)
        if self.start:
            if hello.run_id is None:
                self._say_hello(now_ns)
        elif refusal := self.refusal or self.handshake.refusal:
            self._refuse(refusal, now_ns)
            if hello.run_id:  # It is running, and takes no notice of us.
                self._uninformed.discard(hello.node)
        elif self.handshake.start:
            self._begin(self.handshake.start, now_ns)

    def _refuse(self, refusal: Ending, now_ns: int) -> None:
        """Leaving at once would strand the peers that haven't connected to us yet."""
        self.refusal = self.refusal or refusal
        stay_ns = REFUSAL_NS if self._uninformed else FAREWELL_NS
        self._join_by_ns = min(self._join_by_ns, now_ns + stay_ns)

    def _join(self, now_ns: int) -> None:
        if not self.refusal and (start := self.handshake.lead(now_ns)):
            self._begin(start, now_ns)
            self._say_hello(now_ns)
        elif now_ns > self._join_by_ns:
            self.stop(self.refusal or self.handshake.timeout())
        elif now_ns >= self._speak_at_ns:
            self._say_hello(now_ns)
            if self.refusal:
                self._say_stop(self.refusal)
            self._expect_answers(now_ns, HELLO_NS_PER_NODE * len(self.terms.units))

    def _begin(self, start: Start, now_ns: int) -> None:
        self.start, self._run_id = start, start.run_id
        self.lockstep = Lockstep(self.node, self.terms, start, now_ns)
        self._first_tokens = {name: self.handshake.token_of(name) for name in self._unanswered_ns}

    def _close(self, now_ns: int) -> None:
        """Keep repairing until every peer is done too, or has had all the time it may take."""
        lockstep = self.lockstep
        if lockstep.done and self._leave_by_ns is None:
            self._leave_by_ns, self._speak_at_ns = now_ns + COURTESY_NS, now_ns
        late = now_ns > self._leave_by_ns if self._leave_by_ns else lockstep.overdue(now_ns)
        if late or not lockstep.awaited:
            self.outbox.append(encode(lockstep.status()))
            self.ending = COMPLETED
        elif now_ns >= self._speak_at_ns:
            self._ask(now_ns)

    def _say_hello(self, now_ns: int) -> None:
        self.outbox.append(encode(self.handshake.hello(now_ns, self.lockstep.window)))

    def _say_stop(self, ending: Ending) -> None:
        run_id, culprit = self.start.run_id if self.start else None, ending.culprit or self.node
        stop = Stop(run_id, self.node, self._token, ending.reason, culprit, ending.detail)
        self.outbox.append(encode(stop))

    def _ask(self, now_ns: int) -> None:
        self.outbox.append(encode(self.lockstep.status()))
        self._pause_ns = min(2 * self._pause_ns, SLOWEST_STATUS_NS)
        self._expect_answers(now_ns, self._pause_ns)

    def _expect_answers(self, now_ns: int, pause_ns: int) -> None:
        """Silence adds up in pauses, not by the clock, so that our own stall isn't a peer's."""
        self._speak_at_ns = now_ns + pause_ns
        # Not only the awaited: a peer that has restarted may be asking us for old frames, unheard.
        for name, before_ns in self._unanswered_ns.items():
            self._unanswered_ns[name] = after_ns = before_ns + pause_ns
            if _reconnections(after_ns) > _reconnections(before_ns):
                self.silent.append(name)


def _reconnections(silence_ns: int) -> int:
    """Ever more rarely at first, so that a slow link has time to connect."""
    doublings = (min(silence_ns, LONGEST_SILENCE_NS) // FIRST_SILENCE_NS).bit_length()
    return doublings + silence_ns // LONGEST_SILENCE_NS
