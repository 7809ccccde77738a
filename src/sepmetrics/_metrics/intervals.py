"""Confidence intervals for a mean over rows, which is what a held-out F1 is."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from .._core.samples import TwoSamples
from .._core.types import Array
from .._core.validation import as_real

MIN_ROWS = 4


def as_confidence_level(level: Any, holdout: float | None = None) -> float | None:
    """A learned metric also gives its `holdout`."""
    if level is None:
        return None
    if not 0 < as_real("confidence_level", level) < 1:
        raise ValueError(f"confidence_level must be between 0 and 1, such as 0.95, got {level!r}")
    if holdout == 0:
        raise ValueError(
            "confidence_level needs holdout above 0, such as 0.5: a direction that was chosen on "
            "the same rows has no honest interval"
        )
    return float(level)


def check_rows(*weights: Array) -> None:
    if (rows := min(1 / (w @ w) for w in weights)) < MIN_ROWS - 1e-9:
        raise ValueError(
            f"confidence_level needs at least {MIN_ROWS} rows of like weight in each sample, not "
            f"counting those that a direction is fitted on; got {rows:.3g}"
        )


def t_quantile(level: float, freedom: float) -> float:
    return float(stdtrit(max(freedom, 1), (1 + level) / 2))


class RowMean(NamedTuple):
    """A sum of weighted means, with its variance, third cumulant and degrees of freedom."""

    value: float
    variance: float
    cumulant: float
    freedom: float

    def margins(self, level: float, extra_variance: float = 0.0) -> tuple[float, float]:
        """Below and above the value. Skewed terms widen the side that their rare values are on."""
        t, deviation = t_quantile(level, self.freedom), math.sqrt(self.variance + extra_variance)
        skew = (2 * t * t + 1) / 6 * self.cumulant / (deviation**2 or 1.0)
        return t * deviation + max(-skew, 0), t * deviation + max(skew, 0)


def row_mean(*parts: tuple[Array, Array]) -> RowMean:
    """Of independent (values, weights), each with weights that sum to 1."""
    value = cumulant = 0.0
    variances, freedoms = [], []
    for values, weights in parts:
        mean, overlap = weights @ values, weights @ weights
        terms = weights * (values - mean)
        value, cumulant = value + mean, cumulant + np.sum(terms**3)
        variances.append(terms @ terms / max(1 - overlap, 1e-12))
        freedoms.append(max(overlap**2 / np.sum(weights**4) - 1, 1))
    shares = np.array(variances) / (sum(variances) or 1.0)
    freedom = 1 / np.sum(shares**2 / freedoms) if shares.any() else sum(freedoms)
    return RowMean(float(value), float(sum(variances)), float(cumulant), float(freedom))


def sum_of_means(samples: TwoSamples, x_values: Array, y_values: Array) -> RowMean:
    if samples.paired:
        return row_mean((x_values + y_values, samples.x.weights))
    return row_mean((x_values, samples.x.weights), (y_values, samples.y.weights))


def held_out_interval(
    mean: RowMean, extent: float, level: float, *weights: Array
) -> tuple[float, float]:
    """`extent` is the range of the terms on all rows, fitted or held out.

    The held-out rows may all have missed a rare feature, so there is room for one more such term.
    """
    check_rows(*weights)
    unseen = extent * max(float(w @ w) for w in weights)
    below, above = mean.margins(level, unseen**2 / 2)
    return mean.value - below, mean.value + above
