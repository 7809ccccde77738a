"""The closed-form kernel of uniform features, equation (1)."""

import math
from typing import NamedTuple

import numpy as np

from .._core.activations import Activation
from .._core.types import Array


class Polar(NamedTuple):
    """The unit rows and the norms of x̃."""

    units: Array
    norms: Array

    def take(self, rows: slice) -> "Polar":
        return Polar(self.units[rows], self.norms[rows])


def polar(points: Array, bias: bool) -> Polar:
    """In float64. A zero row stays zero."""
    lifted = np.hstack([points, np.ones((len(points), int(bias)))], dtype=np.float64)
    norms = np.linalg.norm(lifted, axis=1)
    lifted /= np.where(norms > 0, norms, 1)[:, None]
    return Polar(lifted, norms)


def feature_kernel(activation: Activation, x: Polar, y: Polar) -> Array:
    """k(x, y) = (‖x̃‖ ‖ỹ‖)^α ψ(cosine), for each row of x and each row of y."""
    (psi,) = profile(activation, x.units.shape[1], snapped(x.units @ y.units.T))
    return psi * (x.norms**activation.alpha)[:, None] * y.norms**activation.alpha


def snapped(cosines: Array) -> Array:
    """Cosines within rounding of ±1 made exact, since arccos magnifies their error."""
    edge = 1 - 8 * np.finfo(np.float64).eps
    cosines[cosines > edge] = 1
    cosines[cosines < -edge] = -1
    return cosines


def profile(activation: Activation, width: int, cosines: Array, order: int = 0) -> list[Array]:
    """ψ and its first `order` derivatives, where k = (‖x̃‖ ‖ỹ‖)^α ψ(cosine) in R^width."""
    alpha, a, b = activation.alpha, activation.a, activation.b
    normaliser = 2 * math.pi * math.prod(width + 2.0 * j for j in range(alpha))
    sines, angles = np.sqrt((1 - cosines) * (1 + cosines)), np.arccos(cosines)
    same = _arc_cosine(alpha, cosines, sines, math.pi - angles, order)
    terms = [(a * a + b * b) / normaliser * term for term in same]
    if a and b:
        for j, term in enumerate(_arc_cosine(alpha, -cosines, sines, angles, order)):
            terms[j] += (-1) ** j * 2 * a * b / normaliser * term
    return terms


def _arc_cosine(alpha: int, cosines: Array, sines: Array, rest: Array, order: int) -> list[Array]:
    """J_α and its derivatives in the cosine, to an order of at most α + 1. `rest` is π − φ."""
    j = {0: rest}
    for n in range(alpha):
        lower = n * n * sines * sines * j[n - 1] if n else sines
        j[n + 1] = (2 * n + 1) * cosines * j[n] + lower
    if order > alpha:
        # J_0′ = 1 / sin φ only ever multiplies a factor that vanishes like sin² φ.
        j[-1] = 1 / np.where(sines > 0, sines, np.inf)
    return [j[alpha]] + [
        math.perm(alpha, min(k, alpha)) ** 2 * j[alpha - k] for k in range(1, order + 1)
    ]
