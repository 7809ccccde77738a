"""NumPy's vectorised sort as an operator of PyTorch, whose own is several times slower on a CPU.

It is imported only once a tensor has been seen.
"""

from typing import Any

import numpy as np
import torch

from .._core.types import Tensor


def _argsort(values: Tensor) -> Tensor:
    rows = values.contiguous().numpy()
    if rows.dtype != np.float32:
        return torch.from_numpy(rows.argsort(axis=-1))
    # A sort is faster than an argsort, so each key holds a value above its index. A float's bits
    # sort as an integer once those of a negative one, all but the sign, are flipped.
    bits = rows.view(np.int32)
    keys = (bits ^ ((bits >> 31) & 0x7FFFFFFF)).astype(np.int64)
    keys <<= 32
    keys |= np.arange(rows.shape[-1])
    keys.sort(axis=-1)
    keys &= 0xFFFFFFFF
    return torch.from_numpy(keys)


def _traced(values: Tensor) -> Tensor:
    return values.new_empty(values.shape, dtype=torch.int64)


def _mapped(_info: Any, axes: tuple[int], values: Tensor) -> tuple[Tensor, int]:
    return cpu_argsort(values.movedim(axes[0], 0)), 0


cpu_argsort = torch.library.custom_op(
    "sepmetrics::argsort", _argsort, mutates_args=(), schema="(Tensor values) -> Tensor"
)
cpu_argsort.register_fake(_traced)
cpu_argsort.register_vmap(_mapped)
