"""Each column on its own, and all of them together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._core.threads import spans
from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic, Sums, by_block
from ..._resampling.battery.profiles import Profiles, Role
from ..encoding import EXTRA_FEATURES, Basis, degree_for
from ..pooled import Pooled

name = "columns"
# Most real changes show in some column.
_WEIGHT = 4.0
# Of one column; of some; of a shift and a spread in each; and of one that is common to all.
_PRIORS = (2.0, 2.0, 3.0, 1.0, 1.0, 1.0)
# Columns whose features are held at once: more use BLAS better, and fewer stay in cache.
_PART = 64


def weight(shape: Shape) -> float:
    return _WEIGHT


def size(shape: Shape) -> int:
    return shape.columns * (degree_for(shape.columns) + EXTRA_FEATURES)


def fit(pooled: Pooled, rng: np.random.Generator) -> Fitted:
    return Columns(pooled.bases)


class Columns(Fitted):
    """The features of several bases. `profiles` is there once their statistics are."""

    profiles: Profiles

    def __init__(self, bases: Sequence[Basis]) -> None:
        self._bases = bases

    def parts(self) -> Sequence[Fitted]:
        return [Columns(self._bases[span]) for span in spans(len(self._bases), _PART)]

    def features(self, rows: Array) -> Array:
        return np.hstack([basis.features(rows) for basis in self._bases])

    def block_sums(self, blocks: Array) -> Array:
        rows = blocks.ravel()
        return np.hstack([by_block(basis.features(rows), len(blocks)) for basis in self._bases])

    def statistics(self, sums: Sums) -> list[Statistic]:
        self.profiles = profiles = Profiles([basis.roles for basis in self._bases], sums.z)
        if len(self._bases) == 1:
            return [profiles.one()]
        roles = (Role.LOCATION, Role.SPREAD)
        statistics = [profiles.one(), profiles.some(), *map(profiles.each, roles)]
        statistics += map(profiles.common, roles)
        return [replace(one, weight=w) for one, w in zip(statistics, _PRIORS, strict=True)]
