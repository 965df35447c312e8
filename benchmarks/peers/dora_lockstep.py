"""The unpaced lockstep as a dora-rs dataflow. Given WINDOWS it runs the flow; dora runs nodes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from . import lockstep

WARM_UP_WINDOWS = 500  # They cover the nodes' uneven starts.
NO_SCOUTING = {"scouting": {"multicast": {"enabled": False}}}


def serve(node, cpu, windows, folder):
    lockstep.become_node(cpu, windows)
    from dora import Node  # Its threads must start after pinning.

    link, inbox = Node(), lockstep.Inbox(node)
    for window in range(WARM_UP_WINDOWS + windows):
        if window == WARM_UP_WINDOWS:
            start = time.monotonic()
        while not inbox.has(window - 1):
            event = link.next()
            if event["type"] == "INPUT":
                inbox.add(event["value"].to_numpy())
        link.send_output("frame", lockstep.frame(node, window))
    (folder / f"{node}.wall_s").write_text(str(time.monotonic() - start))


def dataflow(windows):
    nodes = [
        {
            "id": f"node{node}",
            "path": sys.executable,
            "args": f"-m {__spec__.name} {windows} {node} {cpu}",
            "inputs": {f"from{peer}": f"node{peer}/frame" for peer in lockstep.others(node)},
            "outputs": ["frame"],
        }
        for node, cpu in enumerate(lockstep.node_cpus())
    ]
    return {"nodes": nodes}


def main(windows):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "flow.yml").write_text(json.dumps(dataflow(windows)))
        (folder / "zenoh.json5").write_text(json.dumps(NO_SCOUTING))
        variables = {
            "DORA_ZENOH_CONFIG_OVERLAY": str(folder / "zenoh.json5"),
            "PYTHONPATH": str(Path.cwd()),
            "RUST_LOG": "error",
        }
        subprocess.run(
            [Path(sys.executable).with_name("dora"), "run", "--log-level=error", "flow.yml"],
            cwd=folder,
            env=os.environ | variables,
            stdout=sys.stderr,
            check=True,
        )
        wall_s = [float((folder / f"{node}.wall_s").read_text()) for node in range(lockstep.NODES)]
    print(json.dumps({"windows_per_s": windows / max(wall_s)}))


if __name__ == "__main__":
    windows, *placement = map(int, sys.argv[1:])
    if placement:
        serve(*placement, windows, Path.cwd())
    else:
        main(windows)
