"""Spherical harmonics: their number, the zonal one, and an orthonormal basis."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import xlogy

from .._core.arrays import as_axis, as_points, check_on_sphere
from .._core.types import Array
from .._core.validation import as_integer, check_memory
from ._legendre import (
    as_degree_and_dim,
    check_degree,
    log_density_constant,
    polynomial,
    scaled_sequence,
    signed_log,
    slope,
)

_MAX_BASIS_SIZE = 100_000
# The count has up to min(k, d) factors, and the time grows faster than that.
_MAX_EXACT_COUNT = 100_000
_MAX_BASIS_DEGREE = 1000


def n_harmonics(degree: int, dim: int) -> int:
    """The number of independent harmonics of degree k, as an exact int: equation (42).

    N_{k,d} = C(k + d − 1, k) − C(k + d − 3, k − 2).

    Args:
        degree: the degree k.
        dim: the dimension d of the space around the sphere, at least 2.

    >>> n_harmonics(6, 16)
    50388
    """
    k, d = as_degree_and_dim(degree, dim)
    if d > _MAX_EXACT_COUNT:
        check_degree(k, _MAX_EXACT_COUNT, f"the exact count in {d:,} dimensions")
    return math.comb(k + d - 1, k) - (math.comb(k + d - 3, k - 2) if k >= 2 else 0)


def log_harmonic_counts(max_degree: int, dim: int) -> Array:
    """log N_{k,d} for k from 0 up, by N_k = (2k + d − 2) / k · C(k + d − 3, k − 1)."""
    k = np.arange(1.0, max_degree + 1)
    binomials = np.append(0, np.log1p((dim - 2) / k[:-1]).cumsum())[:max_degree]
    return np.append(0, np.log((2 * k + dim - 2) / k) + binomials)


def legendre_harmonic(degree: int, x: ArrayLike, *, axis: ArrayLike | None = None) -> Array:
    """The Legendre harmonic L(x) = ‖x‖^k P_{k,d}(⟨x, axis⟩ / ‖x‖) of equations (6) and (13).

    Args:
        degree: the degree k.
        x: (n, d) rows, anywhere in R^d.
        axis: a (d,) vector; the last coordinate axis by default.

    Returns:
        An array of shape (n,).

    >>> legendre_harmonic(2, [[0, 0, 2], [1, 0, 0]])
    array([ 4. , -0.5])
    """
    points = as_points("x", x).astype(np.float64, copy=False)
    degree, dim = as_integer("degree", degree, 0), points.shape[1]
    if dim < 2:
        raise ValueError("x must have at least 2 columns, one row a point")
    norms = np.linalg.norm(points, axis=1)
    cosines = points @ as_axis(axis, dim) / np.where(norms > 0, norms, 1)
    return norms**degree * polynomial(degree, dim, cosines)


def legendre_harmonic_gradient(
    degree: int, x: ArrayLike, *, axis: ArrayLike | None = None
) -> Array:
    """The gradient on the sphere ∇L(x) = P′(t) (axis − t x), t = ⟨x, axis⟩, of Lemma 7.

    Args:
        degree: the degree k.
        x: (n, d) unit rows.
        axis: a (d,) vector; the last coordinate axis by default.

    Returns:
        An array of shape (n, d).

    >>> legendre_harmonic_gradient(1, [[1, 0, 0]])
    array([[0., 0., 1.]])
    """
    degree, points = as_integer("degree", degree, 0), as_points("x", x)
    check_on_sphere("x", points)
    pole = as_axis(axis, points.shape[1])
    t = points @ pole
    return slope(degree, len(pole), t)[:, None] * (pole - t[:, None] * points)


def spherical_harmonics(degree: int, x: ArrayLike) -> Array:
    """An orthonormal basis Y_j of the harmonics of degree k, under the uniform probability.

    It satisfies the addition theorem Σ_j Y_j(x) Y_j(y) = N P_{k,d}(⟨x, y⟩), equation (45).

    On the circle the columns are √2 cos kφ and √2 sin kφ, where x = (cos φ, sin φ). Above it,
    write x = (√(1 − t²) ξ, t). For m = 0, …, k in turn, and each column Y of degree m one
    dimension down, a column is a positive multiple of (1 − t²)^(m/2) P_{k−m,d+2m}(t) Y(ξ). So
    column 0 is √N P_{k,d}(t) for d ≥ 3, and there is no Condon–Shortley sign.

    Args:
        degree: the degree k.
        x: (n, d) unit rows.

    Returns:
        An array of shape (n, N), where N is `n_harmonics(degree, d)`.

    Raises:
        ValueError: if N is above 100,000, or the degree is above 1000.

    >>> spherical_harmonics(1, [[0.6, 0.0, 0.8]]) / 3**0.5
    array([[0.8, 0.6, 0. ]])
    """
    degree, points = as_integer("degree", degree, 0), as_points("x", x).astype(np.float64)
    check_on_sphere("x", points)
    n, dim = points.shape
    if degree > _MAX_BASIS_DEGREE or (size := n_harmonics(degree, dim)) > _MAX_BASIS_SIZE:
        raise ValueError(
            f"degree {degree} in dimension {dim} is past the limit of {_MAX_BASIS_SIZE:,} "
            f"harmonics or degree {_MAX_BASIS_DEGREE}: legendre_harmonic gives the zonal one, "
            "and legendre their sum by the addition theorem"
        )
    check_memory(f"{size:,} harmonics at {n:,} rows of x", 24 * n * size, "pass x in batches")

    angle = np.arctan2(points[:, 1], points[:, 0])
    bases = [_circle_basis(m, angle) for m in range(degree + 1)]
    radii = np.hypot.accumulate(np.abs(points), axis=1)
    for d in range(3, dim + 1):
        # Where the first d coordinates vanish any angle serves, since later factors are 0.
        polar = np.arctan2(radii[:, d - 2], points[:, d - 1])
        bases = _lift(bases, d, polar, lowest_degree=degree if d == dim else 0)
    return bases[-1]


def _circle_basis(degree: int, angle: Array) -> Array:
    if degree == 0:
        return np.ones((len(angle), 1))
    return math.sqrt(2) * np.column_stack([np.cos(degree * angle), np.sin(degree * angle)])


def _lift(bases: list[Array], dim: int, polar: Array, lowest_degree: int) -> list[Array]:
    """The bases of each degree in `dim`, from those one dimension down."""
    top = len(bases) - 1
    blocks: list[list[Array]] = [[] for _ in bases]
    for m, basis in enumerate(bases):
        inner = dim + 2 * m
        log_weight = (log_density_constant(inner) - log_density_constant(dim)) / 2
        log_envelope = log_weight + xlogy(m, np.sin(polar))
        for j, scaled in enumerate(scaled_sequence(top - m, inner, np.cos(polar))):
            if m + j >= lowest_degree:
                sign, log_value = signed_log(*scaled)
                log_norm = math.log(n_harmonics(j, inner)) / 2
                factor = sign * np.exp(log_value + log_norm + log_envelope)
                blocks[m + j].append(factor[:, None] * basis)
    return [np.hstack(block) for block in blocks[lowest_degree:]]
