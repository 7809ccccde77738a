"""The one tiled loop that sums features over rows."""

import itertools
import threading
from collections.abc import Callable, Sequence

import numpy as np

from .._core.threads import TILE_SIZE, spans, thread_map
from .._core.types import Array
from .._core.validation import check_result
from .activation import aligned_zeros

TILE_COLUMNS = 256
# Sums inside a tile are in the data's precision, so keep them short.
_MAX_TILE_ROWS = 4096
# Multiply-adds in one thread's task: some tens of milliseconds.
_TASK_WORK = 2**30
# On narrow data a product of so few rows stays in cache, and BLAS writes it in a single pass.
_STRIP_ROWS, _STRIP_WIDTH = 64, 48


def feature_sums(
    arrays: Sequence[Array],
    directions: Array,
    reduce: Callable[..., Array],
    progress: bool = False,
    tile_size: int = TILE_SIZE,
) -> Array:
    """The float64 sum over row tiles of `reduce(rows, columns, *z)`, with shape (..., m).

    Each of the equally long `arrays` gives one z = ⟨θ, x̃⟩ of shape (rows, columns), which `reduce`
    may overwrite; it returns (..., columns). An extra column of `directions` is the bias.
    """
    (n, dim), dtype = arrays[0].shape, arrays[0].dtype
    m, width = directions.shape
    n_columns = min(m, TILE_COLUMNS)
    n_rows = min(n, _MAX_TILE_ROWS, tile_size // n_columns, max(256, 2 * TILE_SIZE // dim))
    tiles_per_task = max(1, _TASK_WORK // (n_rows * (n_columns + 32) * (width + 16)))
    own = threading.local()

    def run(task: tuple[slice, slice]) -> Array:
        span, columns = task
        theta = aligned_zeros(directions[columns].size, dtype).reshape(width, -1)
        theta[:] = directions[columns].T
        # Fresh pages cost as much as a product, so each thread keeps its buffers.
        if not hasattr(own, "buffers"):
            own.buffers = [aligned_zeros(n_rows * n_columns, dtype) for _ in arrays]
        # The bias is cheaper as a column of ones in narrow data, and as an addition in wide data.
        padded = np.ones((n_rows, width), dtype) if dim < width < n_columns else None

        def project(points: Array, buffer: Array) -> Array:
            z = buffer[: len(points) * theta.shape[1]].reshape(len(points), -1)
            if padded is not None:
                padded[: len(points), :dim] = points
                return _product(padded[: len(points)], theta, z)
            _product(points, theta[:dim], z)
            return np.add(z, theta[dim], out=z) if dim < width else z

        total = np.zeros(())
        with np.errstate(over="ignore", invalid="ignore"):
            for rows in spans(span.stop, n_rows, span.start):
                tiles = map(project, (points[rows] for points in arrays), own.buffers)
                total = total + reduce(rows, columns, *tiles)
        return total

    tasks = list(itertools.product(spans(n, n_rows * tiles_per_task), spans(m, n_columns)))
    sums = np.zeros(0)
    for index, part in enumerate(thread_map(run, tasks, progress)):
        if index == 0:
            sums = np.zeros((*part.shape[:-1], m))
        sums[..., tasks[index][1]] += part
    return check_result(sums)


def _product(points: Array, theta: Array, out: Array) -> Array:
    (n, dim), m = points.shape, theta.shape[1]
    if dim > _STRIP_WIDTH or m < TILE_COLUMNS or n % _STRIP_ROWS:
        return np.matmul(points, theta, out=out)
    np.matmul(points.reshape(-1, _STRIP_ROWS, dim), theta, out=out.reshape(-1, _STRIP_ROWS, m))
    return out
