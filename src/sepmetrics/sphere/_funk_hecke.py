"""Eigenvalues of an activation on the spherical harmonics."""

import math

import numpy as np
from scipy.integrate import quad
from scipy.special import gammasgn, xlogy

from .._core.activations import Activation, check_vectorised
from .._core.arrays import checked_call
from .._core.types import Vectorised
from ._harmonics import n_harmonics
from ._legendre import (
    MAX_TABLE_DEGREE,
    as_degree_and_dim,
    check_degree,
    legendre_roots,
    log_density_constant,
    log_polynomial,
)

# Quadrature resolves √N λ to this fraction of the activation's largest value.
_RESOLUTION = 1e-13
_WORST_ERROR = 1e-8


def funk_hecke(activation: Vectorised, degree: int, dim: int) -> float:
    """The eigenvalue λ with E σ(⟨θ, x⟩) Y(x) = λ Y(θ) for harmonics Y of degree k, equation (46).

    λ = E σ(t) P_{k,d}(t), t one coordinate of a uniform point. An `Activation` has a closed
    form. Any other vectorised callable is integrated, and a λ that rounding hides (below about
    1e-13 max|σ| / √N) is returned as 0.

    Args:
        activation: σ, an `Activation` or any vectorised callable.
        degree: the degree k.
        dim: the dimension d of the space around the sphere, at least 2.

    >>> round(funk_hecke(Activation(), 2, 3), 12)
    0.0625
    """
    check_vectorised(activation)
    sign, log_size = log_funk_hecke(activation, *as_degree_and_dim(degree, dim))
    return sign * math.exp(log_size)


def log_funk_hecke(activation: Vectorised, degree: int, dim: int) -> tuple[float, float]:
    """The sign of λ and log |λ|."""
    if not isinstance(activation, Activation):
        return _by_quadrature(activation, degree, dim)
    alpha = activation.alpha
    factor = activation.a + (-1) ** degree * activation.b
    shifted = (alpha - degree) / 2 + 1
    if factor == 0 or (shifted <= 0 and shifted.is_integer()):
        return 0.0, -math.inf
    log_size = (
        math.log(abs(factor))
        + math.lgamma(dim / 2)
        + math.lgamma(alpha + 1)
        - (alpha + 1) * math.log(2)
        - math.lgamma(shifted)
        - math.lgamma((alpha + degree + dim) / 2)
    )
    return math.copysign(1, factor) * float(gammasgn(shifted)), log_size


def _by_quadrature(activation: Vectorised, degree: int, dim: int) -> tuple[float, float]:
    check_degree(degree, MAX_TABLE_DEGREE, "quadrature: an Activation has a closed form")
    # √N P has unit mean square, which keeps the integral near 1 at any degree.
    log_norm = math.log(n_harmonics(degree, dim)) / 2
    log_constant = log_norm + log_density_constant(dim)

    def integrand(angle: float) -> float:
        t = np.cos(np.asarray(angle))
        sign, log_value = log_polynomial(degree, dim, t)
        weight = sign * math.exp(log_value + log_constant + xlogy(dim - 2, math.sin(angle)))
        return weight * checked_call("activation", activation, t.reshape(1), (1,))[0]

    probe = np.linspace(-1, 1, 201)
    scale = np.abs(checked_call("activation", activation, probe, probe.shape)).max()
    # Break at the usual kink, at the edges of the measure's bulk, and at every few roots.
    bulk = np.clip(np.array([-8, 0, 8]) / math.sqrt(dim), -0.9, 0.9)
    breaks = np.arccos(np.union1d(bulk, legendre_roots(degree, dim)[::3]))
    integral, error, *_ = quad(
        integrand,
        0,
        math.pi,
        points=breaks,
        limit=500 + 2 * degree,
        epsabs=_RESOLUTION * scale,
        epsrel=1e-12,
        full_output=True,
    )
    if error > _WORST_ERROR * scale:
        raise ValueError(f"activation is too irregular to integrate: the error is {error:.1e}")
    if abs(integral) <= max(error, _RESOLUTION * scale):
        return 0.0, -math.inf
    return math.copysign(1, integral), math.log(abs(integral)) - log_norm
