"""Each whitened axis's field with another's profile, which sees a wrong correlation."""

import math

import numpy as np

from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic
from ..._resampling.battery.pooling import soft_maximum, sum_of_squares
from ..._resampling.battery.sums import SignedSums
from ..scored import ScoredDraws
from ..stein_terms import SOFTNESS, FieldWitness, Lines

name = "pairs"
_WEIGHT = 1.0
# Above this the pairs would cost more than all other families.
_MAX_DIM = 128


def weight(shape: Shape) -> float:
    return _WEIGHT * (1 < shape.dim <= _MAX_DIM and not shape.on_sphere)


def size(shape: Shape) -> int:
    return math.comb(shape.dim, 2)


def fit(draws: ScoredDraws, rng: np.random.Generator) -> Fitted:
    return Pairs(draws.axes)


class Pairs(Fitted):
    def __init__(self, axes: Lines) -> None:
        self._axes, self._dim = axes, axes.normals.shape[1]
        self._pairs = np.triu_indices(self._dim, 1)

    def features(self, rows: Array) -> Array:
        return self.block_sums(rows[:, None])

    def block_sums(self, blocks: Array) -> Array:
        t, a = (p.reshape(*blocks.shape, -1) for p in self._axes.coordinates(blocks.ravel())[:2])
        products = a.mT @ np.tanh(t / SOFTNESS)
        return (products + products.mT)[:, *self._pairs]

    def statistics(self, sums: SignedSums) -> list[Statistic]:
        def witness() -> FieldWitness:
            squares, means = sums.z[:, 0] ** 2, sums.by_block.mean(axis=1)
            strengths = sum(np.bincount(side, squares, self._dim) for side in self._pairs)
            matrix = np.zeros((self._dim, self._dim))
            matrix[self._pairs] = means
            t, a, _ = self._axes.coordinates()
            misfits = (a @ (matrix + matrix.T) * np.tanh(t / SOFTNESS)).sum(axis=1)
            return FieldWitness(np.asarray(strengths), misfits)

        return [Statistic(pool(sums.z), witness) for pool in (soft_maximum, sum_of_squares)]
