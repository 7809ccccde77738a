"""The closed-form kernel of uniform features, and tiled sums over a kernel's entries."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ._activations import RELU, Activation, check_homogeneous
from ._parallel import spans, thread_map
from ._samples import as_two_samples
from ._types import Array
from ._validation import check_flags, check_memory, check_result

KernelTile = Callable[[slice, slice], Array]
MAX_KERNEL_ROWS = 100_000
_TILE_SIDE = 256


def f2_kernel(
    x: ArrayLike,
    y: ArrayLike,
    *,
    activation: Activation = RELU,
    bias: bool = True,
    progress: bool = False,
) -> Array:
    """The kernel k(x, y) = E_θ σ(⟨θ, x̃⟩) σ(⟨θ, ỹ⟩) of uniform features, equation (1).

    x̃ is (x, 1) with `bias` and x without. `x` is (n_x, d) and `y` is (n_y, d). Returns the
    float64 (n_x, n_y) Gram matrix.

    >>> f2_kernel([[1, 0]], [[1, 0], [-1, 0]], bias=False)
    array([[0.25, 0.  ]])
    """
    check_homogeneous(activation, "f2_kernel")
    check_flags(bias=bias)
    samples = as_two_samples(x, y)
    shape = len(samples.x), len(samples.y)
    check_memory(
        f"the {shape} Gram matrix of x and y",
        8 * math.prod(shape),
        "f2_ipm sums it in tiles; or pass x in batches",
    )
    tile = gram_tiles(samples.x.points, samples.y.points, activation, bias)
    gram = np.empty(shape)

    def fill(rows: slice) -> None:
        for columns in spans(shape[1], _TILE_SIDE):
            gram[rows, columns] = check_result(tile(rows, columns))

    list(thread_map(fill, spans(shape[0], _TILE_SIDE), progress))
    return gram


def polar(points: Array, bias: bool) -> tuple[Array, Array]:
    """The float64 unit rows and norms of x̃. A zero row stays zero."""
    lifted = np.hstack([points, np.ones((len(points), int(bias)))], dtype=np.float64)
    norms = np.linalg.norm(lifted, axis=1)
    lifted /= np.where(norms > 0, norms, 1)[:, None]
    return lifted, norms


def snapped(cosines: Array) -> Array:
    """Cosines within rounding of ±1 made exact, since arccos magnifies their error."""
    edge = 1 - 8 * np.finfo(np.float64).eps
    cosines[cosines > edge] = 1
    cosines[cosines < -edge] = -1
    return cosines


def profile(activation: Activation, width: int, cosines: Array, order: int = 0) -> list[Array]:
    """ψ and its first `order` derivatives, where k = (‖x̃‖ ‖ỹ‖)^α ψ(cosine) in R^width."""
    alpha, a, b = activation.alpha, activation.a, activation.b
    normaliser = 2 * math.pi * math.prod(width + 2.0 * j for j in range(alpha))
    sines, angles = np.sqrt((1 - cosines) * (1 + cosines)), np.arccos(cosines)
    same = _arc_cosine(alpha, cosines, sines, math.pi - angles, order)
    terms = [(a * a + b * b) / normaliser * term for term in same]
    if a and b:
        for j, term in enumerate(_arc_cosine(alpha, -cosines, sines, angles, order)):
            terms[j] += (-1) ** j * 2 * a * b / normaliser * term
    return terms


def _arc_cosine(alpha: int, cosines: Array, sines: Array, rest: Array, order: int) -> list[Array]:
    """J_α and its derivatives in the cosine, to an order of at most α + 1. `rest` is π − φ."""
    j = {0: rest}
    for n in range(alpha):
        lower = n * n * sines * sines * j[n - 1] if n else sines
        j[n + 1] = (2 * n + 1) * cosines * j[n] + lower
    if order > alpha:
        # J_0′ = 1 / sin φ only ever multiplies a factor that vanishes like sin² φ.
        j[-1] = np.divide(1, sines, out=np.zeros_like(sines), where=sines > 0)
    return [j[alpha]] + [
        math.perm(alpha, min(k, alpha)) ** 2 * j[alpha - k] for k in range(1, order + 1)
    ]


def gram_tiles(x: Array, y: Array, activation: Activation, bias: bool) -> KernelTile:
    x_units, x_norms = polar(x, bias)
    y_units, y_norms = (x_units, x_norms) if y is x else polar(y, bias)
    x_scales, y_scales = x_norms**activation.alpha, y_norms**activation.alpha

    def tile(rows: slice, columns: slice) -> Array:
        cosines = snapped(np.dot(x_units[rows], y_units[columns].T))
        values = profile(activation, x_units.shape[1], cosines)[0]
        values *= x_scales[rows, None]
        values *= y_scales[columns]
        return values

    return tile


def typical_entry(points: Array, activation: Activation, bias: bool) -> float:
    """k(x, x) at the mean size of a row, which bounds the mean size of an entry."""
    units, norms = polar(points, bias)
    peak = profile(activation, units.shape[1], np.ones(1))[0][0]
    return float(peak * np.mean(norms**activation.alpha) ** 2)


def quadratic_forms(
    tile: KernelTile, vectors: Array, progress: bool = False, levels: Array | None = None
) -> tuple[Array, Array]:
    """vᵀ K v for each column v of `vectors`, and the diagonal, of a symmetric K.

    With `levels`, the vectors are stored compactly, as indices into it.
    """
    n = len(vectors)

    def entries(rows: slice) -> Array:
        return vectors[rows].astype(np.float64) if levels is None else levels.take(vectors[rows])

    def strip(rows: slice) -> tuple[Array, Array]:
        own = entries(rows)
        square = tile(rows, rows)
        products = np.dot(square, own) / 2
        for columns in spans(n, _TILE_SIDE, rows.stop):
            products += np.dot(tile(rows, columns), entries(columns))
        return 2 * np.einsum("ij,ij->j", own, products), square.diagonal().copy()

    forms, diagonals = zip(*thread_map(strip, spans(n, _TILE_SIDE), progress), strict=True)
    return check_result(np.sum(forms, axis=0)), np.concatenate(diagonals)
