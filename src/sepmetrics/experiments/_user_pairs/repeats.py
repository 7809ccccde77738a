"""Refusing a pair whose draws repeat, since their noise would pass for signal."""

import zlib

import numpy as np

from ..._core.types import Array

CHECKED_ROWS = 256
# With fewer distinct values than this, two honest draws may be equal.
_VARIED = 12


def checksum(sample: Array) -> float:
    """Of the first rows; 0 where equal rows would prove nothing."""
    top = np.ascontiguousarray(sample[:CHECKED_ROWS])
    return float(zlib.crc32(top.tobytes())) if len(np.unique(top)) >= _VARIED else 0.0


def check_fresh(side: str, checksums: list[float], when: str) -> None:
    if len(checksums) > 1 and checksums[0] and len(set(checksums)) == 1:
        raise ValueError(
            f"pair returned the same {side} {when}: draw from the rng that it is given, as in "
            "law.rvs(size, random_state=rng)"
        )
