"""Projection pursuit: the directions along which rows are least Gaussian.

This is the one-unit fixed-point iteration of FastICA, run from many starts in lockstep.
"""

import numpy as np

from .._core.samples import Sample
from .._core.types import Array
from .geometry import normalised
from .moments import mean_and_covariance, whitening

_STARTS = 128
_ROUNDS = 4
_ROUND_STEPS = 10
# Starts cannot find an axis in fewer than about d² / 4 rows, and 4 d² are plenty.
_MIN_ROWS_PER_SQUARE, _MAX_ROWS_PER_SQUARE = 0.25, 4
_MAX_DIM = 128
# E exp(−Z² / 2) for a standard normal Z.
_GAUSSIAN_CONTRAST = 0.5**0.5


def pursuit_normals(sample: Sample, rng: np.random.Generator) -> Array:
    """The few least Gaussian unit normals of a sample, best first; none if the rows are too few."""
    dim = sample.points.shape[1]
    if not 1 < dim <= _MAX_DIM or len(sample) < _MIN_ROWS_PER_SQUARE * dim**2:
        return np.zeros((0, dim))
    if len(sample) > (enough := max(4096, _MAX_ROWS_PER_SQUARE * dim**2)):
        sample = sample.take(rng.choice(len(sample), enough, replace=False))
    mean, covariance = mean_and_covariance(sample)
    whiten = whitening(mean, covariance)
    if not whiten.size:
        return np.zeros((0, dim))
    white = (sample.points - mean) @ whiten
    return normalised(
        least_gaussian(white, sample.weights, min(_STARTS, max(16, 4 * dim)), rng) @ whiten.T
    )


def least_gaussian(white: Array, weights: Array, starts: int, rng: np.random.Generator) -> Array:
    """Unit directions in whitened rows, best first. Each round drops the worse half."""
    white, weights = white.astype(np.float32), weights.astype(np.float32)
    directions = normalised(rng.standard_normal((starts, white.shape[1])).astype(np.float32))
    for _ in range(_ROUNDS):
        for _ in range(_ROUND_STEPS):
            z = directions @ white.T
            bump = np.exp(z * z / -2) * weights
            slope = z * bump
            step = slope @ white - (bump - z * slope).sum(axis=1, keepdims=True) * directions
            directions = normalised(step + 1e-7 * directions)
        z = directions @ white.T
        order = np.argsort(-np.abs(np.exp(z * z / -2) @ weights - _GAUSSIAN_CONTRAST))
        directions = directions[order[: max(1, len(order) // 2)]]
    return directions.astype(np.float64)
