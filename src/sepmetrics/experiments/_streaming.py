"""F2 from rows that are drawn in blocks and never held together."""

import math
from collections.abc import Callable

import numpy as np

from .._features import u_statistic
from .._types import Array
from .._validation import check_memory
from ._cells import Cell

# With B blocks the U-statistic's variance is B / (B − 1) times that of one over single rows.
_MIN_BLOCKS = 32
_BLOCK_SIZE = 2**20


def check_features(cell: Cell) -> None:
    size = 48 * cell.features * cell.dim
    check_memory(f"--features {cell.features} at --dims {cell.dim}", size, "lower --features")


def stream(cell: Cell, block_mean: Callable[[int], Array]) -> tuple[Array, Array]:
    """The mean of `block_mean(rows)` over the cell's rows, and an unbiased estimate of its square.

    Blocks are independent, so they serve as the units of the U-statistic at no extra cost.
    """
    count = min(cell.samples, max(_MIN_BLOCKS, math.ceil(cell.samples * cell.dim / _BLOCK_SIZE)))
    sizes = np.diff(np.arange(count + 1) * cell.samples // count)
    weights = sizes / cell.samples
    mean = diagonal = np.zeros(())
    for size, weight in zip(sizes, weights, strict=True):
        share = weight * block_mean(int(size))
        mean, diagonal = mean + share, diagonal + share**2
    return mean, u_statistic(mean**2, diagonal, weights)
