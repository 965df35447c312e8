"""Where spikeloop keeps things that belong to the user and to no run."""

import os
import stat
import tempfile
from pathlib import Path

from spikeloop.errors import InputError


def private_folder() -> Path:
    """A folder with a short path that only this user can enter, for sockets and as a last cache."""
    folder = Path(tempfile.gettempdir()) / f"spikeloop-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077 or not stat.S_ISDIR(status.st_mode):
        raise InputError(f"{folder} is not private to this user; remove it, or set TMPDIR")
    return folder


def cache_folder() -> Path:
    """The user's cache, or the private folder for a user who has no home to write in."""
    try:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spikeloop"
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return private_folder()
    return folder if os.access(folder, os.W_OK) else private_folder()
