"""The obvious program: zmq.asyncio over TCP on uvloop, paced by asyncio.sleep, with no model."""

import asyncio
import json
import sys
import time

import numpy as np
import uvloop
import zmq.asyncio

from . import lockstep
from .lockstep import WINDOW_S


async def serve(node, exchange, windows, paced):
    """Return each window's finish and the length of the run, in seconds."""
    with zmq.asyncio.Context() as context:
        publisher, subscriber = context.socket(zmq.PUB), context.socket(zmq.SUB)
        ports = exchange(publisher.bind_to_random_port("tcp://127.0.0.1"))
        subscriber.subscribe(b"")
        for peer in lockstep.others(node):
            subscriber.connect(f"tcp://127.0.0.1:{ports[peer]}")
        inbox, finish_s = lockstep.Inbox(node), []
        origin = lockstep.agree_on_origin(exchange)
        await asyncio.sleep(origin - time.monotonic())
        finished = origin

        for window in range(windows):
            while not inbox.has(window - 1):
                inbox.add(await subscriber.recv())
            release = origin + window * WINDOW_S if paced else finished
            if paced:
                await asyncio.sleep(release - time.monotonic())
            await publisher.send(lockstep.frame(node, window))
            finished = time.monotonic()
            finish_s.append(finished - release)

        exchange(None)  # Nobody hangs up on a node that is still reading.
        context.destroy(linger=0)
    return finish_s, finished - origin


def run_node(*arguments):
    return uvloop.run(serve(*arguments))


def main(windows, paced):
    results = lockstep.run_nodes(run_node, lockstep.node_cpus(), windows, paced)
    finish_s, wall_s = zip(*results, strict=True)
    figures = {
        "finish_p99_us": 1e6 * np.percentile(finish_s, 99, axis=1).max(),
        "missed_share": lockstep.missed_share(finish_s),
        "windows_per_s": windows / max(wall_s),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
