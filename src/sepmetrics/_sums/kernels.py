"""Tiled sums over a kernel's entries."""

from collections.abc import Callable, Sequence

import numpy as np

from .._core.activations import Activation
from .._core.samples import Sample
from .._core.threads import spans, thread_map
from .._core.types import Array, Kernel, Vectorised
from .._core.validation import check_result
from .._formulas.kernel import feature_kernel, polar, profile_peak
from ..sphere._kernels import GAUSSIAN_RATES, checked_gram

KernelTile = Callable[[slice, slice], Array]
MAX_KERNEL_ROWS = 100_000
_TILE_SIDE = 256


def gram_tiles(
    x: Array, y: Array, activation: Activation, bias: bool, tangent: bool = False
) -> KernelTile:
    left = polar(x.astype(np.float64, copy=False), bias)
    right = left if y is x else polar(y.astype(np.float64, copy=False), bias)
    return lambda rows, columns: feature_kernel(
        activation, left.take(rows), right.take(columns), tangent
    )


def pooled_tiles(pooled: Sample, activation: Vectorised, bias: bool, kernel: Kernel) -> KernelTile:
    """Of any kernel on the pooled rows. Their weights set the widths of the Gaussian one."""
    points = pooled.points.astype(np.float64, copy=False)
    if callable(kernel):
        return lambda rows, columns: checked_gram(kernel, points[rows], points[columns])
    if kernel != "gaussian":
        assert isinstance(activation, Activation)
        return gram_tiles(points, points, activation, bias, tangent=kernel == "ntk")
    scaled = (points - pooled.mean()) / (mean_radius([pooled]) or 1.0)
    squares = np.einsum("ij,ij->i", scaled, scaled)

    def tile(rows: slice, columns: slice) -> Array:
        distances = squares[rows, None] + squares[columns] - 2 * scaled[rows] @ scaled[columns].T
        return np.mean([np.exp(-rate * distances) for rate in GAUSSIAN_RATES], axis=0)

    return tile


def mean_radius(samples: Sequence[Sample]) -> float:
    """The mean distance of a row from the centre, where all the samples count alike."""
    centre = np.mean([sample.mean() for sample in samples], axis=0)
    parts = (
        sample.weights[rows] @ np.linalg.norm(sample.points[rows] - centre, axis=1)
        for sample in samples
        for rows in sample.tiles()
    )
    return float(sum(parts)) / len(samples)


def gram_matrix(tile: KernelTile, shape: tuple[int, int], progress: bool) -> Array:
    gram = np.empty(shape)

    def fill(rows: slice) -> None:
        for columns in spans(shape[1], _TILE_SIDE):
            gram[rows, columns] = check_result(tile(rows, columns))

    list(thread_map(fill, spans(shape[0], _TILE_SIDE), progress))
    return gram


def typical_entry(points: Array, activation: Activation, bias: bool) -> float:
    """k(x, x) at the mean size of a row, which bounds the mean size of an entry."""
    units, norms = polar(points.astype(np.float64, copy=False), bias)
    peak = profile_peak(activation, units.shape[1])
    return float(peak * np.mean(norms**activation.alpha) ** 2)


def quadratic_forms(
    tile: KernelTile, vectors: Array, progress: bool = False, levels: Array | None = None
) -> tuple[Array, Array]:
    """vᵀ K v for each column v of `vectors`, and the diagonal, of a symmetric K.

    With `levels`, the vectors are stored compactly, as indices into it.
    """

    def entries(rows: slice) -> Array:
        return vectors[rows].astype(np.float64) if levels is None else levels.take(vectors[rows])

    def strip(rows: slice) -> tuple[Array, Array]:
        products, diagonal = _upper_products(tile, entries, rows, len(vectors))
        return 2 * np.einsum("ij,ij->j", entries(rows), products), diagonal

    strips = thread_map(strip, spans(len(vectors), _TILE_SIDE), progress)
    forms, diagonals = zip(*strips, strict=True)
    return check_result(np.sum(forms, axis=0)), np.concatenate(diagonals)


def bilinear_forms(tile: KernelTile, vectors: Array, progress: bool = False) -> Array:
    """Vᵀ K V, of a symmetric K."""

    def strip(rows: slice) -> Array:
        return vectors[rows].T @ _upper_products(tile, vectors.__getitem__, rows, len(vectors))[0]

    half = np.sum(list(thread_map(strip, spans(len(vectors), _TILE_SIDE), progress)), axis=0)
    return half + half.T


def _upper_products(
    tile: KernelTile, entries: Callable[[slice], Array], rows: slice, n: int
) -> tuple[Array, Array]:
    """Some rows of K V from the upper tiles, with the diagonal tile halved; and K's diagonal."""
    square = tile(rows, rows)
    products = np.dot(square, entries(rows)) / 2
    for columns in spans(n, _TILE_SIDE, rows.stop):
        products += np.dot(tile(rows, columns), entries(columns))
    return products, square.diagonal().copy()
