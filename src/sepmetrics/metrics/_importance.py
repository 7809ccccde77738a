"""Which columns a learned projection is about."""

import functools
from collections.abc import Callable

import numpy as np

from .._core.samples import TwoSamples
from .._core.types import Array


def importance(samples: TwoSamples, normals: Array) -> Array:
    """Each column's squared correlation with the (q, d) projection, scaled to sum to 1.

    The coefficients are no guide: they grow as a column's units shrink, and they load on columns
    that only cancel noise. The rows are pooled, the two samples with equal mass.
    """
    dim = samples.dim
    # Subtracting a row first leaves a constant column exactly 0.
    origin = samples.x.points[0]

    def mean_of(function: Callable[[Array, Array], Array]) -> Array:
        parts = (
            function(sample.points[rows] - origin, sample.weights[rows].astype(origin.dtype) / 2)
            for sample in (samples.x, samples.y)
            for rows in sample.tiles()
        )
        return functools.reduce(np.add, parts, np.zeros(dim))

    def second_moments(rows: Array, weights: Array) -> Array:
        rows -= centre.astype(rows.dtype)
        lines = normals.astype(rows.dtype) @ rows.T
        return np.vstack([weights @ (rows * rows), (lines * weights) @ rows])

    centre = mean_of(lambda rows, weights: weights @ rows)
    moments = mean_of(second_moments)
    variances, covariances = moments[0], moments[1:]
    explained = covariances * (np.linalg.pinv(covariances @ normals.T) @ covariances)
    shares = np.maximum(explained.sum(axis=0), 0) / np.where(variances > 0, variances, np.inf)
    return shares / shares.sum() if shares.any() else np.full(dim, 1 / dim)
