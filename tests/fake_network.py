"""Members on a simulated network and clock, where a seed decides all that goes wrong."""

import heapq
import random
import zlib
from dataclasses import dataclass
from itertools import count, permutations
from typing import NamedTuple

from spikeloop_protocol.member import Member
from spikeloop_protocol.messages import Frame, Stop, encode
from spikeloop_protocol.terms import Terms

MS = 1_000_000
FOR_EVER_MS = 10**9
NAMES = ("flexor", "flexor2", "plant", "wrist")
FAULTS = ("cut", "stall", "half_open", "freeze", "kill", "junk")
STEPS, UNITS, CHECKPOINT_WINDOWS = 10, 3, 7
IDLE_NS, STEP_NS = 4 * MS, 20_000


class Fault(NamedTuple):
    kind: str
    at_ms: float
    """After the origin, but no sooner than all know of it."""
    for_ms: float
    node: str
    peer: str
    """A fault of a link keeps `node` from hearing `peer`."""


@dataclass
class Schedule:
    seed: int = 0
    nodes: tuple = NAMES[:3]
    windows: int = 30
    paced: bool = True
    patience_ms: float = 1000
    loss: float = 0
    duplication: float = 0
    latency_ms: float = 0.05
    jitter_ms: float = 0
    faults: tuple = ()
    early_faults: bool = False
    """Time the faults from about when the nodes meet, so that they hit the handshake too."""

    def terms(self, model=None):
        window_ns, patience_ns = MS if self.paced else None, round(self.patience_ms * MS)
        units = dict.fromkeys(self.nodes, UNITS)
        return Terms(units, STEPS, self.windows, window_ns, patience_ns, 5000 * MS, model or {})


def step(state, node, inputs):
    """A model in which any wrong input changes every later frame."""
    state = zlib.crc32(repr((node, sorted(inputs.items()))).encode(), state)
    return state, [state % STEPS, state % UNITS, state // 7 % STEPS, 0][: state % 3 * 2]


def undisturbed_frames(schedule):
    states, inputs = dict.fromkeys(schedule.nodes, 0), {node: [] for node in schedule.nodes}
    frames = {node: [] for node in schedule.nodes}
    for _ in range(schedule.windows):
        for node in schedule.nodes:
            states[node], pairs = step(states[node], node, inputs)
            frames[node].append(pairs)
        inputs = {node: frames[node][-1] for node in schedule.nodes}
    return frames


class Host:
    """A node's clock and disk, which outlive its process."""

    def __init__(self, name, terms, offset_ns):
        self.name, self.terms, self.offset_ns = name, terms, offset_ns
        self.member, self.inbox, self.run_id = None, [], None
        self.frames, self.states, self.began_ns = [], [0], []
        self.busy_until_ns, self.wake_ns, self.step_ns = 0, None, STEP_NS

    @property
    def ending(self):
        return self.member and self.member.ending


class Network:
    def __init__(self, schedule):
        self.schedule, self.now_ns = schedule, 0
        self._random = random.Random(schedule.seed)
        self._events, self._order = [], count()
        self.hosts = {
            name: Host(name, schedule.terms(), self._random.randrange(10**13))
            for name in schedule.nodes
        }
        self.launch_ms = {name: self._random.uniform(0, 40) for name in schedule.nodes}
        links = list(permutations(schedule.nodes, 2))
        self._cut_until_ns, self._stalled_until_ns = (dict.fromkeys(links, 0) for _ in range(2))
        self._half_open, self._faults = set(), list(schedule.faults)

    def run(self):
        for name, launch_ms in self.launch_ms.items():
            self._after(launch_ms * MS, self._launch, self.hosts[name])
        if self.schedule.early_faults:
            self._release_faults(50 * MS)
        while self._events:
            self.now_ns, _, action, arguments = heapq.heappop(self._events)
            assert self.now_ns < 100_000 * MS, "a node hangs"
            action(*arguments)
        return self

    def _after(self, delay_ns, action, *arguments):
        if delay_ns < FOR_EVER_MS * MS / 2:
            event = (self.now_ns + round(delay_ns), next(self._order), action, arguments)
            heapq.heappush(self._events, event)

    def _launch(self, host):
        token, now_ns = f"t{next(self._order)}", self.now_ns + host.offset_ns
        resuming = host.run_id is not None
        host.member = Member(host.name, host.terms, token, host.run_id or token, now_ns, resuming)
        host.inbox, host.opened = [], False
        self._half_open = {link for link in self._half_open if link[0] != host.name}
        for link in self._cut_until_ns:
            if host.name in link:  # A subscription takes a while to arrive.
                self._cut(link, self._random.uniform(0, 20))
        self._wake(host, 0)

    def _wake(self, host, delay_ns):
        wake_ns = max(self.now_ns + delay_ns, host.busy_until_ns)
        if host.wake_ns is None or wake_ns < host.wake_ns:
            host.wake_ns = wake_ns
            self._after(wake_ns - self.now_ns, self._turn, host)

    def _turn(self, host):
        """What a service does: at most one message, then at most one window."""
        if host.wake_ns != self.now_ns:
            return
        host.wake_ns, member, now_ns = None, host.member, self.now_ns + host.offset_ns
        if not member or member.ending:
            return
        if self.now_ns < host.busy_until_ns:
            return self._wake(host, 0)
        if host.inbox:
            member.receive(host.inbox.pop(0), now_ns)
        if member.start and not host.opened:
            self._open_part(host, now_ns)
        if ran := member.poll(now_ns):
            state, pairs = step(host.states[-1], host.name, member.lockstep.inputs)
            host.states.append(state)
            host.frames.append(pairs)
            host.began_ns.append(self.now_ns)
            member.emit(pairs, now_ns + host.step_ns)
            host.busy_until_ns = self.now_ns + host.step_ns
        while member.outbox:
            self._publish(host.name, member.outbox.pop(0), host.step_ns if ran else 0)
        while member.silent:
            self._half_open.discard(link := (host.name, member.silent.pop()))
            self._cut(link, 4 * self.schedule.latency_ms)
        early_ns = member.lockstep.release_ns - now_ns
        self._wake(host, 0 if ran or host.inbox else early_ns if early_ns > 0 else IDLE_NS)

    def _open_part(self, host, now_ns):
        host.opened, host.run_id = True, host.member.start.run_id
        window = len(host.frames) // CHECKPOINT_WINDOWS * CHECKPOINT_WINDOWS
        del host.frames[window:], host.states[window + 1 :]
        host.member.lockstep.resume(window, host.frames, now_ns)
        if all(host.run_id for host in self.hosts.values()):
            self._release_faults(host.member.start.origin_ns - now_ns)

    def _publish(self, sender, data, delay_ns):
        schedule, draw = self.schedule, self._random.random
        for host in self.hosts.values():
            link = host.name, sender
            if host.name == sender or link in self._half_open or draw() < schedule.loss:
                continue
            if self.now_ns < self._cut_until_ns[link]:
                continue
            for _ in range(1 + (draw() < schedule.duplication)):
                flight_ns = (schedule.latency_ms + schedule.jitter_ms * draw()) * MS
                held_ns = max(delay_ns, self._stalled_until_ns[link] - self.now_ns)
                self._after(held_ns + flight_ns, self._deliver, host, host.member, data)

    def _deliver(self, host, member, data):
        if member and host.member is member:
            host.inbox.append(data)
            self._wake(host, 0)

    def _cut(self, link, for_ms):
        self._cut_until_ns[link] = max(self._cut_until_ns[link], self.now_ns + for_ms * MS)

    def _release_faults(self, until_origin_ns):
        while self._faults:
            fault = self._faults.pop()
            self._after(max(0, until_origin_ns + fault.at_ms * MS), self._strike, fault)

    def _strike(self, fault):
        host, link = self.hosts[fault.node], (fault.node, fault.peer)
        until_ns = self.now_ns + round(fault.for_ms * MS)
        if fault.kind == "cut":
            self._cut(link, fault.for_ms)
        elif fault.kind == "stall":
            self._stalled_until_ns[link] = until_ns
        elif fault.kind == "half_open":
            self._half_open.add(link)
        elif fault.kind == "freeze":
            host.busy_until_ns = until_ns
        elif fault.kind == "junk":
            frame = encode(Frame("another", fault.peer, len(host.frames), [1, 1]))
            stop = encode(Stop("another", fault.peer, "x", "interrupted", fault.peer, ""))
            for data in (frame, frame[:-1], stop):
                self._deliver(host, host.member, data)
        elif host.member and not host.ending and len(host.frames) < self.schedule.windows:
            host.member = None
            self._after(fault.for_ms * MS, self._launch, host)
