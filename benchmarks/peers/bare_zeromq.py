"""What libzmq allows: our sockets and our way of waiting, with no model, msgpack or record."""

import os
import sys
import time

import psutil
import zmq

from . import lockstep


def serve(node, exchange, windows, folder):
    """Return the length of the run in seconds."""
    with zmq.Context() as context:
        publisher, subscriber = context.socket(zmq.PUB), context.socket(zmq.SUB)
        publisher.bind(f"ipc://{folder}/{node}")
        subscriber.subscribe(b"")
        one, other = lockstep.others(node)
        for peer in (one, other):
            subscriber.connect(f"ipc://{folder}/{peer}")
        for thread in psutil.Process().threads():
            if thread.id != os.getpid():
                os.sched_setscheduler(thread.id, os.SCHED_BATCH, os.sched_param(0))
        origin = lockstep.agree_on_origin(exchange)
        time.sleep(max(0, origin - time.monotonic()))

        heard, frame, events = [0] * lockstep.NODES, bytes([node]), int(zmq.EVENTS)
        for window in range(windows):
            while heard[one] < window or heard[other] < window:
                if subscriber.get(events):
                    heard[subscriber.recv()[0]] += 1
                else:
                    os.sched_yield()
            publisher.send(frame)
            os.sched_yield()

        wall_s = time.monotonic() - origin
        exchange(None)  # Nobody hangs up on a node that is still reading.
        context.destroy(linger=0)
    return wall_s


if __name__ == "__main__":
    lockstep.print_unpaced_rate(serve, int(sys.argv[1]))
