"""The pair that separates the F1 and F2 integral probability metrics."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from .._core.activations import RELU, Activation, check_homogeneous, check_vectorised
from .._core.arrays import as_axis
from .._core.types import Array, Seed, Vectorised
from .._core.validation import as_rng, check_choice, check_flags
from ..sphere import legendre_roots, n_harmonics, sample_rejection
from ..sphere._funk_hecke import log_funk_hecke, log_size_by_parts
from ..sphere._legendre import (
    MAX_TABLE_DEGREE,
    as_degree_and_dim,
    check_degree,
    log_density_constant,
    log_polynomial,
    polynomial,
)
from ..sphere._quadrature import log_mean_squares
from ..sphere._sampling import as_row_count
from ..sphere._zonal import AngleLaw, draw, tabulate

# The sign of L on the supports of μ and of ν.
_SIDES = (-1, 1)


@dataclass(frozen=True, eq=False, init=False)
class LegendrePair:
    """The laws dμ = γ (−L)₊ dτ and dν = γ (L)₊ dτ on the sphere, equation (6).

    L is the Legendre harmonic about `axis`, and γ = 2 / E|L|. Exact values are for features
    without bias.

    Args:
        degree: the degree k, at least 1.
        dim: the dimension d of the space around the sphere, at least 2.
        axis: a (d,) vector; the last coordinate axis by default.

    See Also:
        `sepmetrics.bounds.theorem2` checks the ratio of its exact values.

    References:
        Domingo-Enrich and Mroueh (2021), arXiv:2106.05739, Proposition 1, Theorem 2 and Figure 2.

    >>> pair = LegendrePair(6, 16)
    >>> round(pair.f1_ipm() / pair.f2_ipm(), 1)
    224.5
    """

    degree: int
    dim: int
    axis: Array = field(repr=False)
    bias: ClassVar[bool] = False

    def __init__(self, degree: int, dim: int, *, axis: ArrayLike | None = None) -> None:
        degree, dim = as_degree_and_dim(degree, dim, lowest_degree=1)
        vars(self).update(degree=degree, dim=dim, axis=as_axis(axis, dim))

    def sample(
        self,
        n: int,
        *,
        method: str = "zonal",
        coupled: bool = False,
        rng: Seed = None,
        progress: bool = False,
    ) -> tuple[Array, Array]:
        """Draw x from μ and y from ν, each (n, dim).

        Args:
            n: the number of rows.
            method: `"zonal"`, the fast one, or `"rejection"`, the paper's.
            coupled: whether row i of both samples shares a quantile of ⟨x, axis⟩ and a meridian.
                If so, pass `paired=True` to estimators.
            rng: a seed or a NumPy Generator.
            progress: whether to show a progress bar.

        >>> x, y = LegendrePair(1, 3).sample(50, rng=0)
        >>> bool(x[:, -1].max() < 0 < y[:, -1].min())
        True
        """
        n, rng = as_row_count(n, self.dim, samples=2), as_rng(rng)
        check_choice("method", method, ("zonal", "rejection"))
        check_flags(coupled=coupled)
        check_degree(self.degree, MAX_TABLE_DEGREE, "sampling")
        if method == "rejection":
            if coupled:
                raise ValueError("coupled=True needs method='zonal'")
            densities = (partial(self._density, side) for side in _SIDES)
            x, y = (
                sample_rejection(density, 1, n, self.dim, rng=rng, progress=progress)
                for density in densities
            )
        elif coupled:
            x, y = draw(self._laws, n, self.axis, rng, progress)
        else:
            x, y = (draw([law], n, self.axis, rng, progress)[0] for law in self._laws)
        return x, y

    def f1_ipm(self, activation: Vectorised = RELU) -> float:
        """The exact F1 = γ |λ_{k,d}(σ)| of Theorem 2, attained at ±axis.

        Args:
            activation: σ, an `Activation` or any vectorised callable.

        >>> round(LegendrePair(1, 3).f1_ipm(), 6)
        0.666667
        """
        return math.exp(self._log_f1(activation))

    def f2_ipm(self, activation: Vectorised = RELU) -> float:
        """The exact F2 = γ |λ_{k,d}(σ)| / √N_{k,d} of Theorem 2.

        Args:
            activation: σ, an `Activation` or any vectorised callable.

        >>> round(LegendrePair(1, 3).f2_ipm(), 6)
        0.3849
        """
        return math.exp(self._log_f1(activation) - math.log(n_harmonics(self.degree, self.dim)) / 2)

    def _log_f1(self, activation: Vectorised) -> float:
        check_vectorised(activation)
        return self._log_gamma + log_funk_hecke(activation, self.degree, self.dim)[1]

    def __getstate__(self) -> dict[str, Any]:
        """Without the tables that are kept for speed."""
        return {own.name: getattr(self, own.name) for own in fields(self)}

    @cached_property
    def _log_gamma(self) -> float:
        # E|L| telescopes: the antiderivative of P alternates in sign over the roots.
        k, d = self.degree, self.dim
        roots = legendre_roots(k, d)
        terms = (d - 1) / 2 * np.log1p(-(roots**2)) + log_polynomial(k - 1, d + 2, roots)[1]
        return math.log(d - 1) - log_density_constant(d) - float(logsumexp(terms))

    def _density(self, side: int, points: Array) -> Array:
        return np.maximum(side * polynomial(self.degree, self.dim, points @ self.axis), 0)

    def _log_density(self, side: int, t: Array) -> Array:
        sign, log_size = log_polynomial(self.degree, self.dim, t)
        return np.where(sign == side, log_size, -np.inf)

    @cached_property
    def _laws(self) -> list[AngleLaw]:
        roots = legendre_roots(self.degree, self.dim)
        return [tabulate(partial(self._log_density, side), self.dim, roots) for side in _SIDES]


def integrated_f2_ipm(pair: LegendrePair, activation: Vectorised) -> float:
    """F2 as the root mean square of the gap γ λ L(θ), with neither N nor the closed form of λ."""
    log_gap = pair._log_gamma + log_size_by_parts(activation, pair.degree, pair.dim)
    return math.exp(log_gap + log_mean_squares(pair.degree, pair.dim)[0] / 2)


def indistinguishable_pair(dim: int, *, activation: Activation = RELU) -> LegendrePair:
    """Two laws with disjoint supports and F1 = F2 = 0 without bias: Theorem 1.

    It is the Legendre pair of degree α + 2 in R^dim, where λ_{k,d}(σ) = 0. With a bias, any
    activation that is not a polynomial tells the two apart.

    Args:
        dim: the dimension d of the space around the sphere, at least 2.
        activation: σ, an `Activation`.

    Returns:
        A `LegendrePair`.

    >>> indistinguishable_pair(3).f1_ipm()
    0.0
    """
    check_homogeneous(activation, "indistinguishable_pair")
    return LegendrePair(activation.alpha + 2, dim)
