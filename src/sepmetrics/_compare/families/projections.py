"""Directions along which the pooled rows stand out: the paper's neurons, aimed without labels."""

import math

import numpy as np

from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic, Sums
from ..._resampling.battery.profiles import Profiles
from ..._search.pursuit import least_gaussian, pursuit_count
from ..cloud import Cloud
from ..encoding import EXTRA_FEATURES, rank_basis
from ..pooled import Pooled, Projection

name = "projections"
_WEIGHT = 0.7
# So many of the largest and of the least axes. Each further line dilutes the others.
_PRINCIPAL, _MINOR = 6, 2
# More starts find a hidden axis more often, and take longer.
_PURSUIT_STARTS = 64
# Pursuit needs many more rows than dimensions, so it keeps to this times √rows leading axes.
_PURSUIT_AXES = 2
# A line that was only estimated has no fine ripples left.
_DEGREE = 4
# So many rows set the ranks along a line. More would resolve further tails.
_RANKED_ROWS = 32_768


def weight(shape: Shape) -> float:
    return _WEIGHT * (shape.dim > 1)


def size(shape: Shape) -> int:
    return (_PRINCIPAL + _MINOR + pursuit_count(_PURSUIT_STARTS)) * (_DEGREE + EXTRA_FEATURES)


def fit(pooled: Pooled, rng: np.random.Generator) -> Fitted:
    return Projections(pooled.cloud, rng)


class Projections(Fitted):
    """The rank profiles along the principal axes, the minor ones, and the least Gaussian ones."""

    def __init__(self, cloud: Cloud, rng: np.random.Generator) -> None:
        rank, rows = cloud.whiten.shape[1], cloud.white(cloud.subsample)
        directions = np.eye(rank)[np.unique(np.r_[:_PRINCIPAL, -_MINOR:0] % rank)]
        leading = min(rank, int(_PURSUIT_AXES * math.sqrt(len(rows))))
        weights = np.full(len(rows), 1 / len(rows))
        pursued = least_gaussian(rows[:, :leading], weights, _PURSUIT_STARTS, rng)
        directions = np.vstack([directions, np.pad(pursued, [(0, 0), (0, rank - leading)])])
        self._cloud, self._directions = cloud, directions.astype(np.float32)
        lines = self._directions @ cloud.white(np.s_[:_RANKED_ROWS]).T
        self._bases = [rank_basis(line, _DEGREE) for line in lines]

    def features(self, rows: Array) -> Array:
        lines = self._directions @ self._cloud.white(rows).T
        return np.hstack([basis.of(line) for basis, line in zip(self._bases, lines, strict=True)])

    def statistics(self, sums: Sums) -> list[Statistic]:
        profiles = Profiles([basis.roles for basis in self._bases], sums.z)

        def witness() -> Projection:
            return Projection(self._cloud.along(self._directions[profiles.clearest]))

        return [Statistic(profiles.one().values, witness)]
