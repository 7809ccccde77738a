"""The Jensen–Shannon divergence along a feature: what it tells of a row's sample, in bits.

It is comparable across kinds of finding, needs no unit, and is not moved by one wild entry.
"""

import math

import numpy as np
from scipy.special import ndtr, ndtri, rel_entr

from ..._core.types import Array
from ..reading.variable import Variable
from .laws import Law, finite, laws_of
from .sides import Sides

BINS = 12
# Rarer levels of a category count as one, since each would be mostly noise.
_LEVEL_ROWS = 10


def divergence(x: Array, y: Array, rows: tuple[float, float] = (math.inf, math.inf)) -> float:
    """Between two sets of shares, less what noise adds to it in so many rows."""
    middle = (x + y) / 2
    floor = (np.count_nonzero(middle) - 1) * (1 / rows[0] + 1 / rows[1]) / 8
    nats = (rel_entr(x, middle).sum() + rel_entr(y, middle).sum()) / 2
    return float(np.clip((nats - floor) / math.log(2), 0, 1))


def flag_information(flags: Array, sides: Sides) -> float:
    x, y = (np.clip([1 - share, share], 0, 1) for share in sides.means(flags))
    return divergence(x, y, sides.rows) if min(sides.rows) else 0.0


def binned(x: Law, y: Law) -> tuple[Array, Array]:
    """The shares of both laws in bins of equal pooled mass, or at each of a few values."""
    if len(x.values) + len(y.values) <= 2 * BINS and len(np.union1d(x.values, y.values)) <= BINS:
        cuts = np.union1d(x.values, y.values)
    else:
        levels = np.linspace(0, 1, 8 * BINS + 1)
        cuts = np.unique([law.values[law.places(levels)] for law in (x, y)])
        below, through = (
            (x.below(cuts, side) + y.below(cuts, side)) / 2 for side in ("left", "right")
        )
        # A common value goes whole into the bin of its middle.
        bins = np.floor(BINS * (below + through) / 2)
        cuts = cuts[np.diff(bins, append=np.inf) > 0]
    x_shares, y_shares = (np.diff(np.r_[0, law.below(cuts[:-1], "right"), 1]) for law in (x, y))
    return np.maximum(x_shares, 0), np.maximum(y_shares, 0)


def law_information(x: Law, y: Law) -> float:
    return divergence(*binned(x, y), (x.rows, y.rows)) if x.rows and y.rows else 0.0


def smooth_information(x: Law, y: Law) -> float:
    """In bins that overlap, since sharp edges would tell any two grids of values apart."""
    centres, shares = x.quantiles((np.arange(BINS) + 0.5) / BINS), []
    for law in (x, y):
        lower, part = np.divmod(np.interp(law.values, centres, np.arange(BINS)), 1)
        cells = np.append(lower, lower + 1).astype(np.intp)
        shares.append(
            np.bincount(cells, np.tile(law.masses, 2) * np.append(1 - part, part), BINS + 1)
        )
    return divergence(shares[0], shares[1])


def information_along(values: Array, sides: Sides) -> float:
    return law_information(*laws_of(finite(values), sides.within(~np.isnan(values))))


def gap_information(feature: Array, sides: Sides) -> float:
    """Of normal laws with this feature's gap in means.

    It is for a product of columns, whose own bins would show each column's ties as a difference.
    """
    variance = np.mean(sides.means(feature**2)) - np.mean(np.square(sides.means(feature)))
    half = sides.gap(feature) / 2 / math.sqrt(variance) if variance > 0 else 0.0
    edges = ndtri(np.linspace(0, 1, BINS + 1))
    return divergence(np.diff(ndtr(edges - half)), np.diff(ndtr(edges + half)))


def column_information(
    variable: Variable, sides: Sides, laws: tuple[Law, Law] | None = None
) -> float:
    """Missing entries are a cell of their own. `laws` are those of the others, if known."""
    missing = np.isnan(variable.values)
    present = sides.within(~missing)
    if not min(present.rows):
        return flag_information(missing, sides)
    if variable.kind == "category":
        cells = np.nan_to_num(variable.values).astype(np.intp)
        common = np.bincount(cells, present.weights > 0) >= _LEVEL_ROWS
        shares = present.shares(np.where(common[cells], cells + 1, 0), len(common) + 1)
    else:
        shares = binned(*(laws or laws_of(finite(variable.values), present)))
    gaps = np.clip(sides.means(missing), 0, 1)
    x, y = (np.append(own * (1 - gap), gap) for own, gap in zip(shares, gaps, strict=True))
    return divergence(x, y, sides.rows)
