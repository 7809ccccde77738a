"""Each mode's share of the draws, less its mass in the model. A score cannot see this."""

import numpy as np

from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic
from ..._resampling.battery.pooling import largest, soft_maximum
from ..._resampling.battery.sums import SignedSums
from ..modes.masses import Modes
from ..scored import ScoredDraws

name = "weights"
# Where there are several modes, their weights are what a sampler most often gets wrong.
_WEIGHT = 4.0


def weight(shape: Shape) -> float:
    return _WEIGHT * (shape.modes > 1)


def size(shape: Shape) -> int:
    return shape.modes


def fit(draws: ScoredDraws, rng: np.random.Generator) -> Fitted:
    assert draws.modes is not None
    return Weights(draws.modes, draws.blocks.rows.size)


class Weights(Fitted):
    def __init__(self, modes: Modes, rows: int) -> None:
        self._modes, self._rows = modes, rows

    def features(self, rows: Array) -> Array:
        return np.eye(len(self._modes.masses))[self._modes.labels[rows]] - self._modes.masses

    def statistics(self, sums: SignedSums) -> list[Statistic]:
        # The observed sums also carry the masses' own error, which the signs know nothing of.
        noise, z = (sums.by_block**2).sum(axis=1) + 1e-300, sums.z.copy()
        z[:, 0] *= np.sqrt(noise / (noise + (self._rows * self._modes.errors) ** 2))
        return [Statistic(soft_maximum(z), lambda: largest(z))]
