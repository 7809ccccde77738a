"""Rows that are copies of one another, as a bootstrap or a join leaves them.

Copies are one draw, so a test takes one row from each set of them. Rows that are equal by chance,
as in a discrete table or at a point mass, are separate draws and all count.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import bdtr, bdtrc

from .._core.samples import TwoSamples
from .._core.types import Array
from .equal_rows import has_neighbours, is_discrete, row_keys

# A point mass has at least so many rows.
_MASS_ROWS = 6
# Up to so many sets are point masses if they have the next set's size to this power.
_MASSES, _MASS_POWER = 12, 1.75
# Two samples that each have fewer distinct rows consist of point masses.
_FEW_DISTINCT = 20
# A set with this share of all rows is one that a witness must be able to learn.
_LARGE_SET = 0.02
# No sample is thinned to fewer rows.
_LEAST_KEPT = 8
_NO_CHANCE = 1e-4
# The share of a test's level for the question of whether one sample repeats its rows more.
REPEATS_SHARE = 0.04
# A single-metric test judges repeats at this level, since it is not told its own.
_LEVEL = 0.05
# Copies share their sample too often from so many standard errors.
_CLUSTERED_Z = 2.0


class Thinning(NamedTuple):
    """The rows that are `kept`, in order, and for every row the place of its copy among those."""

    kept: Array
    places: Array


@dataclass(frozen=True)
class Repeats:
    """`equal` numbers the distinct rows.

    For each of those, `is_mass` tells whether it is a point mass, and `is_common` whether it only
    counts as one because both samples repeat the rows that are as common.
    """

    in_y: Array
    equal: Array
    is_mass: Array
    is_common: Array

    @classmethod
    def of(cls, columns: Sequence[Array], in_y: Array, one_sample: bool = False) -> Self | None:
        """None if no rows are copies. In `one_sample`, the labels do not divide the rows."""
        rows = len(in_y)
        keys, firsts, equal = np.unique(
            row_keys(columns, rows), return_index=True, return_inverse=True
        )
        if len(keys) == rows or is_discrete(columns, np.arange(rows), len(keys)):
            return None
        counts = _counts(equal, in_y)
        sizes, distinct = counts.sum(axis=0), np.count_nonzero(counts, axis=1)
        few = [len(keys) < _FEW_DISTINCT] * 2 if one_sample else distinct < _FEW_DISTINCT
        if all(few):
            is_mass = sizes >= _MASS_ROWS
        else:
            # Beside a varied sample, one of few distinct rows has collapsed onto them.
            is_mass = _stand_apart(sizes) & ~counts[few].any(axis=0)
        if has_neighbours(columns, firsts[~is_mass], sizes[~is_mass]):
            return None
        for own, side in [] if one_sample else zip(counts, (~in_y, in_y), strict=True):
            if own.max() > 1 and is_discrete(columns, np.flatnonzero(side), np.sum(own > 0)):
                is_mass |= own > 0
        is_common = _common_in_both(counts) & ~is_mass
        found = cls(in_y, equal, is_mass | is_common, is_common)
        return found if (sizes[~is_mass] > 1).any() else None

    @cached_property
    def counts(self) -> Array:
        """(2, distinct rows): how often each occurs in x, and in y."""
        return _counts(self.equal, self.in_y)

    @property
    def own_counts(self) -> Array:
        """How often each row occurs in its own sample."""
        return self.counts[self.in_y.astype(np.intp), self.equal]

    @cached_property
    def sets(self) -> Array:
        """For each row, the first of its copies. A row at a point mass has none but itself."""
        return self._firsts(self.is_mass)

    def fold_sets(self, one_repeats_more: bool) -> Array:
        """The same for cross-fitting, where a row's copy would mislead the witness.

        Two snapshots of one table have its copies in both, so only large sets are point masses. If
        `one_repeats_more`, the copies within one sample are the difference, and may be learned.
        """
        small = self.counts.sum(axis=0) < _LARGE_SET * len(self.equal)
        one_sided = self.counts.min(axis=0) == 0
        return self._firsts(self.is_mass & ~(self.is_common & small) | one_sided & one_repeats_more)

    def _firsts(self, apart: Array) -> Array:
        firsts = np.unique(self.equal, return_index=True)[1][self.equal]
        return np.where(apart[self.equal], np.arange(len(firsts)), firsts)

    @property
    def are_clustered(self) -> bool:
        """Whether copies lie in the same sample more often than independent rows would.

        Only that makes a test reject too often. Copies across the samples make it cautious.
        """
        x, y = self.counts[:, ~self.is_mass & (self.counts.sum(axis=0) > 1)]
        share, pairs = self.in_y.mean(), (x + y) * (x + y - 1.0)
        products = (y * (1 - share) - x * share) ** 2 - y * (1 - share) ** 2 - x * share**2
        error = share * (1 - share) * np.sqrt(np.sum(2 / pairs))
        return bool(np.sum(products / pairs) > _CLUSTERED_Z * error)

    def thinning(self, rng: np.random.Generator) -> Thinning | None:
        """One row at random from each set, with its label. None if all rows can be tested."""
        if not self.are_clustered:
            return None
        rows, at_mass = rng.permutation(len(self.in_y)), self.is_mass[self.equal]
        _, firsts, sets = np.unique(self.sets[rows], return_index=True, return_inverse=True)
        chosen = np.empty_like(rows)
        chosen[rows] = rows[firsts][sets]
        # A point mass is thinned as much as the rest of its sample, and so keeps its share.
        for side in (~self.in_y, self.in_y):
            rest, own = np.flatnonzero(side & ~at_mass), np.flatnonzero(side & at_mass)
            rate = np.mean(chosen[rest] == rest) if len(rest) else 1.0
            own = own[np.argsort(self.equal[own], kind="stable")]
            _, starts, sizes = np.unique(self.equal[own], return_index=True, return_counts=True)
            starts, left = np.repeat([starts, np.maximum(np.rint(rate * sizes), 1)], sizes, axis=1)
            chosen[own] = own[(starts + (np.arange(len(own)) - starts) % left).astype(np.intp)]
        kept, places = np.unique(chosen, return_inverse=True)
        left, given = (np.bincount(labels, minlength=2) for labels in (self.in_y[kept], self.in_y))
        return Thinning(kept, places) if (left >= np.minimum(given, _LEAST_KEPT)).all() else None

    @cached_property
    def pvalue(self) -> float | None:
        """That neither sample repeats its rows more. None if each has only distinct rows.

        The rows that occur 2, 4, 8, … times or more in one sample are counted. Their share in y is
        binomial, around y's share of the distinct rows if those were copied, or around what
        permuted labels give if rows are equal by chance. Either counts as no difference.
        """
        counts, share = self.counts[:, ~self.is_mass], float(self.in_y.mean())
        sizes, sets = np.unique(counts.sum(axis=0), return_counts=True)
        distinct, pvalues = np.count_nonzero(counts, axis=1), []
        most = counts.max(axis=1, initial=0)
        # One sample's rows are all distinct, and chance would not keep so large a set out of it.
        copied = (
            most.min() == 1 and len(counts.T) * max(share, 1 - share) ** most.max() < _NO_CHANCE
        )
        for least in 2 ** np.arange(1, int(most.max()).bit_length()):
            x, y = np.count_nonzero(counts >= least, axis=1)
            large = sizes >= least
            permuted = [sets[large] @ bdtrc(least - 1, sizes[large], p) for p in (1 - share, share)]
            shares = [distinct[1] / distinct.sum()] + [permuted[1] / sum(permuted)] * (not copied)
            low, high = min(shares), max(shares)
            # The weights 1/2, 1/4, … sum to less than 1.
            pvalues.append(2 * least * min(bdtr(y, x + y, low), bdtr(x, x + y, 1 - high)))
        return min(float(min(pvalues)), 1.0) if pvalues else None


def counted_once(samples: TwoSamples, rng: np.random.Generator) -> TwoSamples:
    """With one row, or one pair, from each set of copies.

    If one sample plainly repeats its rows more, that is a difference, and all rows stay to show it.
    """
    # Distinct rows show in a few columns, which spares a copy of them all.
    pooled = map(np.append, samples.x.points.T, samples.y.points.T)
    if len(np.unique(row_keys(pooled, samples.size))) == samples.size:
        return samples
    columns, n_x = list(samples.pooled().T), len(samples.x)
    if samples.paired:
        thinning = thinned_pairs(columns, n_x, rng)
    else:
        repeats = Repeats.of(columns, np.arange(samples.size) >= n_x)
        pvalue = repeats.pvalue if repeats else None
        alike = pvalue is None or pvalue > REPEATS_SHARE * _LEVEL
        thinning = repeats.thinning(rng) if repeats and alike else None
    if thinning is None:
        return samples
    kept = thinning.kept
    return samples.take(kept[kept < n_x], kept[kept >= n_x] - n_x)


def thinned_pairs(columns: Sequence[Array], n: int, rng: np.random.Generator) -> Thinning | None:
    """The pooled rows of one pair from each set of copies. A pair's label is its orientation."""
    x_keys, y_keys = row_keys(columns, 2 * n).reshape(2, n)
    pairs = np.flatnonzero(x_keys != y_keys)
    turned = x_keys[pairs] > y_keys[pairs]
    halves = pairs + n * turned, pairs + n * ~turned
    if len(np.unique(x_keys[pairs] ^ y_keys[pairs])) == len(pairs):
        return None
    joined = [column[half] for column in columns for half in halves]
    repeats = Repeats.of(joined, turned, one_sample=True)
    if not (thinning := repeats and repeats.thinning(rng)):
        return None
    chosen = np.arange(n)
    chosen[pairs] = pairs[thinning.kept[thinning.places]]
    return Thinning(*np.unique(np.append(chosen, n + chosen), return_inverse=True))


def _counts(equal: Array, in_y: Array) -> Array:
    return np.array([np.bincount(equal[side], minlength=equal.max() + 1) for side in (~in_y, in_y)])


def _stand_apart(sizes: Array) -> Array:
    """The few sets that are far larger than all the rest."""
    ranked = np.append(np.sort(sizes)[::-1][: _MASSES + 1], 0)[: _MASSES + 1]
    apart = ranked[:-1] >= np.maximum(ranked[1:] ** _MASS_POWER, _MASS_ROWS)
    return sizes >= ranked[:-1][apart].min(initial=ranked[0] + 1)


def _common_in_both(counts: Array) -> Array:
    """The sets from the least size up at which most have two rows in each sample."""
    sizes = counts.sum(axis=0)
    order = np.argsort(-sizes, kind="stable")
    ranked, following = sizes[order], np.append(sizes[order[1:]], 0)
    mostly = np.cumsum(counts.min(axis=0)[order] > 1) > np.arange(1, len(order) + 1) / 2
    return sizes >= ranked[mostly & (ranked > following)].min(initial=ranked[0] + 1)
