"""Gaussian kernels around landmark rows, at several widths."""

from functools import partial

import numpy as np

from ..._core.threads import thread_map
from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic, Sums, by_block
from ..._search.whitening import PrincipalAxes
from ..cloud import LANDMARKS, bumps, squared_distances
from ..pooled import Pooled, RowWitness

name = "kernels"
# As in the paper, a fixed kernel sees less the more dimensions there are: the second part of the
# weight is divided by d − 1.
_WEIGHT, _LOW_DIM_WEIGHT = 5.0, 40.0
# More widths would leave smaller gaps between them, and each costs an eigendecomposition.
_WIDTHS = 4
# The narrowest reaches this share of the rows. Narrower sees finer detail, in fewer rows.
_NEAR_SHARE = 1 / 128
# Squared widths, in median squared distances: the range of the narrowest, and the widest.
_NARROWEST, _WIDEST = (1 / 4096, 1 / 2), 2.0
# Rows under this share of the mean squared distance apart are copies, and do not set a width.
_COPIES = 1e-4
# So many distances fix their median well enough.
_MEDIAN_DISTANCES = 4096
# As shares of the largest eigenvalue: from the plain MMD to a kernel Fisher discriminant.
_RIDGES = (0.3, 0.02)
# The prior weight of each width and ridge. The second width suits ripples, and the widest shifts.
_PRIORS = ((1.0, 0.5), (4.0, 3.0), (1.0, 1.0), (2.0, 0.5))
# A variance under this share of the largest is float32 rounding.
_ROUNDING = 1e-5


def weight(shape: Shape) -> float:
    return _WEIGHT + _LOW_DIM_WEIGHT / max(shape.dim - 1, 1)


def size(shape: Shape) -> int:
    return _WIDTHS * LANDMARKS


def fit(pooled: Pooled, rng: np.random.Generator) -> Fitted:
    return Kernels(pooled)


class Kernels(Fitted):
    """At each width, Σ s / (s + λ) z² over the kernel's eigenvalues s and eigenfunctions."""

    def __init__(self, pooled: Pooled) -> None:
        self._pooled, cloud = pooled, pooled.cloud
        squares = cloud.sorted_distances
        apart = squares[squares > _COPIES * squares.mean()]
        near = np.median(squares[:, max(1, int(squares.shape[1] * _NEAR_SHARE))])
        middle = np.median(apart[:: 1 + len(apart) // _MEDIAN_DISTANCES])
        narrowest = np.clip(near, *np.multiply(middle, _NARROWEST))
        self._squared_widths = np.geomspace(narrowest, _WIDEST * middle, _WIDTHS).tolist()
        fitted_on = self._squares(cloud.subsample)
        self._spectra = list(thread_map(partial(_spectrum, fitted_on), self._squared_widths))

    def features(self, rows: Array) -> Array:
        return self.block_sums(rows[:, None])

    def block_sums(self, blocks: Array) -> Array:
        squares = self._squares(blocks.ravel())
        return np.hstack(
            [by_block(bumps(squares / width), len(blocks)) for width in self._squared_widths]
        )

    def statistics(self, sums: Sums) -> list[Statistic]:
        statistics, count = [], len(self._pooled.cloud.landmarks)
        for width, (values, vectors) in enumerate(self._spectra):
            own = slice(width * count, (width + 1) * count)
            squares = sums.z_along(vectors, own) ** 2
            for ridge, prior in zip(_RIDGES, _PRIORS[width], strict=True):
                weights = values / (values + ridge)
                witness = partial(self._witness, width, weights, sums.totals[own, 0])
                statistics.append(Statistic(weights @ squares, witness, prior))
        return statistics

    def _squares(self, rows: Array) -> Array:
        return squared_distances(self._pooled.points[rows], self._pooled.cloud.landmarks)

    def _witness(self, width: int, weights: Array, gaps: Array) -> RowWitness:
        vectors = self._spectra[width][1]

        def own_bumps(rows: Array) -> Array:
            return bumps(self._squares(rows) / self._squared_widths[width])

        def values_and_leverage(rows: Array) -> Array:
            along = (own_bumps(rows) - mean) @ vectors
            return np.array([along @ (weights * (gaps @ vectors)), along**2 @ weights])

        mean = own_bumps(self._pooled.cloud.subsample).mean(axis=0)
        values, leverage = np.hstack(self._pooled.by_tile(values_and_leverage))
        return RowWitness(values, leverage=leverage)


def _spectrum(squares: Array, squared_width: float) -> tuple[Array, Array]:
    """Relative eigenvalues, and the maps from bumps to eigenfunctions of unit variance."""
    centred = bumps(squares / squared_width)
    centred -= centred.mean(axis=0)
    # The bumps' covariance is the kernel's operator squared.
    axes = PrincipalAxes.of_rows(centred, _ROUNDING)
    return np.sqrt(axes.variances / axes.variances[-1]), axes.whitening
