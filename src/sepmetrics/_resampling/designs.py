"""Which rows are one independent unit, and so what may be permuted."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import comb

from .._core.types import Array
from .bins import Blocks, group_bins, row_bins
from .swaps import Swaps

# A count of arrangements above this is as good as infinite, and its logarithm stays finite.
_PLENTY = 1e9


@dataclass(frozen=True)
class Design:
    """`groups` numbers each pooled row's pair or group; None means that rows are independent.

    If they are `strata`, a group on one side stays there, and so says nothing. Of a series,
    `blocks` has the (blocks, length) rows that are used, and `groups` the block of each row.
    """

    n_x: int
    n_y: int
    groups: Array | None = None
    paired: bool = False
    strata: bool = False
    blocks: Array | None = None

    def take(self, rows: Array) -> Self:
        """Of some pooled rows, in order. A series is never thinned."""
        n_x, groups = int((rows < self.n_x).sum()), self.groups
        groups = None if groups is None else np.unique(groups[rows], return_inverse=True)[1]
        return replace(self, n_x=n_x, n_y=len(rows) - n_x, groups=groups)

    def units(self, order: Array, rng: np.random.Generator) -> list[Blocks]:
        """What a permutation moves, among the pooled rows taken in that order."""
        if self.groups is None:
            return row_bins(order < self.n_x, rng)
        groups = self.groups[order]
        if self.blocks is not None:
            rows = np.argsort(order)[rng.permutation(self.blocks)]
            return [Blocks(rows, groups[rows[:, 0]] if self.paired else None)]
        shared, whole = (np.flatnonzero(own[groups]) for own in (self.shared, ~self.shared))
        parts = group_bins(shared, order[shared] < self.n_x, groups[shared], rng)
        return parts if self.strata else [*parts, Blocks(whole[:, None], groups[whole], whole=True)]

    def swaps(self, order: Array, rng: np.random.Generator) -> Swaps:
        rows, in_x = np.arange(len(order)), order < self.n_x
        if self.groups is None:
            return Swaps.of(rows, in_x, rows, np.zeros_like(rows), rng)
        groups = self.groups[order]
        shared = self.shared[groups]
        if self.blocks is not None:
            units, rows = 2 * groups + in_x, np.flatnonzero(np.isin(order, self.blocks))
        else:
            units = np.where(shared, len(self.shared) + rows, groups)
            rows = np.flatnonzero(shared) if self.strata else rows
        return Swaps.of(rows, in_x[rows], units[rows], np.where(shared, groups + 1, 0)[rows], rng)

    @cached_property
    def counts(self) -> Array:
        """(2, groups): the rows of each group in x, and in y."""
        assert self.groups is not None
        sides = np.split(self.groups, [self.n_x])
        return np.array([np.bincount(side, minlength=self.groups.max() + 1) for side in sides])

    @cached_property
    def shared(self) -> Array:
        return self.counts.min(axis=0) > 0

    @property
    def size(self) -> int:
        if self.groups is None:
            return self.n_x + self.n_y
        return int(self.counts[:, self.shared].sum()) if self.strata else len(self.shared)

    @property
    def summary(self) -> str:
        rows = f"{self.n_x:,} pairs" if self.paired else f"{self.n_x:,} and {self.n_y:,} rows"
        if self.blocks is not None:
            return f"{rows} in {self.size:,} blocks"
        if self.groups is None or self.paired or self.strata:
            return rows
        both = f", {self.shared.sum():,} of them on both sides" if self.shared.any() else ""
        return f"{rows} in {self.size:,} groups{both}"

    @property
    def least_pvalue(self) -> float:
        """The share of all arrangements of the labels that must tie with the observed one."""
        if self.groups is None:
            n, k = np.array([self.size]), np.array([self.n_x])
        else:
            counts = self.counts if self.blocks is None else np.sign(self.counts)
            whole = np.sign(counts[:, ~self.shared]).sum(axis=1) * (not self.strata)
            n = np.append(counts[:, self.shared].sum(axis=0), whole.sum())
            k = np.append(counts[0, self.shared], whole[0])
        # Where x and y can swap outright, that ties too.
        ties = 2 if (2 * k == n).all() else 1
        return ties * math.exp(-np.log(np.minimum(comb(n, k), _PLENTY)).sum())
