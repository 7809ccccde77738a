"""Units of x matched at random with units of y, so that the null hypothesis is one of fair signs.

Given the matches, a feature's differences D are as likely to have any signs. Σ D / √Σ D² then has
tails that are bounded at every n, whatever the feature, and needs no resamples.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_ndtr

from .._core.types import Array
from .bins import places_in_groups

# Such a tail is at most this many times the Gaussian one, by Bentkus and Dzindzalieta (2015).
_GAUSSIAN_FACTOR = 3.18


@dataclass(frozen=True)
class Swaps:
    """The `rows`, match by match. `weights` are positive on y, and sum to 0 in each match."""

    rows: Array
    weights: Array
    matches: Array

    @classmethod
    def of(
        cls, rows: Array, in_x: Array, units: Array, strata: Array, rng: np.random.Generator
    ) -> Self:
        """Each of these rows is in a unit, which is matched with another in its stratum."""
        _, firsts, units, sizes = np.unique(
            units, return_index=True, return_inverse=True, return_counts=True
        )
        strata = strata[firsts]
        places, fewer, _ = places_in_groups(in_x[firsts], strata, rng)
        kept = np.flatnonzero((places < fewer[strata])[units])
        matches = (fewer.cumsum() - fewer)[strata] + places
        matches = rng.permutation(int(fewer.sum()))[matches[units[kept]]]
        order = np.argsort(matches, kind="stable")
        kept, matches = kept[order], matches[order]
        weights = np.where(in_x[kept], -1, 1) / sizes[units[kept]]
        return cls(rows[kept], weights.astype(np.float32), matches)

    def __len__(self) -> int:
        return int(self.matches[-1]) + 1 if len(self.matches) else 0

    def first(self, rows: float) -> Self:
        """The first matches, with about so many rows."""
        if rows >= len(self.rows):
            return self
        end = np.searchsorted(self.matches, self.matches[int(rows)], side="right")
        return type(self)(self.rows[:end], self.weights[:end], self.matches[:end])

    def differences(self, features: Array) -> Array:
        """(matches, k), from the (rows, k) features of its rows."""
        starts = np.searchsorted(self.matches, np.arange(len(self) + 1))
        return csr_array((self.weights, np.arange(len(self.rows)), starts)) @ features


def self_normalised(differences: Array) -> Array:
    squares = np.einsum("ij,ij->j", differences, differences, dtype=np.float64)
    return differences.sum(axis=0, dtype=np.float64) / np.sqrt(squares + 1e-300)


def log_tail_bound(z: Array) -> Array:
    """Of the chance that a self-normalised sum of fair signs is as far from 0."""
    return np.minimum(math.log(2) - z**2 / 2, math.log(2 * _GAUSSIAN_FACTOR) + log_ndtr(-np.abs(z)))
