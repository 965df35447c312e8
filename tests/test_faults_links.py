"""Connections that are cut, stalled or fed nonsense."""

import asyncio
from contextlib import ExitStack, suppress

import pytest
import zmq

from service_support import advance, free_ports, interrupt, options, tcp_bus, undisturbed
from spikeloop_protocol.link import Publisher, Subscriber
from spikeloop_protocol.messages import CONTROL, MAX_MESSAGE_BYTES
from support import wait_until


class Proxy:
    """Carries a subscriber's connections to a publisher, on loopback."""

    def __init__(self, address):
        self.connections, self._port = 0, int(address.rpartition(":")[2])
        self.flowing = asyncio.Event()
        self.flowing.set()
        self._writers, self._deaf = [], set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._connect, "127.0.0.1", *free_ports(1))
        self.address = f"tcp://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_):
        self._server.close()
        self.flowing.set()
        self.cut()

    def cut(self):
        while self._writers:
            self._writers.pop().transport.abort()

    def half_open(self):
        """The present connections stay up, but never deliver again."""
        self._deaf.update(self._writers)

    def garble(self):
        """The start of a ZMTP message of a terabyte, after which libzmq gives the address up."""
        self._writers[-2].write(b"\x02" + (2**40).to_bytes(8, "big"))

    async def _connect(self, reader, writer):
        with suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self._port)
            self.connections += 1
            self._writers += writer, far_writer
            await asyncio.gather(self._carry(reader, far_writer), self._carry(far_reader, writer))
        writer.close()

    async def _carry(self, reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                await self.flowing.wait()
                if writer not in self._deaf and not writer.is_closing():
                    writer.write(data)
        writer.close()


async def test_cut_stalled_half_open_and_garbled_connections_heal(start):
    bus = tcp_bus()
    async with Proxy(bus["bus__plant"]) as proxy:
        services = [start("serve", node, *options(**bus)) for node in ("extensor", "plant")]
        services.append(start("serve", "flexor", *options(**bus | {"bus__plant": proxy.address})))
        await asyncio.to_thread(advance)
        for fault in (proxy.cut, proxy.half_open, proxy.garble):
            connections = proxy.connections
            fault()
            await asyncio.to_thread(advance, 450)
            assert proxy.connections > connections
        proxy.flowing.clear()
        await asyncio.sleep(1)
        proxy.flowing.set()
        await asyncio.to_thread(advance, 450)
        await asyncio.to_thread(interrupt, services)
    assert undisturbed(reason="interrupted").summary["nodes"]["flexor"]["missed"] > 900


@pytest.mark.slow
async def test_a_link_that_stays_stalled_gives_a_named_stop(start):
    bus = tcp_bus() | {"timing__max_lag_ms": 1000}
    async with Proxy(bus["bus__plant"]) as proxy:
        services = [start("serve", node, *options(**bus)) for node in ("extensor", "plant")]
        services.append(start("serve", "flexor", *options(**bus | {"bus__plant": proxy.address})))
        await asyncio.to_thread(advance)
        proxy.flowing.clear()
        for service in services:
            assert "is late" in await asyncio.to_thread(service.ends_with, 3)
    undisturbed(reason="excessive_lag")


@pytest.fixture(params=[None, zmq.curve_keypair()[1]], ids=["plain", "keyed"])
def link(request):
    address = f"tcp://127.0.0.1:{free_ports(1)[0]}"
    with zmq.Context() as context, ExitStack() as cleanup:
        publisher = Publisher(context, address, request.param)
        cleanup.callback(publisher.close)
        subscriber = Subscriber(context, {"plant": address}, request.param, [CONTROL])
        cleanup.callback(subscriber.close)
        await_subscription(publisher)
        yield publisher, subscriber


def await_subscription(publisher, subscribed=True):
    wait_until(lambda: (CONTROL, subscribed) in publisher.subscriptions())


def test_a_burst_and_then_silence_drains_fully(link):
    publisher, subscriber = link
    burst = [CONTROL + str(number).encode() for number in range(2000)]
    for data in burst:
        publisher.send(data)
    assert [wait_until(subscriber.receive) for _ in burst] == burst


def test_an_oversized_message_is_never_delivered_and_the_link_comes_back(link):
    publisher, subscriber = link
    for _ in range(3):
        publisher.send(CONTROL * 2 * MAX_MESSAGE_BYTES)
        await_subscription(publisher, subscribed=False)
        subscriber.wait(50)
        assert subscriber.receive() is None
        subscriber.reconnect("plant")
        await_subscription(publisher)
        publisher.send(CONTROL * MAX_MESSAGE_BYTES)
        assert len(wait_until(subscriber.receive)) == MAX_MESSAGE_BYTES
