"""What the metrics and the tests return."""

from __future__ import annotations

from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from .activations import preactivations, sigma
from .arrays import as_points
from .types import Array, Columns, Vectorised


@dataclass(frozen=True, eq=False)
class Witness:
    """The signed feature x ↦ sign · σ(⟨θ, x̃⟩). It maps (n, dim) points to (n,) values."""

    theta: Array = field(repr=False)
    dim: int
    sign: float
    activation: Vectorised
    columns: Columns = field(repr=False)

    def __call__(self, points: ArrayLike) -> Array:
        rows = as_points("points", points, self.columns, self.dim)
        return self.sign * sigma(self.activation, preactivations(rows, self.theta))


@dataclass(frozen=True, eq=False)
class F1Result:
    """The result of `f1_ipm`. `float()` gives its value.

    Attributes:
        value: the metric.
        direction: the unit θ, bias last, in the units of x.
        converged: whether the last ascent stopped rising.
        witness: the learned feature as a function of points, higher on x.
        columns: the column names of x, if it had any.
        importance: (d,), each column's squared correlation with the projection, scaled to sum 1.
        interval: (low, high) if a `confidence_level` was given, and otherwise None.
    """

    value: float
    direction: Array = field(repr=False)
    converged: bool
    witness: Witness = field(repr=False)
    columns: Columns = field(repr=False)
    importance: Array | None = field(repr=False)
    interval: tuple[float, float] | None = None

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True, eq=False)
class F1SteinResult:
    """The result of `f1_stein`. `float()` gives its value.

    Attributes:
        value: the discrepancy.
        direction: (d, D), where row i is the unit θ of coordinate i of the test field.
        converged: whether every last ascent stopped rising.
        weights: the unit (d,) vector whose entry i multiplies feature i in the test field.
        interval: (low, high) if a `confidence_level` was given, and otherwise None.
    """

    value: float
    direction: Array = field(repr=False)
    converged: bool
    weights: Array | None = field(repr=False)
    interval: tuple[float, float] | None = None

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True)
class F2Result:
    """The result of `f2_ipm` or `f2_stein`. `float()` gives its value.

    Attributes:
        value: the root of the positive part of `squared`.
        squared: the estimate of F2², which can be negative if it is unbiased.
        method: the one that ran, `"kernel"` or `"features"`.
        monte_carlo_error: the standard error of `value` from the random directions alone.
        interval: (low, high) if a `confidence_level` was given, and otherwise None.
    """

    value: float
    squared: float
    method: str
    monte_carlo_error: float
    interval: tuple[float, float] | None = None

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True)
class SlicedResult:
    """The result of `sliced_wasserstein`. `float()` gives its value.

    Attributes:
        value: the distance.
        monte_carlo_error: the standard error of `value` from the random directions alone.
        interval: (low, high) if a `confidence_level` was given, and otherwise None.
    """

    value: float
    monte_carlo_error: float
    interval: tuple[float, float] | None = None

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True, eq=False)
class MaxSlicedResult:
    """The result of `max_sliced_wasserstein`. `float()` gives its value.

    Attributes:
        value: the distance.
        direction: a unit (d,) vector, or (q, d) orthonormal rows for a subspace.
        converged, columns, importance: as in `F1Result`.
        interval: (low, high) if a `confidence_level` was given, and otherwise None.
    """

    value: float
    direction: Array = field(repr=False)
    converged: bool
    columns: Columns = field(repr=False)
    importance: Array | None = field(repr=False)
    interval: tuple[float, float] | None = None

    def __float__(self) -> float:
        return self.value


@dataclass(frozen=True, eq=False)
class HypothesisResult:
    """The result of `two_sample_test` or `goodness_of_fit_test`.

    Attributes:
        statistic, pvalue: the observed statistic, and the share of all statistics that reach it.
        null_distribution: the resampled statistics.
        direction: in a learned two-sample test, the unit (d,) vector for which `x @ direction` is
            the projection tested. An entry grows as its column's units shrink.
        witness: in the `"f1"` two-sample test, the learned feature.
        columns, importance: in a learned two-sample test, as in `F1Result`.
    """

    statistic: float
    pvalue: float
    null_distribution: Array = field(repr=False)
    direction: Array | None = field(default=None, repr=False)
    witness: Witness | None = field(default=None, repr=False)
    columns: Columns = field(default=None, repr=False)
    importance: Array | None = field(default=None, repr=False)
