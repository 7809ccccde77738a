"""The weight, size, mean and covariance of each k-means cluster."""

import math
from functools import partial

import numpy as np
from scipy.sparse import csc_array

from ..._core.clusters import k_means
from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic, Sums
from ..._resampling.battery.pooling import log_factors, soft_maximum, sum_of_squares
from ..cloud import squared_distances
from ..pooled import Pooled, RowWitness
from .moments import products

name = "clusters"
_WEIGHT = 1.5
# The numbers of clusters that are tried, where each would get so many rows.
_COUNTS, _MIN_ROWS = (2, 4, 9, 16), 12
# Clusters are sought on at most so many axes, since their covariances grow as the square.
_MAX_DIM = 12
# More of any of these gives better clusters, and takes longer.
_ITERATIONS, _RESTARTS, _ROWS = 10, 3, 2048
# Offsets are bounded at so many times their cluster's spread, which is at least the second.
_BOUND, _LEAST_SPREAD = 2, 5e-4
# A cluster's first features are its weight and its size.
_COARSE = 2


def weight(shape: Shape) -> float:
    return _WEIGHT * (shape.dim > 1)


def size(shape: Shape) -> int:
    return sum(_COUNTS) * (1 + math.comb(min(shape.dim, _MAX_DIM) + 2, 2))


def fit(pooled: Pooled, rng: np.random.Generator) -> Fitted:
    return Clusters(pooled, rng)


class Partition:
    """The clusters of one k-means run on some rows."""

    def __init__(self, points: Array, count: int, rng: np.random.Generator) -> None:
        centres, labels = k_means(points, count, rng, _RESTARTS, _ITERATIONS)
        self.centres = centres[np.unique(labels)]
        nearest = squared_distances(points, self.centres).argmin(axis=1)
        members = np.eye(len(self.centres), dtype=np.float32)[nearest].T
        members /= np.maximum(members.sum(axis=1, keepdims=True), 1)
        squares = members @ np.mean((points - self.centres[nearest]) ** 2, axis=1)
        self._bounds = _BOUND * (np.sqrt(squares) + np.float32(_LEAST_SPREAD))
        self._means = members @ self._moments(points, nearest)
        self._means[:, 0] = 0

    def features(self, points: Array) -> tuple[Array, Array]:
        """Each row's cluster; and there 1, its squared radius, its offsets and their products."""
        nearest = squared_distances(points, self.centres).argmin(axis=1)
        return nearest, self._moments(points, nearest) - self._means[nearest]

    def _moments(self, points: Array, nearest: Array) -> Array:
        offsets = np.tanh((points - self.centres[nearest]) / self._bounds[nearest, None])
        pairs = products(offsets, *np.triu_indices(points.shape[1]))
        return np.column_stack([np.ones_like(offsets[:, 0]), (offsets**2).sum(1), offsets, pairs])


class Clusters(Fitted):
    def __init__(self, pooled: Pooled, rng: np.random.Generator) -> None:
        self._pooled, cloud, points = pooled, pooled.cloud, pooled.points
        if points.shape[1] > _MAX_DIM:
            axes = cloud.whiten[:, :_MAX_DIM]
            points = points @ (axes / np.linalg.norm(axes, axis=0))
        counts = [k for k in _COUNTS if k * _MIN_ROWS <= len(points)] or _COUNTS[:1]
        self._partitions = [
            Partition(points[cloud.subsample[:_ROWS]], count, rng) for count in counts
        ]
        self._points, self._width = points, 1 + math.comb(points.shape[1] + 2, 2)
        self._starts = np.cumsum([0, *(len(one.centres) for one in self._partitions)])

    def features(self, rows: Array) -> Array:
        return self.block_sums(rows[:, None])

    def block_sums(self, blocks: Array) -> Array:
        points, sums = self._points[blocks.ravel()], []
        owners, ones = (
            np.arange(blocks.size) // blocks.shape[1],
            np.ones(blocks.size, dtype=np.float32),
        )
        for partition in self._partitions:
            (nearest, own), count = partition.features(points), len(partition.centres)
            places = ones, owners * count + nearest, np.arange(blocks.size + 1)
            members = csc_array(places, (len(blocks) * count, blocks.size))
            sums.append((members @ own).reshape(len(blocks), -1))
        return np.hstack(sums)

    def statistics(self, sums: Sums) -> list[Statistic]:
        z = sums.z.reshape(self._starts[-1], self._width, -1)
        pools = [
            (soft_maximum, np.s_[:_COARSE]),
            (soft_maximum, np.s_[_COARSE:]),
            (sum_of_squares, np.s_[_COARSE + self._points.shape[1] :]),
        ]
        return [
            Statistic(
                pool(np.concatenate(z[:, part])),
                partial(self._witness, sums, part, pool is soft_maximum),
            )
            for pool, part in pools
        ]

    def _witness(self, sums: Sums, part: slice, sparse: bool) -> RowWitness:
        z = np.zeros((self._starts[-1], self._width), dtype=np.float32)
        z[:, part] = sums.z[:, 0].reshape(z.shape)[:, part]
        factors = log_factors(z)
        weights = (z * np.exp(factors - factors.max()) if sparse else z).ravel()
        spreads = np.linalg.norm(sums.totals, axis=1)
        weights /= np.where(spreads > 0, spreads, np.inf)
        parts = self._pooled.by_tile(lambda rows: self.features(rows) @ weights)
        return RowWitness(np.concatenate(parts))
