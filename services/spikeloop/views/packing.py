"""A document with arrays in it as one short line of base64, which `web/unpack.js` reads.

Whatever a record says reaches a page only in this form, so none of it can become markup.
"""

import base64
import json
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

LEVELS = 2**14
"""Each row of a real array is rounded to this many steps of its own range."""


def pack(document: object) -> str:
    """Compresses a line of JSON, followed by the bytes of its two-dimensional arrays."""
    binary = bytearray()

    def plain(value: Any) -> dict[str, Any]:
        if not isinstance(value, np.ndarray):
            return dict(vars(value))
        integers, scales = _rounded(value) if value.dtype.kind == "f" else (value, {})
        planes, offset = _byte_planes(integers), len(binary)
        binary.extend(planes.tobytes())
        return {"packed": [offset, len(planes), *value.shape], **scales}

    text = json.dumps(document, default=plain, allow_nan=False, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode() + b"\n" + binary, 4)).decode()


def _rounded(rows: NDArray[Any]) -> tuple[NDArray[np.int64], dict[str, list[float]]]:
    """Level 0 stands for a value that is unknown, or too large to draw."""
    known = np.abs(rows) < 1e30
    low = rows.min(axis=1, where=known, initial=1e30, keepdims=True)
    high = rows.max(axis=1, where=known, initial=-1e30, keepdims=True)
    step = np.maximum((high - low) / LEVELS, 1e-30)
    levels = np.rint((np.where(known, rows, low) - low) / step).astype(np.int64) + known
    return levels, {"low": low.ravel().tolist(), "step": step.ravel().tolist()}


def _byte_planes(integers: NDArray[Any]) -> NDArray[np.uint8]:
    """Differences with the sign in the lowest bit, byte by byte: mostly zeros, which compress."""
    differences: NDArray[np.int64] = np.diff(integers.ravel(), prepend=0)
    folded = ((differences << 1) ^ (differences >> 63)).astype("<u8")
    width = (int(folded.max(initial=0)).bit_length() + 7) // 8
    return np.reshape(folded.view(np.uint8), (-1, 8))[:, :width].T
