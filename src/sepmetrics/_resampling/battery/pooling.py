"""Pooling z-scores: by their squares, as an F2, or by a soft maximum, as an F1."""

import numpy as np

from ..._core.types import Array
from ..combining import log_mean_exp

# The prior variance of a z-score's mean, in a feature that differs. More favours a lone large one.
SIGNAL = 12.0


def log_factors(z: Array, signal: float | Array = SIGNAL) -> Array:
    """The log Bayes factor of N(0, 1 + signal) against N(0, 1). Its exponential has mean 1."""
    return z * z * np.float32(signal / (2 + 2 * signal)) - np.float32(np.log1p(signal) / 2)


def soft_maximum(z: Array, signal: float = SIGNAL) -> Array:
    return log_mean_exp(log_factors(z, signal))


def sum_of_squares(z: Array) -> Array:
    return np.einsum("ij,ij->j", z, z)


def largest(z: Array) -> int:
    """The feature whose observed z-score is furthest from 0."""
    return int(np.abs(z[:, 0]).argmax())
