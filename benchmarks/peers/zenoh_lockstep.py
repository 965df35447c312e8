"""The unpaced lockstep on Zenoh: peers linked directly, with its low-latency transport.

Unix sockets and a blocking receive were quicker than TCP, the default transport or callbacks.
"""

import json
import sys
import time

import zenoh

from . import lockstep


def configuration(node, folder):
    endpoints = [f"unixsock-stream/{folder}/{peer}" for peer in range(lockstep.NODES)]
    settings = {
        "mode": "peer",
        "listen": {"endpoints": [endpoints[node]]},
        "connect": {"endpoints": endpoints[:node], "retry": {"period_init_ms": 20}},
        "scouting": {"multicast": {"enabled": False}, "gossip": {"enabled": False}},
        "transport": {"unicast": {"lowlatency": True, "qos": {"enabled": False}}},
    }
    return zenoh.Config.from_json5(json.dumps(settings))


def serve(node, exchange, windows, folder):
    """Return the length of the run in seconds."""
    with zenoh.open(configuration(node, folder)) as session:
        inbox = lockstep.Inbox(node)
        publisher = session.declare_publisher(
            f"frames/{node}",
            congestion_control=zenoh.CongestionControl.BLOCK,
            express=True,
            allowed_destination=zenoh.Locality.REMOTE,
        )
        subscriber = session.declare_subscriber("frames/*")
        origin = lockstep.agree_on_origin(exchange)
        time.sleep(max(0, origin - time.monotonic()))

        for window in range(windows):
            while not inbox.has(window - 1):
                inbox.add(subscriber.recv().payload.to_bytes())
            publisher.put(lockstep.frame(node, window))

        wall_s = time.monotonic() - origin
        exchange(None)  # Nobody hangs up on a node that is still reading.
    return wall_s


if __name__ == "__main__":
    lockstep.print_unpaced_rate(serve, int(sys.argv[1]))
