"""Legendre polynomials in any dimension."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigvalsh_tridiagonal
from scipy.special import poch

from .._core.arrays import as_array
from .._core.types import Array
from .._core.validation import as_integer

# Few enough steps that the recurrence cannot underflow between two rescalings.
_RESCALE_EVERY = 32
# The recurrence takes a step for each degree. Roots, and the exact values built on them, take that
# for each of k points. Tables and quadrature need many points between any two roots.
_MAX_DEGREE = 1_000_000
MAX_ROOTS_DEGREE = 10_000
MAX_TABLE_DEGREE = 1000
_MAX_STEPS = 10**10


def check_degree(degree: int, limit: int, work: str) -> None:
    if degree > limit:
        raise ValueError(f"degree {degree:,} is past the limit of {limit:,} for {work}")


def _check_recurrence(degree: int, points: int) -> None:
    limit = min(_MAX_DEGREE, _MAX_STEPS // max(points, 1))
    check_degree(degree, limit, f"the polynomial at {points:,} points")


def as_degree_and_dim(degree: Any, dim: Any, lowest_degree: int = 0) -> tuple[int, int]:
    return as_integer("degree", degree, lowest_degree), as_integer("dim", dim, 2)


def log_gamma_ratio(start: float, rise: float) -> float:
    """log Γ(start + rise) / Γ(start). A difference of log Γ loses digits in high dimension."""
    ratio = poch(start, rise)
    return math.log(ratio) if ratio < math.inf else math.lgamma(start + rise) - math.lgamma(start)


def log_density_constant(dim: int) -> float:
    """log c_d, where c_d (1 − t²)^((d−3)/2) is the density of one coordinate on the sphere."""
    return log_gamma_ratio((dim - 1) / 2, 0.5) - math.log(math.pi) / 2


def scaled_sequence(degree: int, dim: int, t: Array) -> Iterator[tuple[Array, Array]]:
    """P_0(t), …, P_degree(t), each as (mantissa, power of two), which cannot underflow."""
    _check_recurrence(degree, t.size)
    previous, current = np.ones_like(t), t
    exponent = np.zeros_like(t, dtype=np.int32)
    yield previous, exponent
    for j in range(1, degree + 1):
        yield current, exponent
        following = ((2 * j + dim - 2) * t * current - j * previous) / (j + dim - 2)
        previous, current = current, following
        if j % _RESCALE_EVERY == 0:
            shift = np.frexp(np.abs(previous) + np.abs(current))[1]
            previous, current = np.ldexp(previous, -shift), np.ldexp(current, -shift)
            exponent = exponent + shift


def polynomials(max_degree: int, dim: int, t: Array, factors: ArrayLike = 1.0) -> Iterator[Array]:
    """factors · P_k(t) for k from 1 up, in buffers that are reused. Tiny values underflow to 0."""
    previous, current, product = np.ones_like(t) * factors, t * factors, np.empty_like(t)
    yield current
    for j in range(1, max_degree):
        np.multiply(t, current, out=product)
        product *= (2 * j + dim - 2) / (j + dim - 2)
        previous *= -j / (j + dim - 2)
        previous += product
        previous, current = current, previous
        yield current


def signed_log(mantissa: Array, exponent: Array) -> tuple[Array, Array]:
    with np.errstate(divide="ignore"):
        return np.sign(mantissa), np.log(np.abs(mantissa)) + exponent * math.log(2)


def log_polynomial(degree: int, dim: int, t: Array) -> tuple[Array, Array]:
    """The sign of P(t) and log |P(t)|."""
    return signed_log(*deque(scaled_sequence(degree, dim, t), maxlen=1)[0])


def polynomial(degree: int, dim: int, t: Array) -> Array:
    return np.ldexp(*deque(scaled_sequence(degree, dim, t), maxlen=1)[0])


def slope(degree: int, dim: int, t: Array) -> Array:
    return degree * (degree + dim - 2) / (dim - 1) * polynomial(max(degree - 1, 0), dim + 2, t)


def legendre(degree: int, dim: int, t: ArrayLike) -> Array:
    """The Legendre polynomial P_{k,d}(t) of degree k in dimension d, with P(1) = 1.

    P_0 = 1, P_1 = t and (j + d − 2) P_{j+1} = (2j + d − 2) t P_j − j P_{j−1}. Its mean square
    on the sphere is 1 / N_{k,d}, equation (41).

    Args:
        degree: the degree k.
        dim: the dimension d of the space around the sphere, at least 2.
        t: values of any shape.

    Returns:
        A float64 array with the shape of `t`.

    >>> float(legendre(3, 2, 0.5))
    -1.0
    """
    return polynomial(*as_degree_and_dim(degree, dim), as_array("t", t).astype(np.float64))


def legendre_derivative(degree: int, dim: int, t: ArrayLike) -> Array:
    """The derivative P′_{k,d}(t) = k (k + d − 2) / (d − 1) · P_{k−1,d+2}(t), equation (44).

    Args:
        degree: the degree k.
        dim: the dimension d of the space around the sphere, at least 2.
        t: values of any shape.

    Returns:
        A float64 array with the shape of `t`.

    >>> float(legendre_derivative(2, 3, 0.5))
    1.5
    """
    return slope(*as_degree_and_dim(degree, dim), as_array("t", t).astype(np.float64))


def legendre_roots(degree: int, dim: int) -> Array:
    """The roots of P_{k,d}: the eigenvalues of its recurrence's Jacobi matrix.

    Args:
        degree: the degree k.
        dim: the dimension d of the space around the sphere, at least 2.

    Returns:
        The k roots, in increasing order.

    >>> legendre_roots(2, 4)
    array([-0.5,  0.5])
    """
    degree, dim = as_degree_and_dim(degree, dim)
    check_degree(degree, MAX_ROOTS_DEGREE, "the roots, and the exact values that need them")
    return roots(degree, dim)


def roots(degree: int, dim: int) -> Array:
    # SciPy's roots_gegenbauer polishes these with a value that overflows: at d = 1000 it gives NaN
    # from k = 400.
    if degree < 2:
        return np.zeros(degree)
    # The general term is 0 / 0 at j = 1 on the circle; its value there is 1 / d in any dimension.
    j = np.arange(2.0, degree)
    squares = np.append(1 / dim, j * (j + dim - 3) / ((2 * j + dim - 2) * (2 * j + dim - 4)))
    values = eigvalsh_tridiagonal(np.zeros(degree), np.sqrt(squares))
    return (values - values[::-1]) / 2
