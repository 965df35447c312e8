"""An environment for each third-party peer, because their requirements clash with one another."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1] / ".peers"


def environment(name: str, *requirements: str, python: str = sys.executable) -> Path:
    """Return the interpreter of environment `name`, which uv and pip build on first use.

    `python` is a version or a path. The environment is rebuilt when its requirements change.
    """
    folder = ROOT / name
    interpreter = folder / "bin" / "python"
    receipt = folder / "installed.txt"  # Written last, so that an interrupted build is redone.
    wanted = "\n".join(requirements)
    if not receipt.exists() or receipt.read_text() != wanted:
        print(f"Installing {name} in {folder}", file=sys.stderr)
        for command in (
            ["uv", "venv", "--quiet", "--clear", "--seed", "--python", python, str(folder)],
            [str(interpreter), "-m", "pip", "install", "--quiet", *requirements],
        ):
            subprocess.run(command, check=True, stdout=sys.stderr)
        receipt.write_text(wanted)
    return interpreter
