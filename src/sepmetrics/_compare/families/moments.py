"""The gap in the whitened means, and the matrix of gaps in the second moments."""

import functools
import math
from functools import partial

import numpy as np

from ..._core.threads import spans, thread_map
from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic, Sums
from ..._resampling.battery.pooling import largest, soft_maximum, sum_of_squares
from ..cloud import MAX_RANK
from ..pooled import Pooled, Projection, RowWitness

name = "moments"
_WEIGHT = 2.0
# The prior weight of a change along one axis, as in the paper, beside 1 for each other statistic.
_ONE_AXIS = 2.5
# Squaring the matrix so many times gives its Schatten 64-norm, close to its largest eigenvalue.
_SQUARINGS = 5
# Resamples whose matrices are held at once.
_BATCH = 32
# From so many rows in a block, its Gram matrix is quicker than the products of each row.
_GRAM_ROWS = 4


def weight(shape: Shape) -> float:
    return _WEIGHT * (shape.dim > 1)


def size(shape: Shape) -> int:
    return math.comb(min(shape.dim, MAX_RANK) + 2, 2)


def fit(pooled: Pooled, rng: np.random.Generator) -> Fitted:
    return Moments(pooled)


def products(rows: Array, *factors: Array) -> Array:
    """Column k is the product of the columns factor[k] of `rows`."""
    columns = np.ascontiguousarray(rows.T)
    return functools.reduce(np.multiply, (columns[factor] for factor in factors)).T


class Moments(Fitted):
    """Of the coordinates; or where those are too many, of the whitened axes."""

    def __init__(self, pooled: Pooled) -> None:
        self._cloud = cloud = pooled.cloud
        self._by_column = pooled.shape.dim <= MAX_RANK
        self._points = cloud.points if self._by_column else cloud.white()
        self._dim = self._points.shape[1]
        self._whiten = cloud.whiten if self._by_column else np.eye(self._dim, dtype=np.float32)
        self._pairs = np.triu_indices(self._dim)

    def features(self, rows: Array) -> Array:
        points = self._points[rows]
        return np.vstack([points.T, products(points, *self._pairs).T]).T

    def block_sums(self, blocks: Array) -> Array:
        if blocks.shape[1] < _GRAM_ROWS:
            return super().block_sums(blocks)
        points = self._points[blocks]
        grams = (points.transpose(0, 2, 1) @ points).reshape(len(blocks), -1)
        return np.hstack(
            [points.sum(axis=1), grams.take(self._pairs[0] * self._dim + self._pairs[1], axis=1)]
        )

    def statistics(self, sums: Sums) -> list[Statistic]:
        totals, means = sums.totals, slice(self._dim)
        batches = spans(totals.shape[1], _BATCH)
        frobenius, spectral = np.hstack(
            list(thread_map(lambda batch: _norms(self._matrices(totals[:, batch])), batches))
        )
        statistics = [
            Statistic(
                sum_of_squares(sums.z_along(self._whiten, means)),
                lambda: Projection(self._cloud.along(totals[means, 0] @ self._whiten)),
            ),
            Statistic(frobenius, partial(self._matrix_witness, totals, False)),
            Statistic(spectral, partial(self._matrix_witness, totals, True), _ONE_AXIS),
        ]
        if self._by_column:
            z = sums.z[self._dim :][np.not_equal(*self._pairs)]
            statistics.append(Statistic(soft_maximum(z), partial(self._pair_witness, z)))
        return statistics

    def _pair_witness(self, z: Array) -> RowWitness:
        pair = tuple(int(side[largest(z)]) for side in np.triu_indices(self._dim, 1))
        return RowWitness(self._points[:, pair].prod(axis=1), pair)

    def _matrix_witness(self, totals: Array, one_axis: bool) -> RowWitness:
        values, vectors = np.linalg.eigh(self._matrices(totals[:, :1])[0])
        if one_axis or (values**2).max() > (values**2).sum() / 2:
            return Projection(self._cloud.along(vectors[:, np.abs(values).argmax()]))
        return RowWitness((self._cloud.white() @ vectors) ** 2 @ values)

    def _matrices(self, totals: Array) -> Array:
        """(resamples, rank, rank), whitened."""
        place = np.zeros((self._dim, self._dim), dtype=int)
        place[self._pairs] = place.T[self._pairs] = np.arange(self._dim, len(totals))
        return self._whiten.T @ np.ascontiguousarray(totals.T).take(place, axis=1) @ self._whiten


def _norms(matrices: Array) -> Array:
    """The Frobenius norm of each, and nearly its spectral norm."""
    sizes = []
    for step in range(_SQUARINGS + 1):
        matrices = matrices @ matrices if step else matrices
        norm = np.sqrt(np.einsum("bij,bij->b", matrices, matrices)) + np.float32(1e-20)
        matrices = matrices / norm[:, None, None]
        sizes.append(norm ** (0.5**step))
    return np.array([sizes[0], np.prod(sizes, axis=0)])
