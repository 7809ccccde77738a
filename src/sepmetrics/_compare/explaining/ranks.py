"""Ranks and cells of a feature. Ranks within each sample undo any edit of a single column."""

import math

import numpy as np
from scipy.special import ndtri

from ..._core.types import Array
from .laws import Law, finite, laws_of
from .sides import Sides

# Cells of equal mass, between which a range may start and end. More find a narrower one.
_MAX_CELLS, _CELL_ROWS = 100, 8


def own_ranks(values: Array, sides: Sides) -> Array:
    """Each row's level, from 0 to 1, in its own sample. A missing one has ½."""
    missing, values = np.isnan(values), finite(values)
    pairs = zip(laws_of(values, sides.within(~missing)), sides.split(values), strict=True)
    levels = [law.cdf(own) if law.rows else np.full(len(own), 0.5) for law, own in pairs]
    return np.where(missing, 0.5, np.concatenate(levels))


def own_scores(values: Array, sides: Sides) -> Array:
    """The same as normal scores, and NaN where a value is missing."""
    return np.where(np.isnan(values), np.nan, ndtri(own_ranks(values, sides)))


def with_one_law(values: Array, sides: Sides, of_y: bool = False) -> Array:
    """Each value replaced by the one at its own rank in x, or in y."""
    law = Law.of(finite(values), sides.weights * (sides.in_y == of_y) * ~np.isnan(values))
    mapped = law.values[law.places(own_ranks(values, sides))] if law.rows else values
    return np.where(np.isnan(values) | (sides.in_y == of_y), values, mapped)


def pooled_scores(values: Array, sides: Sides) -> Array:
    """Normal scores among the rows of both samples, and NaN where a value is missing."""
    law = Law.of(finite(values), sides.weights * ~np.isnan(values))
    return np.where(np.isnan(values), np.nan, ndtri(law.cdf(finite(values))) if law.rows else 0)


def centred_ranks(values: Array) -> Array:
    """From −½ to ½, and 0 where a value is missing."""
    law = Law.of(finite(values), 1.0 * ~np.isnan(values))
    return np.where(np.isnan(values), 0, law.cdf(finite(values)) - 0.5)


def cells_of(values: Array, sides: Sides, most: int = _MAX_CELLS) -> tuple[Array, Law, Array]:
    """Each row's cell; the pooled law; and the place in it of each cell's last value."""
    pooled = Law.of(values, sides.weights)
    count = int(np.clip(min(sides.rows) / _CELL_ROWS, min(4, most), most))
    lasts = np.unique(pooled.places(np.arange(1, count + 1) / count))
    if len(pooled.values) <= most // 4:
        lasts = np.arange(len(pooled.values))
    return np.searchsorted(pooled.values[lasts[:-1]], values), pooled, lasts


def clearest_range(cells: Array, sides: Sides, one_sided: bool = False) -> tuple[int, int]:
    """The first and the last cell of the range whose shares differ by the most standard errors."""
    count = cells.max() + 1
    x, y = (np.append(0, shares.cumsum()) for shares in sides.shares(cells, count))
    first, last = np.triu_indices(count + 1, 1)
    mass = (x[last] - x[first] + y[last] - y[first]) / 2
    gaps = np.abs(y[last] - y[first] - x[last] + x[first])
    # Of a range and its complement, the smaller says more.
    clarity = gaps / np.sqrt(np.abs(mass * (1 - mass)) + 1 / sum(sides.rows)) * (1 - 1e-6 * mass)
    if one_sided:
        clarity *= (first == 0) | (last == count)
    return int(first[clarity.argmax()]), int(last[clarity.argmax()] - 1)


def density_ratios(values: Array, sides: Sides) -> Array:
    """For each row, from −1 to 1: how much more of y than of x has values like its own."""
    cells = cells_of(values, sides, math.isqrt(int(min(sides.rows))) + 2)[0]
    x, y = sides.shares(cells, cells.max() + 1)
    return ((y - x) / (x + y + 1e-12))[cells] * (sides.weights > 0)
