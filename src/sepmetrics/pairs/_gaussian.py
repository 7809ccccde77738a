"""Two Gaussians that differ along one axis."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, roots_legendre

from .._core.arrays import as_axis
from .._core.threads import TILE_SIZE, spans, tracked
from .._core.types import Array, Seed
from .._core.validation import as_integer, as_real, as_rng, check_choice, check_flags
from ..sphere._quadrature import latitude_reach
from ..sphere._sampling import as_row_count

_QUADRATURE_NODES = 400


@dataclass(frozen=True, eq=False, init=False)
class GaussianPair:
    """μ = N(0, I), and ν the same but for its variance v along `axis`: the pair of Figure 4.

    Exact values are for ReLU features with bias, and for p = 1.

    Args:
        dim: the dimension d.
        variance: v, above 0.
        axis: a (d,) vector; the last coordinate axis by default.

    See Also:
        `sepmetrics.experiments.sweep` draws the same kind of figure for a pair of your own.

    References:
        Domingo-Enrich and Mroueh (2021), arXiv:2106.05739, Figure 4.

    >>> pair = GaussianPair(100)
    >>> round(pair.max_sliced_wasserstein() / pair.sliced_wasserstein())
    151
    """

    dim: int
    variance: float
    axis: Array = field(repr=False)
    bias: ClassVar[bool] = True

    def __init__(self, dim: int, *, variance: float = 0.1, axis: ArrayLike | None = None) -> None:
        dim, variance = as_integer("dim", dim, 1), as_real("variance", variance)
        if variance <= 0:
            raise ValueError(f"variance must be positive, got {variance!r}")
        vars(self).update(dim=dim, variance=variance, axis=as_axis(axis, dim))

    def sample(
        self, n: int, *, coupled: bool = False, rng: Seed = None, progress: bool = False
    ) -> tuple[Array, Array]:
        """Draw x from μ and y from ν, each (n, dim).

        Args:
            n: the number of rows.
            coupled: whether row i of y is row i of x, rescaled along the axis. Both laws are kept,
                and gaps are far less noisy. If so, pass `paired=True` to estimators.
            rng: a seed or a NumPy Generator.
            progress: whether to show a progress bar.

        >>> GaussianPair(3).sample(5, rng=0)[1].shape
        (5, 3)
        """
        n, rng = as_row_count(n, self.dim, samples=2), as_rng(rng)
        check_flags(coupled=coupled)
        x, y = np.empty((n, self.dim)), np.empty((n, self.dim))
        for rows in tracked(spans(n, max(1, TILE_SIZE // self.dim)), progress):
            rng.standard_normal(out=x[rows])
            y[rows] = x[rows] if coupled else rng.standard_normal(out=y[rows])
            y[rows] += np.outer((math.sqrt(self.variance) - 1) * (y[rows] @ self.axis), self.axis)
        return x, y

    def f1_ipm(self) -> float:
        """The exact F1 = |1 − √v| / √(2π), equation (4).

        >>> round(GaussianPair(10).f1_ipm(), 4)
        0.2728
        """
        return abs(1 - math.sqrt(self.variance)) / math.sqrt(2 * math.pi)

    def max_sliced_wasserstein(self) -> float:
        """The exact max-sliced W_1 = |1 − √v| √(2/π), equation (16).

        >>> round(GaussianPair(10).max_sliced_wasserstein(), 4)
        0.5456
        """
        return abs(1 - math.sqrt(self.variance)) * math.sqrt(2 / math.pi)

    def sliced_wasserstein(self) -> float:
        """The exact sliced W_1 = √(2/π) E|1 − ρ|, equation (17), by quadrature.

        ρ = √(1 − (1 − v) u²) is the deviation of ν along a uniform ξ, with u = ⟨ξ, axis⟩.

        >>> round(GaussianPair(10).sliced_wasserstein(), 4)
        0.0384
        """
        deviations, weights = self._deviations()
        return math.sqrt(2 / math.pi) * float(weights @ np.abs(1 - deviations))

    def f2_ipm(self, measure: str = "uniform") -> float:
        """The exact F2 = √(E [m(cos φ, sin φ) − m(ρ cos φ, sin φ)]²), equation (3), by quadrature.

        m(s, β) = E (s Z + β)₊ for standard normal Z, and a feature is θ = (cos φ · ξ, sin φ).

        Args:
            measure: the law of θ, `"uniform"` or `"arcsine"` (equation (19)).

        >>> round(GaussianPair(10).f2_ipm(), 4)
        0.0283
        """
        check_choice("measure", measure, ("uniform", "arcsine"))
        deviations, weights = self._deviations()
        # The gap is even in the bias, so half of the range of φ is enough.
        angles, angle_weights = _cosine_rule(self.dim - 1 if measure == "uniform" else 0)
        scales, offsets = np.cos(angles), np.sin(angles)
        gaps = _relu_mean(scales, -offsets) - _relu_mean(deviations[:, None] * scales, -offsets)
        return math.sqrt(weights @ gaps**2 @ angle_weights)

    def _deviations(self) -> tuple[Array, Array]:
        """Nodes ρ and their probabilities."""
        if self.dim == 1:
            return np.sqrt([self.variance]), np.ones(1)
        angles, weights = _cosine_rule(self.dim - 2)
        return np.hypot(np.cos(angles), math.sqrt(self.variance) * np.sin(angles)), weights


def _cosine_rule(power: int) -> tuple[Array, Array]:
    """Gauss–Legendre nodes and probabilities for the density ∝ cos^power on (0, π/2)."""
    end = latitude_reach(power)
    nodes, weights = roots_legendre(_QUADRATURE_NODES)
    angles = end * (nodes + 1) / 2
    weights = weights * np.cos(angles) ** power
    return angles, weights / weights.sum()


def _relu_mean(deviation: Array, mean: Array) -> Array:
    ratio = mean / deviation
    return deviation * np.exp(-(ratio**2) / 2) / math.sqrt(2 * math.pi) + mean * ndtr(ratio)
