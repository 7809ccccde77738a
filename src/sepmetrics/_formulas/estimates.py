"""U-statistics and standard errors."""

import math

import numpy as np
from scipy.special import logsumexp

from .._core.types import Array, Tensor

_TAIL = 16
_NODES, _WEIGHTS = np.polynomial.laguerre.laggauss(16)


def u_statistic(plug_in: Tensor, diagonal: Tensor, weights: Tensor) -> Tensor:
    """Turn Σ_ij w_i w_j h_ij into its unbiased form, given the diagonal Σ_i w_i² h_ii."""
    return (plug_in - diagonal) / (1 - (weights * weights).sum(axis=-1))


def standard_error(terms: Array) -> float:
    """Of the mean. One term says nothing of its spread, so the error is then infinite."""
    if len(terms) < 2:
        return math.inf if terms.any() else 0.0
    return float(terms.std(ddof=1)) / math.sqrt(len(terms))


def root_of(mean: float, error: float, p: float) -> tuple[float, float]:
    """The p-th root of a mean's positive part, and its standard error.

    The delta method blows up at 0, where the root of the mean's own error takes over.
    """
    mean = max(mean, 0.0)
    linearised = error * mean ** (1 / p - 1) / p if mean else math.inf
    return mean ** (1 / p), min(linearised, error ** (1 / p))


def unseen_excess(distances: Array, p: float) -> float:
    """How much one more distance, beyond the largest, would add to their p-th power mean.

    A high power rests on directions too rare to be among those drawn, which the spread of the
    others cannot show. The tail is taken as exponential, at the rate of the top few distances.
    """
    top = np.sort(distances)[-_TAIL - 1 :]
    if len(distances) <= _TAIL or not top[-1]:
        return 0.0
    beyond = 1 + _NODES * np.mean(top[1:] - top[0]) / top[-1]
    total = np.sum((distances / top[-1]) ** p)
    log_ratio = np.logaddexp(0, logsumexp(p * np.log(beyond), b=_WEIGHTS) - math.log(total))
    return float(top[-1] * (total / len(distances)) ** (1 / p) * np.expm1(log_ratio / p))
