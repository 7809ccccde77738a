"""Squared F2 metrics, by their kernels or by features."""

import numpy as np

from ..._core.samples import TwoSamples
from ..._core.types import Array, Vectorised
from ..._formulas.estimates import u_statistic
from ..._sums.activation import activate
from ..._sums.features import feature_sums
from ..._sums.kernels import KernelTile, quadratic_forms


def _contrasts(samples: TwoSamples) -> Array:
    """The weight of a row in a gap of means, by its label."""
    return np.array([-1 / len(samples.y), 1 / len(samples.x)])


def kernel_gap_squares(
    samples: TwoSamples, tile: KernelTile, labels: Array, progress: bool = False
) -> Array:
    """`tile` is over the pooled rows."""
    return quadratic_forms(tile, labels, progress, levels=_contrasts(samples))[0]


def feature_gaps(
    samples: TwoSamples,
    activation: Vectorised,
    thetas: Array,
    labels: Array,
    progress: bool = False,
) -> Array:
    """(resamples, features)."""
    contrasts = _contrasts(samples)

    def reduce(rows: slice, _: slice, z: Array) -> Array:
        return np.dot(contrasts[labels[rows]].T, activate(activation, z))

    return feature_sums([samples.pooled()], thetas, reduce, progress)


def stein_squares(tile: KernelTile, signs: Array, progress: bool = False) -> tuple[Array, float]:
    """The U-statistic of the signed Stein kernel, and the mean of its diagonal."""
    n = len(signs)
    forms, diagonal = quadratic_forms(tile, signs, progress)
    return u_statistic(forms / n**2, diagonal.sum() / n**2, np.full(n, 1 / n)), diagonal.mean()


def studentised_stein_squares(tile: KernelTile, subsets: Array) -> Array:
    """The U-statistic of each 0/1 subset of the rows, over its deviation under sign flips."""
    sums, diagonal = quadratic_forms(tile, subsets)
    squares, _ = quadratic_forms(lambda rows, columns: tile(rows, columns) ** 2, subsets)
    variances = 2 * (squares - diagonal**2 @ subsets)
    return (sums - diagonal @ subsets) / np.sqrt(np.maximum(variances, 1e-300))
