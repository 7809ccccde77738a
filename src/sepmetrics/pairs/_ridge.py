"""A Gaussian, and the same with any other law along one axis."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from .._core.activations import RELU, check_vectorised
from .._core.arrays import as_axis
from .._core.threads import TILE_SIZE, spans, tracked
from .._core.types import Array, Seed, Vectorised
from .._core.validation import as_integer, as_rng, check_choice, check_flags
from ..sphere._sampling import as_row_count
from ._ridge_laws import RidgeLaws, quantiles


@dataclass(frozen=True, eq=False, init=False)
class RidgePair:
    """μ = N(0, I), and ν the same but for the law of ⟨y, axis⟩. Figure 4 has a narrower Gaussian.

    Exact values are for p = 1. They have six digits or are refused, as those of `ZonalPair`.

    Args:
        law: a SciPy law of one number, continuous or discrete, with its parameters given, such as
            `scipy.stats.laplace(scale=0.5)`.
        dim: the dimension d.
        axis: a (d,) vector; the last coordinate axis by default.

    See Also:
        `sepmetrics.experiments.sweep` draws the paper's figure for such a pair.

    >>> from scipy.stats import laplace
    >>> pair = RidgePair(laplace(scale=0.5**0.5), 30)
    >>> round(pair.f1_ipm() / pair.f2_ipm())
    119
    """

    law: Any = field(repr=False)
    dim: int
    axis: Array = field(repr=False)
    bias: ClassVar[bool] = True

    def __init__(self, law: Any, dim: int, *, axis: ArrayLike | None = None) -> None:
        dim = as_integer("dim", dim, 1)
        try:
            median = quantiles(law, np.array(0.5))
        except (AttributeError, TypeError) as error:
            raise ValueError(
                "law must be a SciPy law of one number with its parameters given, such as "
                f"scipy.stats.t(5), got {law!r}"
            ) from error
        if median.ndim or not np.isfinite(median):
            raise ValueError(
                f"law must have one valid value for each parameter: its median is {median}"
            )
        vars(self).update(law=law, dim=dim, axis=as_axis(axis, dim))

    def sample(
        self, n: int, *, coupled: bool = False, rng: Seed = None, progress: bool = False
    ) -> tuple[Array, Array]:
        """Draw x from μ and y from ν, each (n, dim).

        Args:
            n: the number of rows.
            coupled: whether row i of y is row i of x, moved along the axis to the same quantile.
                If so, pass `paired=True` to estimators.
            rng: a seed or a NumPy Generator.
            progress: whether to show a progress bar.

        >>> from scipy.stats import uniform
        >>> bool(RidgePair(uniform(), 3).sample(50, rng=0)[1][:, -1].min() > 0)
        True
        """
        n, rng = as_row_count(n, self.dim, samples=2), as_rng(rng)
        check_flags(coupled=coupled)
        x = rng.standard_normal((n, self.dim))
        y = x.copy() if coupled else rng.standard_normal(x.shape)
        for rows in tracked(spans(n, max(1, TILE_SIZE // self.dim)), progress):
            heights = y[rows] @ self.axis
            y[rows] -= np.outer(heights, self.axis)
            y[rows] += np.outer(quantiles(self.law, ndtr(heights)), self.axis)
        return x, y

    def f1_ipm(self, activation: Vectorised = RELU, *, bias: bool = True) -> float:
        """The exact F1, equation (4): the largest gap over the angle to the axis, and the offset.

        Args:
            activation: σ, an `Activation` or any vectorised callable.
            bias: whether features have an offset.

        >>> from scipy.stats import norm
        >>> round(RidgePair(norm(scale=0.1**0.5), 10).f1_ipm(), 4)
        0.2728
        """
        check_vectorised(activation)
        check_flags(bias=bias)
        return RidgeLaws(self.law, self.dim, activation).f1_ipm(activation, bool(bias))

    def f2_ipm(
        self, measure: str = "uniform", *, activation: Vectorised = RELU, bias: bool = True
    ) -> float:
        """The exact F2, equation (3): the root mean square of that gap.

        Args:
            measure: the law of θ, `"uniform"` or `"arcsine"` (equation (19)).
            activation: σ, an `Activation` or any vectorised callable.
            bias: whether features have an offset.

        >>> from scipy.stats import norm
        >>> round(RidgePair(norm(scale=0.1**0.5), 10).f2_ipm(), 4)
        0.0283
        """
        check_choice("measure", measure, ("uniform", "arcsine"))
        check_vectorised(activation)
        check_flags(bias=bias)
        if measure == "arcsine" and not bias:
            raise ValueError("measure='arcsine' is a law of the bias, so it needs bias=True")
        return RidgeLaws(self.law, self.dim, activation).f2_ipm(measure, bool(bias))

    def sliced_wasserstein(self) -> float:
        """The exact sliced W_1, equation (17).

        >>> from scipy.stats import norm
        >>> round(RidgePair(norm(scale=0.1**0.5), 10).sliced_wasserstein(), 4)
        0.0384
        """
        return RidgeLaws(self.law, self.dim, RELU).sliced_wasserstein()

    def max_sliced_wasserstein(self) -> float:
        """The exact max-sliced W_1, equation (16), which is the W_1 along the axis.

        >>> from scipy.stats import norm
        >>> round(RidgePair(norm(loc=2), 10).max_sliced_wasserstein(), 6)
        2.0
        """
        # Any other line shrinks both heights and adds the same noise to them.
        return RidgeLaws(self.law, 1, RELU).max_sliced_wasserstein()
