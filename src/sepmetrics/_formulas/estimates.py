"""U-statistics and standard errors."""

import math

from .._core.types import Array


def u_statistic(plug_in: Array, diagonal: Array, weights: Array) -> Array:
    """Turn Σ_ij w_i w_j h_ij into its unbiased form, given the diagonal Σ_i w_i² h_ii."""
    return (plug_in - diagonal) / (1 - weights @ weights)


def standard_error(terms: Array) -> float:
    """Of the mean. One term says nothing of its spread, so the error is then infinite."""
    if len(terms) < 2:
        return math.inf if terms.any() else 0.0
    return float(terms.std(ddof=1)) / math.sqrt(len(terms))


def root_of_mean(terms: Array, p: float) -> tuple[float, float]:
    """The p-th root of the mean's positive part, and its standard error.

    The delta method blows up at 0, where the root of the mean's own error takes over.
    """
    mean, error = max(float(terms.mean()), 0.0), standard_error(terms)
    linearised = error * mean ** (1 / p - 1) / p if mean else math.inf
    return mean ** (1 / p), min(linearised, error ** (1 / p))
