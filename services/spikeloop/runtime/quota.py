"""The CPU quota that a container or a systemd unit puts on this process."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath


def cpu_quota(root: Path = Path("/")) -> float | None:
    """The tightest limit, in CPUs, on our cgroup and those above it. None if there is none."""
    return min(filter(None, map(_limit, _cgroups(root))), default=None)


def _cgroups(root: Path) -> Iterator[Path]:
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            mount = root / "sys/fs/cgroup" / ("cpu" if controllers else "")
            # A container may see its own group at the mount, under the host's name for it.
            group = PurePosixPath(path.lstrip("/"))
            yield from (mount / name for name in (group, *group.parents))


def _limit(group: Path) -> float | None:
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # Versions 2 and 1.
        with suppress(OSError):
            quota_us, period_us = " ".join((group / name).read_text() for name in names).split()
            return None if quota_us in ("max", "-1") else int(quota_us) / int(period_us)
    return None
