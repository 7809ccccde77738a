"""Any two laws on the sphere that depend only on the height along one axis."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._core.activations import RELU, check_vectorised
from .._core.arrays import as_axis, as_points, check_on_sphere
from .._core.types import Array, Kernel, Seed, Vectorised
from .._core.validation import as_integer, as_rng, check_flags
from ..sphere._harmonics import log_harmonic_counts
from ..sphere._sampling import as_row_count, log_values
from ..sphere._zonal import AngleLaw, draw, tabulate
from ._accuracy import InexactError
from ._zonal_laws import MAX_DEGREE, ZonalLaws
from ._zonal_stein import angular_slope, exact_f1_stein, exact_f2_stein

# Past this N_k, the square of a mean of P_k would underflow.
_MAX_LOG_COUNT = 600


@dataclass(frozen=True, eq=False, init=False)
class ZonalPair:
    """The laws dμ ∝ exp(log_mu(t)) dτ and dν ∝ exp(log_nu(t)) dτ on the sphere, t = ⟨x, axis⟩.

    The pairs of equations (6) and (13) are special cases. Each exact value is computed by
    quadrature, on finer grids until two agree to six digits; if none do, a ValueError gives the
    cause. A value that rounding hides altogether, under about 1e-13 of a feature's size, is 0.

    Args:
        log_mu, log_nu: map (m,) heights t to (m,) log densities against τ, up to a constant, with
            −inf for 0. `np.zeros_like` is the uniform law. An isolated spike that is narrower than
            about 1e-4 in the angle is missed.
        dim: the dimension d of the space around the sphere, at least 2.
        axis: a (d,) vector; the last coordinate axis by default.

    See Also:
        `sepmetrics.experiments.sweep` draws the paper's figure for such a pair, and
        `sepmetrics.spectrum` estimates its `energies`.

    >>> watson = ZonalPair(lambda t: 8 * t**2, np.zeros_like, 20)
    >>> round(watson.f1_ipm() / watson.f2_ipm(), 1)
    12.0
    """

    log_mu: Vectorised = field(repr=False)
    log_nu: Vectorised = field(repr=False)
    dim: int
    axis: Array = field(repr=False)
    bias: ClassVar[bool] = False

    def __init__(
        self, log_mu: Vectorised, log_nu: Vectorised, dim: int, *, axis: ArrayLike | None = None
    ) -> None:
        dim, heights = as_integer("dim", dim, 2), np.cos(np.linspace(0, np.pi, 8193)[1:-1])
        for name, log_density in (("log_mu", log_mu), ("log_nu", log_nu)):
            if log_values(name, log_density, heights).max() == -np.inf:
                raise ValueError(f"{name} is −inf wherever it was evaluated, so it has no mass")
        vars(self).update(log_mu=log_mu, log_nu=log_nu, dim=dim, axis=as_axis(axis, dim))

    def sample(
        self, n: int, *, coupled: bool = False, rng: Seed = None, progress: bool = False
    ) -> tuple[Array, Array]:
        """Draw x from μ and y from ν, each (n, dim).

        Args:
            n: the number of rows.
            coupled: whether row i of both samples shares a quantile of ⟨x, axis⟩ and a meridian.
                If so, pass `paired=True` to estimators.
            rng: a seed or a NumPy Generator.
            progress: whether to show a progress bar.

        >>> ZonalPair(np.sin, np.cos, 4).sample(5, rng=0)[1].shape
        (5, 4)
        """
        n, rng = as_row_count(n, self.dim, samples=2), as_rng(rng)
        check_flags(coupled=coupled)
        groups = [self._tables] if coupled else [[table] for table in self._tables]
        x, y = (rows for own in groups for rows in draw(own, n, self.axis, rng, progress))
        return x, y

    def score(self, x: ArrayLike) -> Array:
        """The score of ν, log_nu′(t) (axis − t x), as in equation (13), by a central difference.

        Args:
            x: (n, d) unit rows.

        >>> ZonalPair(np.zeros_like, lambda t: 2 * t, 3).score([[1, 0, 0]]).round(9)
        array([[0., 0., 2.]])
        """
        points = as_points("x", x, dim=self.dim).astype(np.float64)
        check_on_sphere("x", points)
        heights = points @ self.axis
        upwards = self.axis - heights[:, None] * points
        sines = np.linalg.norm(upwards, axis=1)
        slopes = angular_slope("log_nu", self._log_densities[1], np.arctan2(sines, heights))
        return upwards * (-slopes / np.where(sines > 0, sines, 1))[:, None]

    def energies(self, max_degree: int) -> Array:
        """The exact E_k = N_{k,d} (E_μ P_k − E_ν P_k)², for k from 1 to `max_degree`.

        E_k is the mean square of the part of degree k in the difference of the densities, by
        equation (45). The difference of means is exact to about 1e-13 of the mean of |P_k|. So a
        tiny energy has fewer than six digits, and one that rounding hides is 0.

        Args:
            max_degree: the highest degree.

        >>> ZonalPair(np.log1p, np.zeros_like, 3).energies(2).round(9)
        array([0.33333333, 0.        ])
        """
        top = as_integer("max_degree", max_degree, 1)
        limit = np.count_nonzero(log_harmonic_counts(MAX_DEGREE, self.dim)[1:] < _MAX_LOG_COUNT)
        if top > limit:
            raise ValueError(f"max_degree is limited to {limit} at dim = {self.dim}, got {top:,}")
        counts = np.exp(log_harmonic_counts(top, self.dim))
        return (counts * self._laws.differences.values[: top + 1])[1:]

    def f1_ipm(self, activation: Vectorised = RELU, *, bias: bool = False) -> float:
        """The exact F1, equation (4): the largest gap over the angle to the axis, and the offset.

        Args:
            activation: σ, an `Activation` or any vectorised callable.
            bias: whether features have an offset.

        >>> round(ZonalPair(lambda t: 3 * t, np.zeros_like, 5).f1_ipm(), 6)
        0.322419
        """
        check_vectorised(activation)
        check_flags(bias=bias)
        return self._laws.f1_ipm(activation, bool(bias))

    def f2_ipm(
        self, activation: Vectorised = RELU, *, bias: bool = False, kernel: Kernel = None
    ) -> float:
        """The exact F2 = (Σ_k μ_k E_k)^½, equation (3), over the kernel's eigenvalues μ_k.

        Args:
            activation: σ, an `Activation` or any vectorised callable.
            bias: whether features have an offset.
            kernel: another fixed kernel, as in `sepmetrics.f2_ipm`. A callable must depend only on
                the angle between two rows.

        >>> round(ZonalPair(lambda t: 3 * t, np.zeros_like, 5).f2_ipm(), 6)
        0.111446
        """
        check_vectorised(activation)
        check_flags(bias=bias)
        return self._laws.series("F2", self._laws.differences, activation, bool(bias), kernel)

    def sliced_wasserstein(self) -> float:
        """The exact sliced W_1, equation (17).

        >>> round(ZonalPair(lambda t: 3 * t, np.zeros_like, 3).sliced_wasserstein(), 2)
        0.35
        """
        return self._laws.sliced_wasserstein()

    def max_sliced_wasserstein(self) -> float:
        """The exact max-sliced W_1, equation (16).

        >>> round(ZonalPair(lambda t: 3 * t, np.zeros_like, 3).max_sliced_wasserstein(), 4)
        0.6716
        """
        return self._laws.max_sliced_wasserstein()

    def f1_stein(self, activation: Vectorised = RELU) -> float:
        """The exact SD_F1 of a sample from μ against the score of ν, for the operator (10).

        Features have no bias, and both densities must be positive and continuous. The value depends
        on how the axis lies in the basis.

        Args:
            activation: σ, an `Activation` or any vectorised callable.

        >>> round(ZonalPair(np.zeros_like, lambda t: t, 3).f1_stein(), 4)
        0.1926
        """
        check_vectorised(activation)
        return exact_f1_stein(self._laws, self._slope_of_ratio(), activation, self.axis)

    def f2_stein(self, activation: Vectorised = RELU) -> float:
        """The exact SD_F2, equation (12), under the conditions of `f1_stein`.

        Args:
            activation: σ, an `Activation` or any vectorised callable.

        >>> round(ZonalPair(np.zeros_like, lambda t: t, 3).f2_stein(), 4)
        0.1693
        """
        check_vectorised(activation)
        return exact_f2_stein(self._laws, self._slope_of_ratio(), activation)

    def _slope_of_ratio(self) -> Callable[[Array], Array]:
        named = list(zip(("log_mu", "log_nu"), self._log_densities, strict=True))
        # A zero or a jump would lie at an edge of the panels, and between all their nodes.
        beside = np.cos(np.r_[0, self._laws.edges, np.pi] + 1e-9 * np.array([[-1], [1]])).ravel()
        for name, log_density in named:
            below, above = log_density(beside).reshape(2, -1)
            if (
                not np.allclose(np.append(below, 0), np.append(above, 0), 1e-6, 1e-4)
                or -np.inf in below
            ):
                raise InexactError(f"{name} has a jump or a density of 0, where it has no score")
        mu, nu = (partial(angular_slope, *own) for own in named)
        return lambda angles: nu(angles) - mu(angles)

    def __getstate__(self) -> dict[str, Any]:
        """Without the tables that are kept for speed."""
        return {own.name: getattr(self, own.name) for own in fields(self)}

    @property
    def _log_densities(self) -> list[Callable[[Array], Array]]:
        return [partial(log_values, name, getattr(self, name)) for name in ("log_mu", "log_nu")]

    @cached_property
    def _tables(self) -> list[AngleLaw]:
        return [tabulate(log_density, self.dim) for log_density in self._log_densities]

    @cached_property
    def _laws(self) -> ZonalLaws:
        return ZonalLaws(self._log_densities, self.dim)
