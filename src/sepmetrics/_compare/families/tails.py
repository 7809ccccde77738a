"""ReLU features with a far kink, each aimed at a group of outlying rows."""

import numpy as np

from ..._core.threads import spans, thread_map
from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic, Sums
from ..._resampling.battery.pooling import largest, soft_maximum
from ..._search.geometry import usable
from ..pooled import Pooled, Projection

name = "tails"
# A small far group is a rare kind of change.
_WEIGHT = 0.9
# A feature starts at each of so many rows. More would find nearer groups, and dilute the rest.
_OUTLYING = 128
# In standard deviations. A further kink lets in fewer ordinary rows, and misses nearer groups.
_KINK = 2.0
# Each step turns a feature towards the rows beyond its kink. More would merge the features.
_STEPS = 3
# The outermost so many rows do the turning.
_STEERING_ROWS, _TILE_ROWS = 32_768, 1024
# This share of a direction is kept, in case no row is beyond its kink.
_INERTIA = 1e-3


def weight(shape: Shape) -> float:
    return _WEIGHT * (shape.dim > 1)


def size(shape: Shape) -> int:
    return _OUTLYING


def fit(pooled: Pooled, rng: np.random.Generator) -> Fitted:
    return Tails(pooled)


class Tails(Fitted):
    def __init__(self, pooled: Pooled) -> None:
        self._cloud = cloud = pooled.cloud
        squares = np.concatenate(pooled.by_tile(lambda rows: (cloud.white(rows) ** 2).sum(axis=1)))
        far = np.argpartition(-squares, min(_STEERING_ROWS, len(squares)) - 1)[:_STEERING_ROWS]
        far = far[np.argsort(-squares[far], kind="stable")]
        self._directions = usable(cloud.white(far[:_OUTLYING]))

        def pull(tile: slice) -> Array:
            return np.minimum(self.features(far[tile]), 1).T @ cloud.white(far[tile])

        for _ in range(_STEPS):
            pulls = thread_map(pull, spans(len(far), _TILE_ROWS))
            self._directions = usable(sum(pulls) + _INERTIA * self._directions)

    def features(self, rows: Array) -> Array:
        return np.maximum(self._cloud.white(rows) @ self._directions.T - np.float32(_KINK), 0)

    def statistics(self, sums: Sums) -> list[Statistic]:
        def witness() -> Projection:
            return Projection(self._cloud.along(self._directions[largest(sums.z)]))

        return [Statistic(soft_maximum(sums.z), witness)]
