"""The pair that separates the F1 and F2 Stein discrepancies."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._core.activations import RELU, Activation, check_homogeneous
from .._core.arrays import as_axis, as_points
from .._core.types import Array, Seed
from .._core.validation import as_real, as_rng, check_memory
from ..sphere import legendre_harmonic_gradient, n_harmonics
from ..sphere._funk_hecke import log_funk_hecke, log_size_by_parts
from ..sphere._legendre import (
    MAX_ROOTS_DEGREE,
    MAX_TABLE_DEGREE,
    as_degree_and_dim,
    check_degree,
    polynomial,
    slope,
)
from ..sphere._quadrature import log_mean_squares
from ..sphere._sampling import as_row_count, uniform_rows
from ..sphere._zonal import AngleLaw, draw, tabulate


@dataclass(frozen=True, eq=False, init=False)
class SteinPair:
    """The uniform law μ = τ and the model dν ∝ exp(γ L) dτ on the sphere, equation (13).

    L is the Legendre harmonic of `degree` ≥ 1 about the last coordinate axis. Exact values are
    those of a sample from μ against the score of ν, for features without bias.

    Args:
        degree: the degree k, at least 1.
        dim: the dimension d of the space around the sphere, at least 2.
        gamma: γ.

    See Also:
        `sepmetrics.bounds.theorem3` holds its exact values against the paper's bound.

    References:
        Domingo-Enrich and Mroueh (2021), arXiv:2106.05739, Theorem 3 and Figure 3.

    >>> pair = SteinPair(5, 6)
    >>> round(pair.f1_stein() / pair.f2_stein(), 2)
    10.83
    """

    degree: int
    dim: int
    gamma: float
    axis: Array = field(repr=False)
    bias: ClassVar[bool] = False

    def __init__(self, degree: int, dim: int, *, gamma: float = 1.0) -> None:
        degree, dim = as_degree_and_dim(degree, dim, lowest_degree=1)
        gamma = as_real("gamma", gamma)
        vars(self).update(degree=degree, dim=dim, gamma=gamma, axis=as_axis(None, dim))

    def sample(self, n: int, *, rng: Seed = None, progress: bool = False) -> tuple[Array, Array]:
        """Draw x from μ and y from ν, each (n, dim).

        Args:
            n: the number of rows.
            rng: a seed or a NumPy Generator.
            progress: whether to show a progress bar.

        >>> SteinPair(3, 4).sample(5, rng=0)[1].shape
        (5, 4)
        """
        n, rng = as_row_count(n, self.dim, samples=2), as_rng(rng)
        check_degree(self.degree, MAX_TABLE_DEGREE, "sampling")
        return uniform_rows(n, self.dim, rng), draw([self._law], n, self.axis, rng, progress)[0]

    def score(self, x: ArrayLike) -> Array:
        """The score of ν, s(x) = γ ∇L(x), from equation (13). Maps (n, dim) unit rows to (n, dim).

        Args:
            x: (n, d) unit rows.

        >>> SteinPair(1, 3, gamma=2).score([[1, 0, 0]])
        array([[0., 0., 2.]])
        """
        return self.gamma * legendre_harmonic_gradient(self.degree, as_points("x", x, dim=self.dim))

    def f1_stein(self, activation: Activation = RELU) -> float:
        """The exact SD_F1 = |c| √(M∥² + (d − 1) M⊥²), which Lemma 10 bounds from below.

        M∥ = max |B (1 − t²) P′ + K t P| and M⊥ = max √(1 − t²) |K P − B t P′|, where
        K = k (k + d − 2), B = d + α − 1 and c = γ λ_{k,d}(∫σ).

        Args:
            activation: σ, an `Activation`.

        >>> round(SteinPair(5, 6).f1_stein(), 6)
        0.011441
        """
        scale = math.exp(log_field_scale(self, activation))
        k, d = self.degree, self.dim
        check_degree(k, MAX_ROOTS_DEGREE, "the exact F1")
        check_memory(f"dim = {d:,}", 1024 * d, "lower dim")
        radial, tangential = self._field_coefficients(activation)

        def along(angle: Array) -> Array:
            t = np.cos(angle)
            return tangential * (1 - t * t) * slope(k, d, t) + radial * t * polynomial(k, d, t)

        def across(angle: Array) -> Array:
            t = np.cos(angle)
            return np.sin(angle) * (radial * polynomial(k, d, t) - tangential * t * slope(k, d, t))

        return scale * math.hypot(_peak(along, k + d), math.sqrt(d - 1) * _peak(across, k + d))

    def f2_stein(self, activation: Activation = RELU) -> float:
        """The exact SD_F2 = |c| √((B² K + K²) / N_{k,d}), with B, K and c as in `f1_stein`.

        Lemma 11 bounds it from above.

        Args:
            activation: σ, an `Activation`.

        >>> round(SteinPair(5, 6).f2_stein(), 6)
        0.001056
        """
        log_scale = log_field_scale(self, activation)
        radial, tangential = self._field_coefficients(activation)
        log_mean_square = math.log(tangential**2 * radial + radial**2) - math.log(
            n_harmonics(self.degree, self.dim)
        )
        return math.exp(log_scale + log_mean_square / 2)

    def _field_coefficients(self, activation: Activation) -> tuple[int, int]:
        """K and B in G(θ) = c (K L(θ) θ + B ∇L(θ))."""
        return self.degree * (self.degree + self.dim - 2), self.dim + activation.alpha - 1

    def __getstate__(self) -> dict[str, Any]:
        """Without the tables that are kept for speed."""
        return {own.name: getattr(self, own.name) for own in fields(self)}

    @cached_property
    def _law(self) -> AngleLaw:
        return tabulate(lambda t: self.gamma * polynomial(self.degree, self.dim, t), self.dim)


def log_field_scale(pair: SteinPair, activation: Activation) -> float:
    """log |c|, where c = γ λ_{k,d}(∫σ) multiplies the pair's whole Stein field."""
    return log_funk_hecke(_primitive(pair, activation), pair.degree, pair.dim)[1]


def integrated_f2_stein(pair: SteinPair, activation: Activation) -> float:
    """SD_F2 as the root mean square of the Stein field, with neither N nor the closed form of λ."""
    log_scale = log_size_by_parts(_primitive(pair, activation), pair.degree, pair.dim)
    log_squares = 2 * np.log(np.array(pair._field_coefficients(activation), dtype=float))
    log_squares += log_mean_squares(pair.degree, pair.dim)
    return math.exp(log_scale + np.logaddexp(*log_squares) / 2)


def _primitive(pair: SteinPair, activation: Activation) -> Activation:
    """γ ∫σ."""
    check_homogeneous(activation, "SteinPair's exact values")
    order, gamma = activation.alpha + 1, pair.gamma
    return Activation(order, gamma * activation.a / order, -gamma * activation.b / order)


def _peak(function: Callable[[Array], Array], frequency: int) -> float:
    """max |f| for an f symmetric about π/2: zoom in on every local peak of a fine grid at once."""
    angles, step = np.linspace(0, np.pi / 2, 8 * frequency, retstep=True)
    sizes = np.pad(np.abs(function(angles)), 1)
    inner = sizes[1:-1]
    centres = angles[(inner >= sizes[:-2]) & (inner >= sizes[2:]) & (inner >= inner.max() / 2)]
    for _ in range(6):
        grid = centres[:, None] + step * np.linspace(-1, 1, 21)
        centres, step = grid[np.arange(len(grid)), np.abs(function(grid)).argmax(axis=1)], step / 10
    return float(np.abs(function(centres)).max())
