"""Each column on its own, and all of them together."""

import functools
import itertools
import math
from collections.abc import Sequence

import numpy as np

from ..._core.threads import spans
from ..._core.types import Array
from ..combining import log_mean_exp
from ..encoding import Basis
from .family import SIGNAL, Family, log_factors, sum_of_squares, z_scores

# The prior share of each role, when one feature alone differs.
_SHARES = {"location": 8, "spread": 4, "shape": 2, "tail": 1, "value": 2, "missing": 4}
# Bases in one matrix product.
_BLOCK = 64


class Profiles(Family):
    """The features of several bases, pooled within each basis first."""

    def __init__(self, bases: Sequence[Basis]) -> None:
        self.bases, self.size = bases, len(bases[0].codes)
        self.roles = np.array([role for basis in bases for role in basis.roles])
        self.bounds = np.cumsum([0, *(len(basis.roles) for basis in bases)])

    def features(self, rows: slice, block: slice = slice(None)) -> Array:
        return np.hstack([basis.features(rows) for basis in self.bases[block]])

    def sums(self, contrasts: Array) -> Array:
        def of(block: slice) -> Array:
            return self.summed(lambda rows: self.features(rows, block).T @ contrasts[rows])

        return np.vstack([of(block) for block in spans(len(self.bases), _BLOCK)])

    def log_factors(self, z: Array) -> Array:
        """(bases, resamples): the evidence that a basis differs in one feature, or in several."""
        return np.array(
            [
                _basis_log_factor(z[start:stop], basis.roles)
                for basis, (start, stop) in zip(
                    self.bases, itertools.pairwise(self.bounds), strict=True
                )
            ]
        )


def _basis_log_factor(z: Array, roles: tuple[str, ...]) -> Array:
    shares, signals = _prior(roles)
    several = (signals / (2 + 2 * signals)) @ (z * z) - np.log1p(signals).sum(axis=1)[:, None] / 2
    return log_mean_exp(np.vstack([log_factors(z), several]), shares)


@functools.cache
def _prior(roles: tuple[str, ...]) -> tuple[Array, Array]:
    """The shares of the single features and then of the blocks; and each block's signals."""
    single = np.array([_SHARES[role] / roles.count(role) for role in roles])
    together = np.array([role not in ("tail", "missing") for role in roles], dtype=float)
    if "location" not in roles:
        blocks = [together * SIGNAL / math.sqrt(len(roles))]
    else:
        blocks = [
            together * (np.arange(len(roles)) < k) * SIGNAL / k**0.5 / 2 for k in (2, 4, 8, 16)
        ]
    shares = np.append(single / single.sum(), np.full(len(blocks), 1 / len(blocks)))
    return shares, np.array(blocks, dtype=np.float32)


class Marginals(Profiles):
    def pool(self, sums: Array) -> dict[str, Array]:
        z = z_scores(sums)
        factors = self.log_factors(z)
        statistics = {"one": log_mean_exp(factors)}
        if len(factors) > 1:
            share = len(factors) ** -0.5
            statistics["some"] = np.log1p(share * np.expm1(np.minimum(factors, 50))).sum(axis=0)
            for role in ("location", "spread"):
                own = z[self.roles == role]
                statistics[f"{role}s"] = sum_of_squares(own)
                statistics[f"common {role}"] = np.abs(own.sum(axis=0))
        return statistics
