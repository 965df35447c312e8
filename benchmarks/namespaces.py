"""Hosts on one machine: network namespaces on a bridge that leads nowhere else. Needs root."""

import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

LOSS_RULES = """
table inet loss {{
    chain input {{
        type filter hook input priority 0;
        iifname "eth0" numgen random mod 100 < {percent} counter drop
    }}
}}
"""


class Hosts(ExitStack):
    """Each host is known to all as NAME.test. The namespaces end with this process."""

    def __init__(self, names, loss_percent=0):
        super().__init__()
        self.ipv4 = {name: f"192.0.2.{at}" for at, name in enumerate(names, 1)}
        self.ipv6 = {name: f"2001:db8::{at}" for at, name in enumerate(names, 1)}
        self._pids = {name: self._new_namespace() for name in ("bridge", *names)}
        names_file = Path(self.enter_context(tempfile.TemporaryDirectory()), "hosts")
        names_file.write_text("".join(f"{ip} {name}.test\n" for name, ip in self.ipv4.items()))
        self.run("bridge", "ip", "link", "add", "br0", "up", "type", "bridge")
        for name in names:
            cable = f"link add {name} up master br0 type veth peer eth0 netns {self._pids[name]}"
            self.run("bridge", "ip", *cable.split())
            self.run(name, "ip", "-batch", "-", text=self._interface(name))
            self.run(name, "mount", "--bind", names_file, "/etc/hosts")
            if loss_percent:
                self.run(name, "nft", "-f", "-", text=LOSS_RULES.format(percent=loss_percent))

    def on(self, name):
        """What to put before a command to run it on a host."""
        target = f"--target={self._pids[name]}"
        return ["nsenter", target, "--net", "--mount", "env", f"--chdir={Path.cwd()}"]

    def run(self, name, *command, text=None):
        return subprocess.check_output([*self.on(name), *command], input=text, text=True)

    def lost_packets(self, name):
        words = self.run(name, "nft", "list", "ruleset").split()
        return int(words[words.index("packets") + 1])

    def _new_namespace(self):
        command, pipe = ["unshare", "--net", "--mount", "cat"], subprocess.PIPE
        holder = self.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0))
        holder.stdin.write(b"\n")
        if not holder.stdout.read(1):  # The echo shows that the namespace exists.
            raise OSError("cannot make a network namespace")
        return holder.pid

    def _interface(self, name):
        return (
            f"address add {self.ipv4[name]}/24 dev eth0\n"
            f"address add {self.ipv6[name]}/64 dev eth0 nodad\n"
            "link set eth0 up\n"
            "link set lo up\n"
        )
