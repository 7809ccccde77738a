"""Metrics between Gaussians on a line, and moments of a uniform direction."""

import math

import numpy as np
from scipy.special import ndtr

from .._core.activations import Activation
from .._core.types import Array

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(16)


def feature_mean(activation: Activation, mean: Array, deviation: Array) -> Array:
    """E σ(mean + deviation · Z), for a standard normal Z."""

    def positive_part(mean: Array) -> Array:
        ratio = np.clip(mean / np.maximum(deviation, 1e-12 * np.abs(mean) + 1e-300), -30, 30)
        density = np.exp(-ratio * ratio / 2) / math.sqrt(2 * math.pi)
        powers = [ndtr(ratio)]
        for k in range(1, activation.alpha + 1):
            lower = (k - 1) * deviation**2 * powers[k - 2] if k > 1 else deviation * density
            powers.append(mean * powers[k - 1] + lower)
        return powers[-1]

    above = activation.a * positive_part(mean)
    return above + activation.b * positive_part(-mean) if activation.b else above


def transport_cost(shift: Array, stretch: Array, p: float) -> Array:
    """W_p^p = E|shift + stretch · Z|^p, by a Gauss–Hermite rule that is exact for even p < 32."""
    return np.abs(shift[:, None] + stretch[:, None] * _NODES) ** p @ (_WEIGHTS / _WEIGHTS.sum())


def coordinate_moment(dim: int, p: float) -> float:
    """E|u|^p, for one coordinate u of a uniform unit vector."""
    logs = math.lgamma((p + 1) / 2) + math.lgamma(dim / 2) - math.lgamma((dim + p) / 2)
    return math.exp(logs) / math.sqrt(math.pi)
