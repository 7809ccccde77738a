"""Eigenvalues of an activation on the spherical harmonics."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import overload

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammasgn

from .._core.activations import Activation, check_vectorised, derivative
from .._core.arrays import checked_call
from .._core.types import Array, Vectorised
from ._legendre import (
    MAX_TABLE_DEGREE,
    as_degree_and_dim,
    check_degree,
    log_density_constant,
    log_gamma_ratio,
    log_polynomial,
    signed_log,
)
from ._quadrature import RESOLUTION, adaptive_mean

# As a fraction of E|σ P|. An activation that is rounded to float32 still passes.
_WORST_ERROR = float(np.finfo(np.float32).eps)


@overload
def funk_hecke(activation: Vectorised, degree: int, dim: int) -> float: ...
@overload
def funk_hecke(activation: Vectorised, degree: Sequence[int] | Array, dim: int) -> Array: ...
def funk_hecke(activation: Vectorised, degree: ArrayLike, dim: int) -> float | Array:
    """The eigenvalue λ with E σ(⟨θ, x⟩) Y(x) = λ Y(θ) for harmonics Y of degree k, equation (46).

    λ = E σ(t) P_{k,d}(t), t one coordinate of a uniform point. An `Activation` has a closed
    form. Any other vectorised callable is integrated, and a λ that rounding hides (below about
    1e-13 E|σ P|) is returned as 0.

    Args:
        activation: σ, an `Activation` or any vectorised callable.
        degree: the degree k, or an array of degrees.
        dim: the dimension d of the space around the sphere, at least 2.

    Returns:
        A float, or for an array of degrees an array of its shape.

    >>> from sepmetrics import Activation
    >>> round(funk_hecke(Activation(), 2, 3), 12)
    0.0625
    >>> funk_hecke(Activation(), [0, 1, 3], 3).round(4)
    array([0.25  , 0.1667, 0.    ])
    """
    check_vectorised(activation)
    degrees = np.asarray(degree, dtype=object)
    logs = (log_funk_hecke(activation, *as_degree_and_dim(own, dim)) for own in degrees.flat)
    values = [sign * math.exp(log_size) for sign, log_size in logs]
    return np.reshape(values, degrees.shape) if degrees.ndim else values[0]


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
        + math.lgamma(alpha + 1)
        - (alpha + 1) * math.log(2)
        - math.lgamma(shifted)
        - log_gamma_ratio(dim / 2, (alpha + degree) / 2)
    )
    return math.copysign(1, factor) * float(gammasgn(shifted)), log_size


def log_size_by_parts(activation: Vectorised, degree: int, dim: int) -> float:
    """log |λ| without the closed form, from λ_{k,d}(σ) = λ_{k−1,d+2}(σ′) / d.

    That ends at a step or at degree 0. In neither is λ a small difference of large parts.
    """
    if not isinstance(activation, Activation):
        return _by_quadrature(activation, degree, dim)[1]
    # P has the parity of its degree, so the negative side folds onto the positive one.
    folded = Activation(activation.alpha, activation.a + (-1) ** degree * activation.b)
    log_divisor = 0.0
    while degree and folded.alpha:
        log_divisor += math.log(dim)
        folded, degree, dim = derivative(folded), degree - 1, dim + 2
    if not degree or not folded.a:
        return _by_quadrature(folded, 0, dim)[1] - log_divisor
    # The antiderivative of P times the density of t, taken at the step.
    log_height = float(log_polynomial(degree - 1, dim + 2, np.zeros(()))[1])
    log_constant = math.log(abs(folded.a) / (dim - 1)) + log_density_constant(dim)
    return log_constant + log_height - log_divisor


def _by_quadrature(activation: Vectorised, degree: int, dim: int) -> tuple[float, float]:
    check_degree(degree, MAX_TABLE_DEGREE, "quadrature: an Activation has a closed form")

    def product(t: Array) -> tuple[Array, Array]:
        own = signed_log(*np.frexp(checked_call("activation", activation, t, t.shape)))
        signs, logs = log_polynomial(degree, dim, t)
        return own[0] * signs, own[1] + logs

    share, error, log_size = adaptive_mean(product, dim)
    if error > _WORST_ERROR:
        raise ValueError(
            f"activation is too irregular to integrate: the relative error is {error:.1e}"
        )
    if abs(share) <= max(error, RESOLUTION):
        return 0.0, -math.inf
    return math.copysign(1, share), math.log(abs(share)) + log_size
