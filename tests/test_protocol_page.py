"""docs/protocol.md is true, and is enough to write a node."""

import re
import sys

import numpy as np
import pytest

import spikeloop
from service_support import options
from spikeloop_protocol import messages
from support import CHECKOUT, NODES, reference

PAGE = (CHECKOUT / "docs" / "protocol.md").read_text()
EXAMPLE = CHECKOUT / "examples" / "bare_node.py"


def test_the_page_has_every_kind_and_field():
    rows = re.findall(r"^\| `[CT]` \| `(\w+)` \| (.*) \|$", PAGE, re.MULTILINE)
    listed = {kind: tuple(re.findall(r"\w+", fields)) for kind, fields in rows}
    assert listed == {name: kind._fields for name, (kind, _) in messages._KINDS.items()}
    example = bytes.fromhex(re.search(r"^43 .*", PAGE, re.MULTILINE)[0])
    assert messages.decode(example) == messages.Frame("r", "plant", 7, [0, 1])


@pytest.mark.parametrize(
    ("duration_s", "pacing"), [(2, []), pytest.param(30, ["--unpaced"], marks=pytest.mark.slow)]
)
def test_the_bare_node_gives_the_reference_spikes(duration_s, pacing, start):
    imported = {*re.findall(r"^(?:import|from) (\w+)", EXAMPLE.read_text(), re.MULTILINE)}
    assert imported - sys.stdlib_module_names == {"msgpack", "zmq"}
    bus = {f"bus__{node}": f"ipc://{node}.sock" for node in NODES}
    bare = start(*bus.values(), program=[sys.executable, EXAMPLE])
    services = [start("serve", node, *options(duration_s, **bus), *pacing) for node in NODES[1:]]
    for service in services:
        service.ends_with(0, timeout_s=280)
    expected = reference("default")["spike_windows"]["motor_flexor"]
    spike_windows = [*map(int, bare.ends_with(0).split())]
    assert spike_windows == [window for window in expected if window < duration_s * 1000]
    record, whole = spikeloop.load("run"), spikeloop.simulate(duration_s=duration_s)
    assert (record.missing_parts, record.outcome.reason) == (["flexor"], "completed")
    for node, part in record.parts.items():
        assert np.array_equal(part.state, whole[node].state)
        assert part.manifest.dropped_messages == 0
