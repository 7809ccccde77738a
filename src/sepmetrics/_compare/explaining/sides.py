"""The pooled rows as two weighted samples, with standard errors that follow the design."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from ..._core.types import Array
from ..._resampling.designs import Design

# With fewer groups on both sides, their spread is too noisy to give an error, and rows give it.
_MIN_SHARED_GROUPS = 20


@dataclass(frozen=True)
class Sides:
    """x's rows come first. A row of weight 0 is set aside.

    `units` numbers the independent pairs or groups, and is None where rows are independent.
    `matched` says that some of them lie on both sides. `scope` has the rows that a sentence speaks
    of, if not all.
    """

    n_x: int
    weights: Array
    units: Array | None = None
    matched: bool = False
    scope: Array | None = None

    @classmethod
    def of(cls, design: Design, copies: Array | None = None) -> Self:
        """A group on both sides gets the same weight in each. `copies` numbers sets of those."""
        groups, rows = design.groups, np.arange(design.n_x + design.n_y)
        if groups is None:
            return cls(design.n_x, np.ones(len(rows)), copies)
        if design.paired or design.blocks is not None:
            return cls(design.n_x, np.ones(len(rows)), groups, design.paired)
        shared, (x, y) = design.shared, design.counts
        shares = y / (x + y)
        if not (design.strata or shared.all()):
            # The groups that lie on one side are compared with one another.
            shares[~shared] = y[~shared].sum() / (x + y)[~shared].sum()
        weights = np.abs((rows >= design.n_x) - shares[groups])
        if 0 < shared.sum() < _MIN_SHARED_GROUPS:
            singles = len(shared) + (rows if copies is None else copies)
            return cls(design.n_x, weights, np.where(shared[groups], singles, groups))
        return cls(design.n_x, weights, groups, matched=bool(shared.any()))

    def split(self, values: Array) -> tuple[Array, Array]:
        return values[: self.n_x], values[self.n_x :]

    def sample(self, most: int, rng: np.random.Generator) -> Array:
        """Up to so many rows of each sample, in order."""
        sides = self.split(np.arange(len(self.weights)))
        chosen = (
            own if len(own) <= most else rng.choice(own, most, replace=False) for own in sides
        )
        return np.sort(np.concatenate(list(chosen)))

    def take(self, rows: Array) -> Self:
        units = None if self.units is None else self.units[rows]
        return type(self)(int((rows < self.n_x).sum()), self.weights[rows], units, self.matched)

    def within(self, kept: Array) -> Self:
        return self if kept.all() else replace(self, weights=self.weights * kept)

    def where(self, kept: Array) -> Self:
        """The same, for a sentence that names these rows."""
        if kept.all():
            return self
        return replace(self.within(kept), scope=kept if self.scope is None else kept & self.scope)

    def spoken_of(self, values: Array) -> tuple[Array, Array]:
        """The values of each sample's rows in `scope`, whatever their weights."""
        x, y = self.split(values)
        return (
            (x, y) if self.scope is None else (x[self.scope[: self.n_x]], y[self.scope[self.n_x :]])
        )

    def share_of(self, whole: Self) -> float:
        """The share of its mass that these rows have, in the mean of both samples."""
        return 1.0 if self is whole else float(np.mean(whole.means(self.weights > 0)))

    def balanced(self, cells: Array) -> Self:
        """Reweighted so that each numbered cell has the same share of both samples."""
        x, y = self.shares(cells, cells.max() + 1)
        of_y = y / np.maximum(x + y, 1e-300)
        factors = np.where(self.in_y, 1 - of_y[cells], of_y[cells])
        return replace(self, weights=self.weights * factors)

    @cached_property
    def in_y(self) -> Array:
        return np.arange(len(self.weights)) >= self.n_x

    @property
    def unit_numbers(self) -> Array:
        """`units`, where an independent row is a unit of its own."""
        return np.arange(len(self.weights)) if self.units is None else self.units

    @cached_property
    def masses(self) -> tuple[Array, Array]:
        x, y = self.split(self.weights)
        return x / (x.sum() or 1), y / (y.sum() or 1)

    @cached_property
    def rows(self) -> tuple[float, float]:
        """How many rows of equal weight each sample is worth."""
        x, y = (float(1 / (masses @ masses or math.inf)) for masses in self.masses)
        return x, y

    def means(self, values: Array) -> tuple[float, float]:
        x, y = self.split(values)
        return float(self.masses[0] @ x), float(self.masses[1] @ y)

    def shares(self, cells: Array, count: int) -> tuple[Array, Array]:
        x, y = self.split(cells)
        return np.bincount(x, self.masses[0], count), np.bincount(y, self.masses[1], count)

    def gap(self, values: Array) -> float:
        x, y = self.means(values)
        return y - x

    def error(self, values: Array) -> float:
        """The standard error of the gap, or of an estimate with these influence values."""
        return self._root_sum_of_squares(values, self.means(values))

    def interval(self, estimate: float, values: Array, extra: float = 0.0) -> tuple[float, float]:
        """At 95%. `extra` is a further, independent error."""
        t = float(stdtrit(self._freedom, 0.975)) * math.sqrt(1 + 1 / self._freedom)
        margin = t * math.hypot(self.error(values), extra)
        return estimate - margin, estimate + margin

    def z(self, values: Array) -> float:
        """The gap in standard errors, which are taken as if the samples had one law."""
        (n_x, n_y), (x, y) = self.rows, self.means(values)
        if not n_x * n_y:
            return 0.0
        centre = (n_x * x + n_y * y) / (n_x + n_y)
        error = self._root_sum_of_squares(values, (centre, centre))
        if not self.matched:
            # A small sample may by chance lack the rare values that set the error.
            x_square, y_square = self.means((values - centre) ** 2)
            error = max(error, math.sqrt(x_square / n_y + y_square / n_x))
        return (y - x) / error if error > 1e-12 * abs(centre) else 0.0

    def one_sided_pvalue(self, flags: Array) -> float:
        """The chance that all of these rows fall in the one sample that has them."""
        shares, rows = self.means(flags), self.rows
        side = int(shares[1] > shares[0])
        count = shares[side] * rows[side]
        if self.units is not None:
            count = min(count, len(np.unique(self.units[flags & (self.weights > 0)])))
            return min(1.0, 2 * max(0.5, rows[side] / sum(rows)) ** count)
        return min(1.0, 2 * (rows[side] / sum(rows)) ** count)

    def _root_sum_of_squares(self, values: Array, centres: tuple[float, float]) -> float:
        (x, y), (x_masses, y_masses) = self.split(values), self.masses
        terms = np.append(x_masses * (centres[0] - x), y_masses * (y - centres[1]))
        sums = terms if self.units is None else np.bincount(self.units, terms)
        # In units of the largest term, no square overflows or vanishes.
        unit = float(np.abs(sums).max(initial=0)) or 1.0
        return unit * float(np.linalg.norm(sums / unit))

    def pvalue(self, estimate: float, values: Array) -> float:
        """That an estimate with these influence values is 0."""
        t = abs(estimate) / (self.error(values) or 1e-300) / math.sqrt(1 + 1 / self._freedom)
        return float(2 * stdtr(self._freedom, -t))

    @cached_property
    def _freedom(self) -> float:
        count = min(self.rows)
        if self.units is not None:
            kept = zip(self.split(self.units), self.split(self.weights), strict=True)
            count = min(int(np.count_nonzero(np.bincount(*side))) for side in kept)
        return max(count - 1, 1)


def two_sided(z: float) -> float:
    return float(2 * ndtr(-abs(z)))
