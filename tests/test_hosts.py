"""Services on several hosts: addresses, keys, packet loss and clocks."""

import re
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
import zmq

from service_support import (
    advance,
    free_ports,
    interrupt,
    needs_namespaces,
    options,
    serve_all,
    tcp_bus,
    undisturbed,
)
from spikeloop.errors import InputError
from spikeloop.recipe import load_recipe
from spikeloop.runtime.bus import bus_of
from spikeloop_protocol.addresses import LinkError
from spikeloop_protocol.keys import read_key, write_key
from spikeloop_protocol.link import Publisher, Subscriber
from support import CHECKOUT, NODES, SPIKELOOP, cli, needs, wait_until

KEYS = {"none": None, "ours": zmq.curve_keypair()[1], "other": zmq.curve_keypair()[1]}
LISTENER = """
import pathlib, sys, zmq
from spikeloop_protocol.link import Subscriber
context = zmq.Context()
plain = context.socket(zmq.SUB)
plain.subscribe(b"")
plain.connect(sys.argv[1])
keyed = Subscriber(context, {"plant": sys.argv[1]}, zmq.curve_keypair()[1], [b""])
while not (keyed.monitor.problems() and pathlib.Path("ended").exists()):
    assert not plain.poll(20) and keyed.receive() is None
    print(*keyed.monitor.problems(), flush=True)
context.destroy(0)
"""


@pytest.fixture
def hosts(monkeypatch):
    needs_namespaces("--net", "--mount")
    needs(shutil.which("nft"), "nftables")
    monkeypatch.syspath_prepend(CHECKOUT)
    from benchmarks.namespaces import Hosts

    with Hosts([*NODES, "stranger"], loss_percent=1) as hosts:
        write_key(Path("bus.key"))
        yield hosts


def serve_on(hosts, start, node, *arguments):
    return start("serve", node, *arguments, program=[*hosts.on(node), *SPIKELOOP])


def test_three_hosts_with_a_key_and_packet_loss(hosts, start):
    bus = {
        "bus__flexor": f"tcp://{hosts.ipv4['flexor']}:5555",
        "bus__extensor": f"tcp://[{hosts.ipv6['extensor']}]:5555",
        "bus__plant": "tcp://plant.test:5555",
        "bus__key_file": "bus.key",
    }
    listen = [*hosts.on("stranger"), sys.executable, "-c", LISTENER]
    stranger = start(bus["bus__plant"], program=listen)
    arguments = [*options(3, out=None, **bus), "--unpaced"]
    services = [serve_on(hosts, start, node, *arguments, f"--out={node}") for node in NODES]
    logs = "".join(service.ends_with(0) for service in services)
    Path("ended").touch()
    assert "its key is not ours" in stranger.ends_with(0)
    for node in NODES:
        assert hosts.lost_packets(node) > 0
        shutil.copytree(node, "run", dirs_exist_ok=True)
    assert undisturbed().windows == 3000
    written = logs.encode() + b"".join(file.read_bytes() for file in Path("run").glob("*/*"))
    key = read_key(Path("bus.key"))
    assert key not in written and zmq.curve_public(key) not in written


@pytest.mark.slow
def test_an_address_of_another_host_cannot_be_bound(hosts, start):
    elsewhere = options(bus__plant=f"tcp://{hosts.ipv4['flexor']}:5555", bus__key_file="bus.key")
    assert "not an address of this host" in serve_on(hosts, start, "plant", *elsewhere).ends_with(2)


@pytest.mark.slow
def test_clocks_that_are_apart_or_stepped_change_nothing(start):
    needs_namespaces("--time")
    library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)
    needs(library, "libfaketime")
    services = []
    for node, offset_s in zip(NODES, (-3600, 7, 86_400), strict=True):
        Path(node).write_text(f"{offset_s:+}\n")
        clocks = [
            *("unshare", "--time", f"--monotonic={abs(offset_s)}", "env", f"LD_PRELOAD={library}"),
            *(f"FAKETIME_TIMESTAMP_FILE={Path(node).absolute()}", "FAKETIME_CACHE_DURATION=1"),
            "DONT_FAKE_MONOTONIC=1",
        ]
        arguments = options(6, timing__wait="spin")
        services.append(start("serve", node, *arguments, program=[*clocks, *SPIKELOOP]))
    advance()
    Path("flexor").write_text("+400d\n")
    Path("plant").write_text("-400d\n")
    logs = [service.ends_with(0) for service in services]
    years = [{*re.findall(r"^\d{4}", log, re.MULTILINE)} for log in logs]
    assert len(years[0]) > 1 and len(years[2]) > 1
    parts = undisturbed().parts.values()
    origins_s = [part.manifest.origin_unix_ns / 1e9 for part in parts]
    assert max(origins_s) - min(origins_s) == pytest.approx(90_000, abs=5)
    assert min(part.manifest.wall_s for part in parts) >= 5.999


@pytest.mark.slow
def test_by_default_nothing_listens_on_the_network(start):
    services = serve_all(start, *options()).values()
    advance()
    for service in services:
        process = psutil.Process(service.pid)
        assert not process.net_connections("inet")
        for path in filter(None, (unix.laddr for unix in process.net_connections("unix"))):
            assert Path(path).parent.stat().st_mode & 0o777 == 0o700
    interrupt(services)


@pytest.mark.parametrize("plants_key", ["other.key", pytest.param(None, marks=pytest.mark.slow)])
def test_a_service_says_that_a_key_is_wrong(plants_key, start):
    for name in ("bus.key", "other.key"):
        write_key(Path(name))
    bus, plants = tcp_bus(), {"bus__key_file": plants_key} if plants_key else {}
    plant = start("serve", "plant", *options(**bus, **plants))
    wait_until(lambda: "waiting to start" in plant.output)
    hasty = options(**bus, bus__key_file="bus.key", timing__join_timeout_s=3)
    error = start("serve", "flexor", *hasty).ends_with(3).splitlines()[-1]
    assert re.match(f"error: join_timeout: .*; {bus['bus__plant']} .* key", error)
    wait_until(lambda: re.search(f"cannot start.*{bus['bus__flexor']} .* key", plant.output))


@pytest.mark.parametrize(
    ("publishers", "subscribers", "problem"),
    [
        ("ours", "other", "its key is not ours"),
        ("ours", "none", "needs a key"),
        ("none", "ours", "has no key|its key is not ours"),
    ],
)
def test_without_the_key_nothing_passes_either_way(publishers, subscribers, problem):
    address = f"tcp://127.0.0.1:{free_ports(1)[0]}"
    with zmq.Context() as context, ExitStack() as cleanup:
        publisher = Publisher(context, address, KEYS[publishers])
        cleanup.callback(publisher.close)
        wrong, right = (
            Subscriber(context, {"plant": address}, KEYS[key], [b""])
            for key in (subscribers, publishers)
        )
        cleanup.callback(wrong.close)
        cleanup.callback(right.close)

        def refused():
            publisher.send(b"secret")
            return right.receive() and wrong.monitor.problems()

        assert re.search(problem, *wait_until(refused))
        assert wrong.receive() is None and not right.monitor.problems()


def test_the_key_command_makes_a_private_file_and_never_overwrites():
    output = cli("key").stdout
    key = read_key(Path("bus.key"))
    assert Path("bus.key").stat().st_mode & 0o777 == 0o600 and key.decode() not in output
    assert "never overwrites" in cli("key", "bus.key", status=2).stderr
    assert "No such file" in cli("key", "nowhere/bus.key", status=2).stderr
    Path("windows.key").write_bytes(b"\xef\xbb\xbf" + key + b"\r\n")
    assert read_key(Path("windows.key")) == read_key(Path("bus.key")) == key


@pytest.mark.parametrize("content", [b"", b"short", b"a" * 45, b"#" * 40, b'"' * 40, b"\xff" * 40])
def test_a_file_that_is_not_a_key_is_refused(content):
    Path("bus.key").write_bytes(content)
    with pytest.raises(LinkError, match="is not a key"):
        read_key(Path("bus.key"))


@pytest.mark.parametrize(
    ("address", "problem"),
    [
        ("tcp://192.0.2.1:5555", "needs bus.key_file"),
        ("tcp://0.0.0.0:5555", "needs bus.key_file"),
        ("tcp://*:5555", "needs bus.key_file"),
        ("tcp://[::]:5555", "needs bus.key_file"),
        ("tcp://localhost.test:5555", "needs bus.key_file"),
        ("tcp://127.0.0.1:1;192.0.2.1:5555", "should be"),
        ("tcp://127.0.0.1", "should be"),
        ("tcp://127.0.0.1:99999", "should be"),
        ("udp://127.0.0.1:5555", "should be"),
        ("ipc://@abstract", "should name a file"),
        ("ipc:///" + "x" * 200, "over a socket's limit"),
    ],
)
def test_an_unsafe_or_malformed_address_is_refused(address, problem):
    with pytest.raises(InputError, match=f"bus.plant: .*{problem}"):
        bus_of(load_recipe("joint", {"bus.plant": address}))


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"])
def test_loopback_needs_no_key_and_a_port_has_one_owner(host):
    address = f"tcp://{host}:{free_ports(1)[0]}"
    with zmq.Context() as context, ExitStack() as cleanup:
        publisher = Publisher(context, address, None)
        cleanup.callback(publisher.close)
        cleanup.callback(Subscriber(context, {"plant": address}, None, [b"C"]).close)
        wait_until(lambda: (b"C", True) in publisher.subscriptions())
        with pytest.raises(LinkError, match="already in use"):
            Publisher(context, address, None)


def test_a_users_file_is_never_replaced_by_a_socket():
    Path("notes").write_text("mine")
    with zmq.Context() as context, pytest.raises(LinkError, match="a file of that name exists"):
        Publisher(context, "ipc://notes", None)
    assert Path("notes").read_text() == "mine"
