"""Joining: nodes find each other, compare models and agree on a run id and an origin.

A node is ready once every peer has echoed its hellos, which proves that both directions of each
link deliver. When all are ready, the first by name picks the origin. The others adopt it from any
node that has started, and so does a node that is restarted later.

Echoes also measure the offset between two monotonic clocks, as NTP does. No wall clock is involved.
"""

from dataclasses import dataclass

from spikeloop_protocol.messages import Hello
from spikeloop_protocol.terms import CANNOT_REJOIN, JOIN_TIMEOUT, MISMATCH, Ending, Start, Terms

ECHOES_NEEDED = 3
LEAD_NS = 50_000_000
"""From picking the origin to the origin: time for all to hear of it and open their records."""


@dataclass
class _Peer:
    hello: Hello
    received_ns: int
    echoes: int = 0
    round_trip_ns: int = 0
    offset_ns: int = 0
    """Its clock minus ours, from the quickest round trip."""


class Handshake:
    def __init__(self, node: str, terms: Terms, token: str, run_id: str, resuming: bool) -> None:
        """`run_id` is the run to resume, or else this node's proposal."""
        self.start: Start | None = None
        self.refusal: Ending | None = None
        self.earliest_ns: int | None = 0
        """The earliest origin that this node agrees to. None holds the start."""
        self._node, self._terms, self._token = node, terms, token
        self._run_id, self._resuming = run_id, resuming
        self._others = [name for name in terms.units if name != node]
        self._peers: dict[str, _Peer] = {}

    @property
    def awaited(self) -> list[str]:
        """Who holds up the start: those not yet heard both ways, or else those not yet ready."""
        return self._unlinked() or [
            name for name, peer in self._peers.items() if peer.hello.earliest_ns is None
        ]

    def token_of(self, node: str) -> str | None:
        return self._peers[node].hello.token if node in self._peers else None

    def hello(self, now_ns: int, window: int) -> Hello:
        echoes = {
            name: (peer.hello.token, peer.hello.sent_ns, peer.received_ns)
            for name, peer in self._peers.items()
        }
        run_id, origin_ns = self.start[:2] if self.start else (None, None)
        earliest_ns = self.earliest_ns if self._ready() else None
        model = self._terms.model
        return Hello(
            run_id, self._node, self._token, now_ns, echoes, model, earliest_ns, origin_ns, window
        )

    def hear(self, hello: Hello, now_ns: int) -> None:
        peer = self._peers.get(hello.node)
        if peer is None or peer.hello.token != hello.token:
            peer = self._peers[hello.node] = _Peer(hello, now_ns)
        elif hello.sent_ns > peer.hello.sent_ns:
            peer.hello, peer.received_ns = hello, now_ns
        if self.start:
            return
        self._measure_clock(peer, hello, now_ns)
        if difference := _difference(self._node, self._terms.model, hello):
            self.refusal = Ending(MISMATCH, hello.node, difference)
        elif self._resuming and not self._run_may_be_live():
            detail = f"its record is of the unfinished run {self._run_id}, which no peer is in"
            self.refusal = Ending(CANNOT_REJOIN, self._node, detail)
        elif self._resuming and hello.run_id != self._run_id:
            return
        elif hello.run_id and hello.origin_ns is not None and peer.echoes >= ECHOES_NEEDED:
            origin_ns = hello.origin_ns - peer.offset_ns
            self.start = Start(hello.run_id, origin_ns, frames_used=max(0, hello.window - 1))

    def lead(self, now_ns: int) -> Start | None:
        """Pick the origin, if that falls to this node and everyone is ready."""
        if self._node != min(self._terms.units) or self.earliest_ns is None or not self._ready():
            return None
        origin_ns = max(now_ns + LEAD_NS, self.earliest_ns)
        for peer in self._peers.values():
            hello = peer.hello
            if hello.earliest_ns is None or hello.run_id or not self._echoes_us(hello):
                return None
            told_ns = now_ns + LEAD_NS + peer.round_trip_ns
            agreed_ns = hello.earliest_ns and hello.earliest_ns - peer.offset_ns
            origin_ns = max(origin_ns, told_ns, agreed_ns)
        self.start = Start(self._run_id, origin_ns, frames_used=0)
        return self.start

    def timeout(self) -> Ending:
        awaited, seconds = self.awaited, self._terms.join_timeout_ns / 1e9
        detail = f"still waiting for {', '.join(awaited) or 'the start'} after {seconds:g} s"
        return Ending(JOIN_TIMEOUT, awaited[0] if awaited else self._node, detail)

    def _ready(self) -> bool:
        return not self._resuming and not self._unlinked()

    def _unlinked(self) -> list[str]:
        peers = self._peers
        return [n for n in self._others if n not in peers or peers[n].echoes < ECHOES_NEEDED]

    def _run_may_be_live(self) -> bool:
        runs = [peer.hello.run_id for peer in self._peers.values()]
        return len(runs) < len(self._others) or self._run_id in runs

    def _echoes_us(self, hello: Hello) -> bool:
        return self._node in hello.echoes and hello.echoes[self._node][0] == self._token

    def _measure_clock(self, peer: _Peer, hello: Hello, now_ns: int) -> None:
        if not self._echoes_us(hello):
            return
        _, sent_ns, received_ns = hello.echoes[self._node]
        there_ns, back_ns = received_ns - sent_ns, now_ns - hello.sent_ns
        if not peer.echoes or there_ns + back_ns < peer.round_trip_ns:
            peer.round_trip_ns = there_ns + back_ns
            # If neither way took negative time, the two may well be one clock.
            peer.offset_ns = 0 if min(there_ns, back_ns) >= 0 else (there_ns - back_ns) // 2
        peer.echoes += 1


def _difference(node: str, ours: dict[str, str] | None, hello: Hello) -> str | None:
    theirs = hello.model
    if ours is None or theirs is None or ours == theirs:
        return None
    key = min(key for key in ours | theirs if ours.get(key) != theirs.get(key))
    here, there = ours.get(key, "unset"), theirs.get(key, "unset")
    return f"{key:.200} is {here:.200} on {node} but {there:.200} on {hello.node}"
