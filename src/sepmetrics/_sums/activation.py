"""σ(z) in place, on buffers that suit SIMD."""

import functools
from typing import Any

import numpy as np

from .._core.activations import Activation
from .._core.threads import TILE_SIZE
from .._core.types import Array, Vectorised

_ZERO_RUN = 2**13


def aligned_zeros(size: int, dtype: np.dtype[Any]) -> Array:
    """Zeros that start on a cache line, so that no SIMD load straddles two."""
    padded = np.zeros(size + 16, dtype)
    start = -padded.ctypes.data % 64 // dtype.itemsize
    return padded[start : start + size]


_shared_zeros = functools.cache(aligned_zeros)


def _positive_part(z: Array) -> Array:
    # NumPy's maximum is several times faster against an array than against the scalar 0.
    # Short runs keep those zeros in cache.
    zeros = _shared_zeros(TILE_SIZE, z.dtype)
    if z.size % _ZERO_RUN == 0 and z.flags.c_contiguous:
        runs = z.reshape(-1, _ZERO_RUN)
        np.maximum(runs, zeros[:_ZERO_RUN], out=runs)
        return z
    return np.maximum(z, zeros[: z.size].reshape(z.shape) if z.size <= TILE_SIZE else 0, out=z)


def activate(activation: Vectorised, z: Array) -> Array:
    """σ(z). May overwrite z."""
    if not isinstance(activation, Activation):
        return np.asarray(activation(z), dtype=z.dtype)
    alpha, a, b = activation.alpha, activation.a, activation.b
    if alpha == 0:
        # Two comparisons are several times faster than np.sign.
        np.multiply((z > 0).view(np.int8) - (z < 0).view(np.int8), z.dtype.type((a - b) / 2), out=z)
        z += (a + b) / 2
        return z
    mirrored = activate(Activation(alpha, b), -z) if b else None
    _positive_part(z)
    if alpha > 1:
        z **= alpha
    if a != 1:
        z *= a
    if mirrored is not None:
        z += mirrored
    return z
