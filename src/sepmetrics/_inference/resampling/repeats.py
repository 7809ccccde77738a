"""Rows that are copies of one another, as a bootstrap or a join leaves them.

Copies are one draw, so a test takes one row from each set of them. Rows that are equal by chance,
as in a discrete table or at a point mass, are separate draws and all count.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import bdtr, bdtrc

from ..._core.types import Array

# A table is discrete if shuffling each column on its own leaves this share of its repeats.
_BY_CHANCE = 0.8
# From so many values, a column is continuous unless they lie on a grid: the smaller half of their
# gaps are multiples of the least one, up to so many times it and to within this share of it.
_FEW_VALUES, _GRID_STEPS, _OFF_GRID = 10, 10, 0.1
# A point mass has at least so many rows.
_MASS_ROWS = 6
# Up to so many sets are point masses if they have the next set's size to this power.
_MASSES, _MASS_POWER = 12, 1.75
# A sample with fewer distinct rows consists of point masses.
_FEW_DISTINCT = 20
# Copies share their sample too often from so many standard errors.
_CLUSTERED_Z = 2.0


class Thinning(NamedTuple):
    """The rows that are `kept`, in order, and for every row the place of its copy among those."""

    kept: Array
    places: Array


@dataclass(frozen=True)
class Repeats:
    """`equal` numbers the distinct rows. `is_mass` tells for each whether it is a point mass."""

    in_y: Array
    equal: Array
    is_mass: Array

    @classmethod
    def of(cls, columns: Sequence[Array], in_y: Array, one_sample: bool = False) -> Self | None:
        """None if no rows are copies. In `one_sample`, the labels do not divide the rows."""
        rows = len(in_y)
        keys, equal = np.unique(row_keys(columns, rows), return_inverse=True)
        if len(keys) == rows or _is_discrete(columns, np.arange(rows), len(keys)):
            return None
        counts = _counts(equal, in_y)
        is_mass = _point_masses(counts)
        for side in [np.arange(rows)] if one_sample else map(np.flatnonzero, (~in_y, in_y)):
            own = np.bincount(equal[side], minlength=len(keys))
            distinct = np.count_nonzero(own)
            if distinct < len(side) and _is_discrete(columns, side, distinct):
                is_mass |= own > 0
            elif distinct < _FEW_DISTINCT:
                is_mass |= own >= _MASS_ROWS
        return cls(in_y, equal, is_mass) if (counts.sum(axis=0)[~is_mass] > 1).any() else None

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
        firsts = np.unique(self.equal, return_index=True)[1][self.equal]
        return np.where(self.is_mass[self.equal], np.arange(len(firsts)), firsts)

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
        return Thinning(kept, places) if 0 < self.in_y[kept].sum() < len(kept) else None

    @cached_property
    def pvalue(self) -> float | None:
        """That neither sample repeats its rows more. None if each has only distinct rows.

        The rows that occur 2, 4, 8, … times or more in one sample are counted. Their share in y is
        binomial, around y's share of the distinct rows if those were copied, or around what
        permuted labels give if rows are equal by chance. Either counts as no difference.
        """
        counts, share = self.counts[:, ~self.is_mass], self.in_y.mean()
        sizes, sets = np.unique(counts.sum(axis=0), return_counts=True)
        distinct, pvalues = np.count_nonzero(counts, axis=1), []
        for least in 2 ** np.arange(1, int(counts.max()).bit_length()):
            x, y = np.count_nonzero(counts >= least, axis=1)
            large = sizes >= least
            permuted = [sets[large] @ bdtrc(least - 1, sizes[large], p) for p in (1 - share, share)]
            low, high = sorted([distinct[1] / distinct.sum(), permuted[1] / sum(permuted)])
            # The weights 1/2, 1/4, … sum to less than 1.
            pvalues.append(2 * least * min(bdtr(y, x + y, low), bdtr(x, x + y, 1 - high)))
        return min(float(min(pvalues)), 1.0) if pvalues else None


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


def row_keys(columns: Iterable[Array], count: int) -> Array:
    """A 64-bit hash of each row. A row that is already known to be unique is read no further."""
    keys, rows = np.zeros(count, dtype=np.uint64), np.arange(count)
    for read, column in enumerate(columns, 1):
        # Adding 0 gives −0 the bits of 0.
        values = column[rows].astype(np.float64) + 0.0
        keys[rows] = _mixed(keys[rows] ^ np.where(np.isnan(values), np.nan, values).view(np.uint64))
        if read.bit_count() == 1:
            _, sets, sizes = np.unique(keys[rows], return_inverse=True, return_counts=True)
            if not len(rows := rows[sizes[sets] > 1]):
                break
    return keys


def _mixed(keys: Array) -> Array:
    """One step of the generator SplitMix64, in which every bit moves all the others."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys


def _counts(equal: Array, in_y: Array) -> Array:
    return np.array([np.bincount(equal[side], minlength=equal.max() + 1) for side in (~in_y, in_y)])


def _is_discrete(columns: Sequence[Array], rows: Array, distinct: int) -> bool:
    """Whether these rows repeat about as much when each column is shuffled on its own."""
    if any(_is_continuous(column[rows]) for column in columns):
        return False
    # The seed is fixed, since whether a table is discrete should not vary between calls.
    rng = np.random.default_rng(0)
    keys = row_keys((column[rng.permutation(rows)] for column in columns), len(rows))
    return len(rows) - len(np.unique(keys)) >= _BY_CHANCE * (len(rows) - distinct)


def _is_continuous(values: Array) -> bool:
    """Such values never meet by chance, although shuffling keeps their copies."""
    gaps = np.diff(np.unique(values[np.isfinite(values)]) / 2)
    if len(gaps) < _FEW_VALUES:
        return False
    if gaps.min() < np.median(gaps) / _GRID_STEPS:
        return True
    steps = gaps[gaps <= np.median(gaps)] / gaps.min()
    return bool(np.abs(steps - np.rint(steps)).max() > _OFF_GRID)


def _point_masses(counts: Array) -> Array:
    """The sets that are far larger than the rest, or of a size at which both samples have them."""
    sizes = counts.sum(axis=0)
    order = np.argsort(-sizes, kind="stable")
    ranked, following = sizes[order], np.append(sizes[order[1:]], 0)
    apart = ranked >= np.maximum(following**_MASS_POWER, _MASS_ROWS)
    apart[_MASSES:] = False
    in_both = np.cumsum(counts.min(axis=0)[order] > 1) > np.arange(1, len(order) + 1) / 2
    least = ranked[apart | (in_both & (ranked > following))].min(initial=ranked[0] + 1)
    return sizes >= least
