"""Whatever arrives is a well-typed message or one typed error, and never reaches a model."""

import tracemalloc
from contextlib import suppress

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fake_network import MS, Schedule
from spikeloop_protocol.lockstep import BURST_WINDOWS, HISTORY_WINDOWS
from spikeloop_protocol.member import Member
from spikeloop_protocol.messages import (
    MAX_MESSAGE_BYTES,
    Batch,
    Description,
    Frame,
    Hello,
    ProtocolError,
    Status,
    Stop,
    VersionError,
    decode,
    encode,
)

FRAME = Frame("run", "plant", 0, [3, 1])
HELLO = Hello("run", "plant", "theirs", 9, {"flexor": ["ours", 0, 0]}, {}, 0, 0, 0)
MESSAGES = [
    FRAME,
    HELLO,
    Status("run", "plant", 1, {"flexor": 0}, False),
    Stop("run", "plant", "theirs", "interrupted", "plant", "told to"),
    Description("run", "plant", "{}"),
    Batch("run", "plant", 0, b"1", b"2", b"3"),
]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64 - 1)
    | st.sampled_from([-1, 2**53, 2**60 - 1, 1 - 2**60, "run", "flexor", "plant", "ours", b"", 0.5])
    | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["flexor", "x"]), inner)
    ),
    max_leaves=6,
)


def packed(*items):
    return b"C" + msgpack.packb(items)


def joining():
    terms = Schedule(nodes=("flexor", "plant"), windows=10**6).terms()
    return Member("flexor", terms, "ours", "proposal", 0)


def running():
    """A member that has run window 0, and awaits the plant's frame of it."""
    member = joining()
    for _ in range(3):
        member.receive(encode(HELLO._replace(sent_ns=0)), 0)
    assert member.poll(0)
    member.emit([], 0)
    return member


@pytest.mark.parametrize("message", MESSAGES)
def test_round_trip(message):
    assert decode(encode(message)) == message


BAD = {
    "empty": b"",
    "truncated": encode(FRAME)[:-1],
    "trailing": encode(FRAME) + b"\0",
    "oversized": packed(1, "frame", "run", "plant", 0, [0] * MAX_MESSAGE_BYTES),
    "wrong topic": b"T" + encode(FRAME)[1:],
    "wrong version": packed(2, "frame", *FRAME),
    "wrong kind": packed(1, "frames", *FRAME),
    "float window": packed(1, "frame", "run", "plant", 0.0, []),
    "half a pair": packed(1, "frame", "run", "plant", 0, [1]),
    "boolean unit": packed(1, "frame", "run", "plant", 0, [1, True]),
    "not UTF-8": encode(FRAME).replace(b"plant", b"pl\xffnt"),
    "a path as run id": encode(HELLO._replace(run_id="../x")),
    "a stop that claims success": encode(MESSAGES[3]._replace(reason="completed")),
    "deep": b"C" + b"\x91" * 100_000,
    "long": b"C\xdd\xff\xff\xff\xff",
    "deep and long": b"C" + b"\xdd\x00\x0f\x00\x00" * 1000 + b"\xc0" * 1_000_000,
}
NOT_OURS = {
    "another run": encode(FRAME._replace(run_id="other")),
    "another run's stop": encode(MESSAGES[3]._replace(run_id="other")),
    "a stranger's stop": encode(MESSAGES[3]._replace(run_id=None, token="stranger")),
    "a longer name": encode(FRAME._replace(node="plant2")),
    "our own name": encode(FRAME._replace(node="flexor")),
    "no such step": encode(FRAME._replace(pairs=[10, 0])),
    "no such unit": encode(FRAME._replace(pairs=[0, 3])),
    "negative unit": encode(FRAME._replace(pairs=[0, -1])),
    "huge telemetry": encode(MESSAGES[5]._replace(state=bytes(2 * MAX_MESSAGE_BYTES))),
}


@pytest.mark.parametrize("name", BAD)
def test_bad_bytes_give_one_typed_error_in_little_memory(name):
    tracemalloc.start()
    try:
        with pytest.raises(VersionError if name == "wrong version" else ProtocolError):
            decode(BAD[name])
        assert tracemalloc.get_traced_memory()[1] < 4 * MAX_MESSAGE_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", BAD | NOT_OURS)
def test_a_running_node_counts_and_drops(name):
    member = running()
    member.receive((BAD | NOT_OURS)[name], 0)
    assert (member.dropped, member.ending, member.poll(MS)) == (1, None, False)
    member.receive(encode(FRAME), MS)
    assert member.poll(MS) and member.lockstep.inputs == {"flexor": [], "plant": [3, 1]}


def test_a_joining_node_refuses_another_version_by_name():
    member = joining()
    member.receive(BAD["wrong version"], 0)
    member.poll(60_000 * MS)
    assert member.ending == ("mismatch", "flexor", "a peer speaks protocol version 2; this is 1")


def test_a_frame_over_the_limit_is_not_sent():
    with pytest.raises(ProtocolError, match="is over"):
        running().emit([0] * MAX_MESSAGE_BYTES, 0)


def test_frames_from_the_future_and_the_past_take_bounded_memory():
    member = running()
    for window in range(1, 5000):
        member.receive(encode(FRAME._replace(window=window)), 0)
    assert len(member.lockstep._ahead) == BURST_WINDOWS
    for _ in range(5000):
        member.emit([], 0)
    assert (len(member.lockstep._ahead), len(member.lockstep._history)) == (0, HISTORY_WINDOWS)


@settings(max_examples=300)
@given(st.sampled_from(MESSAGES), st.integers(0, 80), st.integers(0, 3), st.binary(max_size=6))
def test_damaged_bytes(message, at, removed, inserted):
    data = encode(message)
    with suppress(ProtocolError):
        understood = decode(data[:at] + inserted + data[at + removed :])
        assert decode(encode(understood)) == understood


@settings(max_examples=300)
@given(st.sampled_from([joining, running]), st.sampled_from(MESSAGES[:4]), st.data())
def test_any_value_in_any_field(make, message, data):
    member, field = make(), data.draw(st.sampled_from(message._fields))
    changed = encode(message._replace(**{field: data.draw(VALUES)}))
    for now_ns in range(0, 4 * MS, MS):
        member.receive(changed, now_ns)
        member.poll(now_ns)
    for pairs in member.lockstep.inputs.values():
        assert {*pairs[::2]} <= {*range(10)} and {*pairs[1::2]} <= {*range(3)}
    assert all(decode(sent).node == "flexor" for sent in member.outbox)
