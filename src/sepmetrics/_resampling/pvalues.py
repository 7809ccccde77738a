"""From a statistic and its resamples to a p-value. The rule for ties is here, and only here."""

import math

import numpy as np

from .._core.result_types import HypothesisResult
from .._core.types import Array

# The relative rounding of a sum, by its precision. Wider costs power, and narrower the level.
_SINGLE, _DOUBLE = 1e-4, 1e-12
# In float64 a sum's rounding is about this share of `_DOUBLE` times the size of its terms.
_TERM_SHARE = 0.01
# A statistic is raised by this share above the one that it passes, so that the two do not tie.
_MARGIN = 3e-4


def _below(values: Array, ordered: Array, rounding: float, scale: float) -> Array:
    """How many of the ordered statistics are less than each value, and do not tie with it.

    Ties are judged against `scale` too, since a statistic near 0 is all rounding.
    """
    return np.searchsorted(ordered, values - rounding * (np.abs(values) + scale))


def rank_pvalues(values: Array, reference: Array) -> Array:
    """For float32 sums: the share of the reference, observed one included, that reaches each."""
    ordered = np.sort(reference)
    scale = abs(ordered[len(ordered) // 2]) + _SINGLE
    return (len(ordered) - _below(values, ordered, _SINGLE, scale)) / len(ordered)


def observed_pvalue(statistics: Array) -> float:
    """The same for the observed statistic, which comes first."""
    return float(rank_pvalues(statistics[:1], statistics)[0])


def ranked(statistics: Array, scale: float) -> HypothesisResult:
    """Rank the first statistic among the rest. `scale` is the size of the terms in its sum."""
    below = int(_below(statistics[:1], np.sort(statistics), _DOUBLE, _TERM_SHARE * scale)[0])
    pvalue = (len(statistics) - below) / len(statistics)
    return HypothesisResult(float(statistics[0]), pvalue, statistics[1:])


def merged(statistics: Array, count: int, pvalue: float) -> Array:
    """The observed statistic and the `count` largest resampled ones.

    The observed one is raised to the rank of another stage's p-value, if that is the better.
    """
    null = statistics[1:][np.sort(np.argsort(-statistics[1:], kind="stable")[:count])]
    allowed = math.ceil(pvalue * (1 + count)) - 1
    if allowed >= count:
        return np.append(statistics[0], null)
    passed = np.sort(null)[::-1][max(allowed, 0)]
    return np.append(
        max(statistics[0], passed + _MARGIN * (1 + abs(passed) + abs(np.median(null)))), null
    )
