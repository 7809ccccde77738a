"""Random feature directions, and the one tiled loop that sums features over rows."""

import itertools
import threading
from collections.abc import Callable, Sequence

import numpy as np

from ._activations import TILE_SIZE, Activation, activate, aligned_zeros
from ._parallel import spans, thread_map
from ._samples import Sample, TwoSamples
from ._types import Array, Vectorised
from ._validation import check_memory, check_result
from .sphere._sampling import uniform_rows

MEASURES = ("uniform", "arcsine")
_TILE_COLUMNS = 256
# Sums inside a tile are in the data's precision, so keep them short.
_MAX_TILE_ROWS = 4096
# Multiply-adds in one thread's task: some tens of milliseconds.
_TASK_WORK = 2**30
# On narrow data a product of so few rows stays in cache, and BLAS writes it in a single pass.
_STRIP_ROWS, _STRIP_WIDTH = 64, 48


def draw_directions(
    name: str, count: int, dim: int, bias: bool, measure: str, rng: np.random.Generator
) -> Array:
    check_memory(f"{name} = {count:,}", count * (32 * (dim + bias) + 48), f"lower {name}")
    if measure == "uniform":
        return uniform_rows(count, dim + bias, rng)
    tilts = rng.uniform(-np.pi / 2, np.pi / 2, (count, 1))
    return np.hstack([np.cos(tilts) * uniform_rows(count, dim, rng), np.sin(tilts)])


def preactivations(points: Array, directions: Array) -> Array:
    """⟨θ, x̃⟩ for a few rows or a few directions. An extra column of θ is the bias."""
    dim = points.shape[1]
    return points @ directions[..., :dim].T + directions[..., dim:].sum(axis=-1)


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
    n_columns = min(m, _TILE_COLUMNS)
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
    if dim > _STRIP_WIDTH or m < _TILE_COLUMNS or n % _STRIP_ROWS:
        return np.matmul(points, theta, out=out)
    np.matmul(points.reshape(-1, _STRIP_ROWS, dim), theta, out=out.reshape(-1, _STRIP_ROWS, m))
    return out


def feature_means(
    sample: Sample, directions: Array, activation: Vectorised, progress: bool = False
) -> Array:
    kinked = isinstance(activation, Activation) and activation.alpha == 1
    if kinked and sample.points.dtype == np.float32 and len(directions) >= _TILE_COLUMNS:
        assert isinstance(activation, Activation)
        return _kinked_means(sample, directions, activation, progress)

    def reduce(rows: slice, _: slice, z: Array) -> Array:
        return np.dot(sample.weights[rows].astype(z.dtype), activate(activation, z))

    return feature_sums([sample.points], directions, reduce, progress)


def _kinked_means(
    sample: Sample, directions: Array, activation: Activation, progress: bool
) -> Array:
    """For α = 1, σ(z) = (a + b) |z| / 2 + (a − b) z / 2: |z| is a cheap pass, and z needs none.

    The two parts would cancel on a huge outlier, but such data is never left in float32.
    """
    weights, centres = sample.weights.astype(np.float32), {}

    def reduce(rows: slice, columns: slice, z: Array) -> Array:
        if columns.start == 0:
            centres[rows.start] = np.dot(weights[rows], sample.points[rows])
        return np.dot(weights[rows], np.abs(z, out=z))

    # With no temporaries a tile can be larger, so the threads wait less often for the GIL.
    sizes = feature_sums([sample.points], directions, reduce, progress, 2 * TILE_SIZE)
    centre = np.sum([centres[start] for start in sorted(centres)], axis=0, dtype=np.float64)
    # Not by BLAS, whose threads would go on spinning on the cores that the next loop needs.
    linear = np.einsum("ij,j->i", directions, np.append(centre, 1)[: directions.shape[1]])
    return (activation.a + activation.b) / 2 * sizes + (activation.a - activation.b) / 2 * linear


def moment_gaps(
    samples: TwoSamples, directions: Array, activation: Vectorised, progress: bool = False
) -> Array:
    """g(θ) = E_x σ(⟨θ, x̃⟩) − E_y σ(⟨θ, ỹ⟩) for each direction."""
    x_means = feature_means(samples.x, directions, activation, progress)
    return x_means - feature_means(samples.y, directions, activation, progress)


def u_statistic(plug_in: Array, diagonal: Array, weights: Array) -> Array:
    """Turn Σ_ij w_i w_j h_ij into its unbiased form, given the diagonal Σ_i w_i² h_ii."""
    return (plug_in - diagonal) / (1 - weights @ weights)


def gaps_and_noise(
    samples: TwoSamples, directions: Array, activation: Vectorised, progress: bool = False
) -> tuple[Array, Array]:
    """g(θ), and what row noise adds to g(θ)²: subtracting it leaves the U-statistic."""

    def moments(arrays: list[Array], weights: Array, offsets: Array) -> tuple[Array, Array]:
        """The mean less the offsets, and the noise, of one sample's features or a difference."""
        overlap = weights @ weights

        def reduce(rows: slice, columns: slice, z: Array, partner: Array | None = None) -> Array:
            values, w = activate(activation, z), weights[rows]
            values -= offsets[columns] if partner is None else activate(activation, partner)
            linear = np.dot(np.array([w, w * (w - overlap)], dtype=z.dtype), values)
            return np.vstack(
                [linear, np.dot((w * w).astype(z.dtype), np.square(values, out=values))]
            )

        mean, tilt, diagonal = feature_sums(arrays, directions, reduce, progress)
        noise = mean**2 - u_statistic(mean**2, diagonal, weights)
        # The offsets cancel from the U-statistic, but for this term of uneven weights.
        return mean, noise + 2 * offsets * tilt / (1 - overlap)

    x, y = samples.x, samples.y
    if samples.paired:
        return moments([x.points, y.points], x.weights, np.zeros(len(directions)))
    # Centring the features keeps their squares from cancelling.
    centre = preactivations((x.mean() + y.mean())[None] / 2, directions)
    offsets = activate(activation, centre)[0].astype(x.points.dtype)
    x_mean, x_noise = moments([x.points], x.weights, offsets)
    y_mean, y_noise = moments([y.points], y.weights, offsets)
    return x_mean - y_mean, x_noise + y_noise
