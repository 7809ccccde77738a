"""The family that a user gives as `features=`."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from ..._core.scaling import standardised
from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic, Sums
from ..._resampling.battery.pooling import largest, soft_maximum, sum_of_squares
from ..pooled import OwnFeature, Pooled
from ..reading.variable import Variable

# About a third of the level. More would favour the user's guess, at the cost of all else.
_WEIGHT = 8.0


class OwnFeatures(Fitted):
    """From (rows, k) values by name. Each name is pooled as an F1 and as an F2."""

    name = "features"

    def __init__(self, values: Mapping[str, Array]) -> None:
        self._values = values
        self._table = standardised(np.hstack(list(values.values())))[0].astype(np.float32)

    @property
    def variables(self) -> list[Variable]:
        """They may tell rows apart that no compared column does."""
        return [Variable(0, self.name, "number", values) for values in self._table.T]

    def weight(self, shape: Shape) -> float:
        return _WEIGHT

    def size(self, shape: Shape) -> int:
        return self._table.shape[1]

    def fit(self, pooled: Pooled, rng: np.random.Generator) -> Fitted:
        return self

    def features(self, rows: Array) -> Array:
        return self._table[rows]

    def statistics(self, sums: Sums) -> list[Statistic]:
        bounds = np.cumsum([values.shape[1] for values in self._values.values()])[:-1]
        return [
            Statistic(pool(z), partial(self._witness, name, z))
            for name, z in zip(self._values, np.split(sums.z, bounds), strict=True)
            for pool in (soft_maximum, sum_of_squares)
        ]

    def _witness(self, name: str, z: Array) -> OwnFeature:
        values, best = self._values[name], largest(z)
        return OwnFeature(values[:, best], name=name if len(z) == 1 else f"{name}[{best}]")
