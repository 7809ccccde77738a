"""The law of one feature in one sample, and the size of the difference between two."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._core.ties import distinct_counts
from ..._core.types import Array
from .sides import Sides

# A feature with this share of a sample at one value has no spread to speak of.
_NEARLY_CONSTANT = 0.9
# A distribution function is interpolated between so many values, which stay in cache.
_KNOTS = 16_384
# An entry is wild if it lies this many central ranges beyond the rest.
WILD_RANGES = 10
# So many rows beyond the others are a difference of their own. Fewer may be slips.
ROWS_OUTSIDE = 8


@dataclass(frozen=True)
class Law:
    """Increasing `values` with their `masses`, from so many `rows`."""

    values: Array
    masses: Array
    rows: float

    @classmethod
    def of(cls, values: Array, weights: Array) -> Self:
        if not weights.all():
            values, weights = values[weights > 0], weights[weights > 0]
        if not len(values):
            return cls(values, weights, 0.0)
        if weights.min() == weights.max():
            distinct, masses = distinct_counts(values)
        else:
            distinct, index = np.unique(values, return_inverse=True)
            masses = np.bincount(index, weights)
        return cls(distinct, masses / masses.sum(), weights.sum() ** 2 / (weights @ weights))

    def where(self, kept: Array) -> Self:
        share = self.masses[kept].sum()
        return type(self)(self.values[kept], self.masses[kept] / (share or 1), self.rows * share)

    def moved(self, values: Array) -> Self:
        return replace(self, values=values)

    @cached_property
    def cumulative(self) -> Array:
        return np.append(0, self.masses.cumsum())

    @cached_property
    def levels(self) -> Array:
        """The mass below each value, with half of its own."""
        return self.cumulative[1:] - self.masses / 2

    def quantiles(self, levels: Array | float) -> Array:
        """Interpolated, so that a small edit of tied values has a small effect."""
        return np.asarray(np.interp(levels, self.levels, self.values))

    def cdf(self, points: Array) -> Array:
        if len(self.values) <= _KNOTS:
            return np.interp(points, self.values, self.levels)
        knots = np.unique(self.places(np.linspace(0, 1, _KNOTS)))
        return np.interp(points, self.values[knots], self.levels[knots])

    def below(self, points: Array, side: Any) -> Array:
        """The mass below each point, and with `side="right"` that at it too."""
        return self.cumulative[np.searchsorted(self.values, points, side)]

    def places(self, levels: Array | float) -> Array:
        """The index of the value that holds each level."""
        return np.searchsorted(self.cumulative[1:-1], levels)

    @cached_property
    def mean(self) -> float:
        return float(self.masses @ self.values)

    @cached_property
    def deviation(self) -> float:
        if len(self.values) < 2:
            return 0.0
        # In units of the range, no square overflows.
        extent = self.values[-1] - self.values[0]
        return float(extent * math.sqrt(self.masses @ ((self.values - self.mean) / extent) ** 2))

    @cached_property
    def steady(self) -> "Law":
        """Without its strays, for a mean or a deviation that one entry must not decide."""
        return without_strays(self, self)[0] if self.rows else self

    @cached_property
    def width(self) -> float:
        """A standard deviation that wild entries do not move."""
        low, high = self.quantiles(np.array([0.16, 0.84]))
        return float(high - low) / 2 or self.deviation


def laws_of(values: Array, sides: Sides) -> tuple[Law, Law]:
    x, y = map(Law.of, sides.split(values), sides.split(sides.weights))
    return x, y


def _cdf_gaps(x: Law, y: Law) -> tuple[Array, Array]:
    """All values in order, and F_x − F_y from each to the next."""
    points = np.append(x.values, y.values)
    order = np.argsort(points, kind="stable")
    return points[order], np.append(x.masses, -y.masses)[order].cumsum()[:-1]


def wasserstein(x: Law, y: Law) -> float:
    if np.array_equal(x.masses, y.masses):
        return float(x.masses @ np.abs(y.values - x.values))
    points, gaps = _cdf_gaps(x, y)
    return float(np.abs(gaps) @ np.diff(points))


def _inner_range(law: Law) -> Array:
    """Without the outermost rows: 1% of them, but one from 10 rows up and never more than a few."""
    rows = round(law.rows)
    cut = min(max(rows // 100, rows >= 10), ROWS_OUTSIDE - 1)
    level = (cut + 0.5) / law.rows if cut else 0.0
    return law.values[law.places(np.array([level, 1 - level]))]


def _fences(x: Law, y: Law) -> tuple[float, float]:
    """Only stray entries lie beyond them. They are shared, so no value is a stray on one side."""
    ends = np.append(_inner_range(x), _inner_range(y))
    low, high = float(ends.min()), float(ends.max())
    width = high - low
    if not width:
        # In a nearly constant feature, the few other values set the scale.
        gaps = np.unique(np.abs(np.append(x.values, y.values) - low))
        width = float(gaps[len(gaps) // 2])
    return low - WILD_RANGES * width, high + WILD_RANGES * width


def without_strays(x: Law, y: Law) -> tuple[Law, Law]:
    """One entry of 99999 would decide a mean, a standard deviation and W₁."""
    low, high = _fences(x, y)
    kept = [(law.values >= low) & (law.values <= high) for law in (x, y)]
    x, y = (law if own.all() else law.where(own) for law, own in zip((x, y), kept, strict=True))
    return x, y


def unit_of(x: Law, y: Law, least: float = 0.0) -> float:
    """The narrower standard deviation; or if that is 0, the other one, or half of the gap."""
    x, y = without_strays(x, y)
    narrow, wide = sorted((x.deviation, y.deviation))
    unit = narrow or wide or abs(y.mean - x.mean) / 2 or 1.0
    return max(unit, least) if max(x.masses.max(), y.masses.max()) >= _NEARLY_CONSTANT else unit


def size_of(x: Law, y: Law, least: float = 0.0) -> float:
    """W₁ in that unit. `least` bounds the unit of a feature that is nearly constant in a sample."""
    return wasserstein(*without_strays(x, y)) / unit_of(x, y, least) if x.rows and y.rows else 0.0


def size_interval(values: Array, sides: Sides) -> tuple[float, tuple[float, float]]:
    """The size along a feature. Noise only adds to W₁, so the low end also gives up its floor."""
    x, y = laws_of(values, sides)
    unit, size, (bottom, top) = unit_of(x, y), size_of(x, y), _fences(x, y)
    sides, (x, y) = sides.within((values >= bottom) & (values <= top)), without_strays(x, y)
    points, gaps = _cdf_gaps(x, y)
    steps = np.diff(points) / unit
    influence = np.interp(values, points, np.append(0, (np.sign(gaps) * steps).cumsum()))
    narrow = min(x, y, key=lambda law: law.deviation or math.inf)
    own = (sides.in_y == (narrow is y)) & (sides.weights > 0)
    squares = np.where(own, (values - narrow.mean) / unit, 0) ** 2
    influence += size / 2 * squares * (-1 if narrow is y else 1)
    low, high = sides.interval(size, influence)
    levels = x.cdf(points[:-1]) / 2 + y.cdf(points[:-1]) / 2
    noise = np.sqrt(levels * (1 - levels) * (1 / x.rows + 1 / y.rows))
    floor = np.where(np.abs(gaps) < 2 * noise, noise, 0) @ steps
    return size, (max(low - float(floor) / 2, 0.0), high)


def finite(values: Array) -> Array:
    """Missing entries become 0, and infinite ones lie one range beyond the others."""
    if (good := np.isfinite(values)).all():
        return values
    low, high = (values[good].min(), values[good].max()) if good.any() else (0.0, 0.0)
    margin = (high - low) or 1.0
    return np.nan_to_num(values, posinf=high + margin, neginf=low - margin)
