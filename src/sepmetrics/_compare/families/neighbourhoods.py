"""Bumps around landmark rows that adapt to the density."""

import numpy as np

from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic, Sums, by_block
from ..._resampling.battery.pooling import largest, soft_maximum
from ..cloud import LANDMARKS, bumps, squared_distances
from ..pooled import Pooled, RowWitness

name = "neighbourhoods"
_WEIGHT = 1.0
# A bump holds about so many rows of the subsample. Fewer see finer detail, if it is strong.
_NEIGHBOURS = (8, 32, 128)
# The prior variance of a z-score's mean, where many bumps differ a little.
_WEAK_SIGNAL = 1.0
# Among copies of a landmark, a bump falls over this share of the mean squared distance.
_LEAST_FALL = 1e-5


def weight(shape: Shape) -> float:
    return _WEIGHT


def size(shape: Shape) -> int:
    return len(_NEIGHBOURS) * LANDMARKS


def fit(pooled: Pooled, rng: np.random.Generator) -> Fitted:
    return Neighbourhoods(pooled)


class Neighbourhoods(Fitted):
    """A bump for k neighbours is flat out to k / 2 of them, and has fallen by e² at 2 k."""

    def __init__(self, pooled: Pooled) -> None:
        self._pooled, squares = pooled, pooled.cloud.sorted_distances
        ranks = sorted({min(count, squares.shape[1] // 4) for count in _NEIGHBOURS})
        self._radii = np.ascontiguousarray(squares[:, [rank // 2 for rank in ranks]].T)
        outer = squares[:, [2 * rank for rank in ranks]].T
        self._falls = np.ascontiguousarray((outer - self._radii) / 2 + _LEAST_FALL * squares.mean())

    def features(self, rows: Array) -> Array:
        return self.block_sums(rows[:, None])

    def block_sums(self, blocks: Array) -> Array:
        squares = squared_distances(
            self._pooled.points[blocks.ravel()], self._pooled.cloud.landmarks
        )
        sums = []
        for radii, falls in zip(self._radii, self._falls, strict=True):
            exponents = squares - radii
            exponents /= falls
            sums.append(by_block(bumps(np.maximum(exponents, 0, out=exponents)), len(blocks)))
        return np.hstack(sums)

    def statistics(self, sums: Sums) -> list[Statistic]:
        def witness() -> RowWitness:
            best = largest(sums.z)
            parts = self._pooled.by_tile(lambda rows: self.features(rows)[:, best].copy())
            return RowWitness(np.concatenate(parts))

        return [
            Statistic(soft_maximum(sums.z), witness),
            Statistic(soft_maximum(sums.z, _WEAK_SIGNAL), witness),
        ]
