"""Confidence intervals for a mean over rows, with room for the rows that a sample missed."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from ..._core.samples import TwoSamples
from ..._core.types import Array
from ..._core.validation import as_real

MIN_ROWS = 4
# Tail indices of extra reach for each power above 1. More covers heavier tails, and widens W_p.
_REACH_PER_POWER = 0.5
# A few rare values look like an endless tail. More covers heavier tails, and widens on rare values.
_MAX_GROWTH = 2.5
# Equal rows can give values that differ by this many floats.
_ROUNDING_STEPS = 4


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


class UnseenRows(NamedTuple):
    """A share of a law that its sample may have missed, and how far from the mean it lies."""

    mass: float
    radius: float


def unseen_mass(weight: float, level: float) -> float:
    """The largest share that 1 / weight rows all miss with chance 1 − level: the rule of three."""
    return -math.expm1(weight * math.log1p(-level))


def tail_growth(terms: Array, p: float = 1) -> float:
    """How much larger than the largest term an unseen one may be, from Hill's tail index."""
    top = np.sort(terms)[-math.isqrt(len(terms)) - 1 :]
    if not top[0]:
        return _MAX_GROWTH
    index = np.mean(np.log(top[1:])) - math.log(top[0])
    return math.exp(min((1 + _REACH_PER_POWER * (p - 1)) * index, math.log(_MAX_GROWTH)))


def unseen_rows(
    radii: Array, weights: Array, extent: float, level: float, p: float = 1
) -> list[UnseenRows]:
    """Beyond the sample's own largest term; and at `extent`, where any other row has been seen."""
    terms = weights * radii
    top = terms.argmax()
    return [
        UnseenRows(unseen_mass(weights[top], level), float(radii[top]) * tail_growth(terms, p)),
        UnseenRows(unseen_mass(float(weights @ weights), level), extent),
    ]


def held_out_interval(
    parts: list[tuple[Array, Array]], seen: Array, level: float
) -> tuple[float, float]:
    """For the mean of the first (values, weights), less that of an independent second, if any.

    `seen` holds the values of all rows, fitted or held out.
    """
    check_rows(*(weights for _, weights in parts))
    if np.ptp(seen) <= _ROUNDING_STEPS * np.spacing(np.abs(seen).max()):
        return -math.inf, math.inf
    signed = list(zip((1, -1), parts, strict=False))
    mean = row_mean(*((sign * values, weights) for sign, (values, weights) in signed))

    def margin(side: int, by_rows: float) -> float:
        unseen = (_unseen_rise(side * s * v, w, side * s * seen, level) for s, (v, w) in signed)
        return math.hypot(by_rows, max(unseen))

    below, above = map(margin, (-1, 1), mean.margins(level))
    return mean.value - below, mean.value + above


def _unseen_rise(values: Array, weights: Array, seen: Array, level: float) -> float:
    """What unseen rows could add to a mean. Even a side with no tail gets half of the range."""
    mean = weights @ values
    extent = float(max(seen.max() - mean, np.ptp(seen) / 2))
    rows = unseen_rows(np.maximum(values - mean, 0), weights, extent, level)
    return max(mass * radius for mass, radius in rows)
