"""The paper's learned neuron, with a periodic activation: cos(⟨θ, x⟩ + φ) on whitened rows.

The mean of its Bayes factor over a prior on θ has expectation at most 1 under the null hypothesis.
The search only says where to sample that mean, by importance, so it may use every row and label.
"""

import math

import numpy as np
from scipy.special import gammaln, logsumexp

from ..._core.threads import spans, thread_map
from ..._core.types import Array
from ..._resampling.battery.pooling import log_factors
from ..._resampling.swaps import Swaps
from ..._search.geometry import normalised
from ..pooled import Pooled, Projection
from .evidence import Evidence

# In more dimensions random starts no longer come near a hidden axis.
MAX_DIM = 24
# |θ| is log-uniform in the first range a priori, and the search starts in the second.
_FREQUENCIES, _STARTS_BETWEEN = (0.5, 16.0), (1.0, 4.5)
# Starts grow threefold with each dimension up to the most, and the best eighth of them ascend.
_LEAST_STARTS, _MOST_STARTS, _ASCENDING = 32, 4096, 8
# After each so many steps the worse half is dropped.
_STEPS, _FINALISTS, _FINAL_STEPS = 3, 8, 6
# The rows for all starts, and for the finalists. More find a fainter wave, and take longer.
_SEARCH_ROWS, _FINAL_ROWS = 12_000, 100_000
# The prior variance of the z-score's mean. Only a large one can pay for a direction.
_SIGNAL = 50.0
_PHASES, _DRAWS = 12, 32
_TILE_SIZE = 2**17


def evidence(pooled: Pooled, swaps: Swaps, rng: np.random.Generator) -> Evidence:
    cloud, dim = pooled.cloud, pooled.cloud.whiten.shape[1]
    count = min(_LEAST_STARTS * 3 ** (dim - 1), _MOST_STARTS)
    # Few dimensions leave room to try finer waves.
    low, high = _STARTS_BETWEEN[0], max(_STARTS_BETWEEN[1], min(24 / dim, _FREQUENCIES[1]))
    thetas = normalised(rng.standard_normal((count, dim))) * rng.uniform(low, high, (count, 1))
    some, swaps = swaps.first(_SEARCH_ROWS), swaps.first(_FINAL_ROWS)
    gaps = _Gaps(cloud.white(some.rows), some.weights)
    thetas = gaps.best(thetas.astype(np.float32), count // _ASCENDING)
    while len(thetas) > _FINALISTS:
        thetas = gaps.best(gaps.ascended(thetas, _STEPS), len(thetas) // 2)
    gaps = _Gaps(cloud.white(swaps.rows), swaps.weights)
    theta = gaps.best(gaps.ascended(thetas, _FINAL_STEPS), 1)[0].astype(np.float64)

    # On whitened rows the log Bayes factor falls from its peak as z² |θ − θ₀|² / 2.
    width = 1 / math.sqrt(max(2 * _log_factors(theta[None], gaps.points, swaps)[0], 4.0))
    draws = theta + width * rng.standard_normal((_DRAWS, dim))
    # θ and −θ are one wave, so the draws' density is that of both.
    squares = [((draws - sign * theta) ** 2).sum(axis=1) for sign in (1, -1)]
    log_density = logsumexp(-np.array(squares) / (2 * width**2), axis=0) - math.log(2)
    log_density -= dim * math.log(width * math.sqrt(2 * math.pi))
    terms = _log_factors(draws, gaps.points, swaps) + _log_prior(draws) - log_density
    log_mean = float(logsumexp(terms)) - math.log(_DRAWS)
    return Evidence(-log_mean, lambda: Projection(cloud.along(theta)))


class _Gaps:
    """The gap in the samples' characteristic functions, Σ weight · exp(i ⟨θ, x⟩)."""

    def __init__(self, points: Array, weights: Array) -> None:
        self.points = points
        self._weighted = np.column_stack([weights, points * weights[:, None]])

    def _sums(self, thetas: Array, columns: int) -> Array:
        """(2, thetas, columns): cosines and sines, times the weight and then each coordinate."""

        def of(rows: slice) -> Array:
            angles, weighted = thetas @ self.points[rows].T, self._weighted[rows, :columns]
            return np.array([np.cos(angles) @ weighted, np.sin(angles, out=angles) @ weighted])

        tiles = spans(len(self.points), max(64, _TILE_SIZE // len(thetas)))
        return np.sum(list(thread_map(of, tiles)), axis=0)

    def best(self, thetas: Array, count: int) -> Array:
        return thetas[np.argsort(-(self._sums(thetas, 1) ** 2).sum(axis=(0, 2)))[:count]]

    def ascended(self, thetas: Array, steps: int) -> Array:
        """The logarithm of its modulus is near −|θ − θ₀|² / 2, so Newton's step is its gradient."""
        for _ in range(steps):
            cosines, sines = self._sums(thetas, 1 + thetas.shape[1])
            gradient = sines[:, :1] * cosines[:, 1:] - cosines[:, :1] * sines[:, 1:]
            gradient /= cosines[:, :1] ** 2 + sines[:, :1] ** 2 + np.float32(1e-12)
            thetas = (
                thetas + 0.8 * gradient / np.maximum(np.linalg.norm(gradient, axis=1), 1)[:, None]
            )
        return thetas


def _log_factors(thetas: Array, points: Array, swaps: Swaps) -> Array:
    """For each θ, averaged over the phases."""
    angles = points @ thetas.T.astype(np.float32)
    cosines, sines = (swaps.differences(f(angles)).astype(np.float64) for f in (np.cos, np.sin))
    phases = np.pi * np.arange(_PHASES)[:, None] / _PHASES
    a, b = np.cos(phases), np.sin(phases)
    squares = (
        a * a * (cosines**2).sum(0)
        + 2 * a * b * (cosines * sines).sum(0)
        + b * b * (sines**2).sum(0)
    )
    z = (a * cosines.sum(0) + b * sines.sum(0)) / np.sqrt(np.abs(squares) + 1e-12)
    return logsumexp(log_factors(z, _SIGNAL), axis=0) - math.log(_PHASES)


def _log_prior(thetas: Array) -> Array:
    dim, radii, (low, high) = thetas.shape[1], np.linalg.norm(thetas, axis=1), _FREQUENCIES
    log_sphere = math.log(2) + dim / 2 * math.log(math.pi) - gammaln(dim / 2)
    density = -dim * np.log(radii) - log_sphere - math.log(math.log(high / low))
    return np.where((radii >= low) & (radii <= high), density, -np.inf)
