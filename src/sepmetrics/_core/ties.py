"""Making values equal that differ only by rounding, which a test would take for a difference."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .threads import spans
from .types import Array

# What a few operations lose. One more would merge the microseconds of a float64 timestamp.
_ULPS = 3
# In float16, 3 would join 36.6 and 36.7.
_HALF_ULPS = 1
# 0.375 has few bits by design. With more than these, a number is taken to have been rounded.
_ROUND_BITS = 4
# A long column is not sorted if no value has this share of it: ties so light move no statistic.
_LIGHT_SHARE = 2**-12
_BUCKETS = 2**16
_CHUNK = 2**18
# Fewer columns may each have a unit of their own, in which 1e-20 is a measurement.
_MANY_COLUMNS = 32
# At most this share of the columns may be dead, or on a smaller scale than the others.
_DEAD_SHARE = 0.1


def tie(values: Array, dtypes: Iterable[np.dtype[Any]]) -> None:
    """Change a pooled float64 column in place. `dtypes` are those that its parts were stored in.

    The outcome depends on the values as a multiset, so a permutation test stays exact.
    """
    sizes = {dtype.itemsize if dtype.kind == "f" else 8 for dtype in dtypes}
    if len(sizes) > 1 and min(sizes) < 8:
        rounded = _rounded(values, np.dtype(f"f{min(sizes)}"))
        np.copyto(values, rounded, where=np.isfinite(rounded))
    if _has_only_light_ties(values) or np.array_equal(values, np.rint(values), equal_nan=True):
        return
    finite = np.isfinite(values)
    levels = np.unique(values[finite])
    merged = _without_last_bits(levels, np.dtype(f"f{min(sizes | {8})}"))
    for dtype in (np.float32, np.float16):
        merged = _without_copies(merged, np.dtype(dtype))
    if (merged != levels).any():
        values[finite] = merged[np.searchsorted(levels, values[finite])]


def tie_zeros(columns: Sequence[Array]) -> list[int]:
    """Make entries 0 that are under the rounding of their rows, in pooled float64 columns.

    Sums that cancel leave such entries, as in the dead coordinates of an embedding. Returns the
    places of the columns that held nothing else. As in `tie`, the order of the rows plays no part.
    """
    if len(columns) < _MANY_COLUMNS:
        return []
    # Without both signs nothing has cancelled, and tiny values are real, as probabilities are.
    swings = [np.fmin(np.fmax.reduce(values), -np.fmin.reduce(values)) for values in columns]
    swing = float(np.quantile(np.nan_to_num(swings), _DEAD_SHARE, method="lower"))
    # About a row's length; but at most 1, so that a rate beside large amounts is never rounding.
    length = min(swing * math.sqrt(len(columns)), 1.0)
    if length <= 0:
        return []
    single, double = (_ULPS * float(np.finfo(dtype).eps) * length for dtype in ("f4", "f8"))
    dead = []
    for place, values in enumerate(columns):
        rows = np.flatnonzero((np.abs(values) <= single) & (values != 0))
        # A cast to float64 does not hide that the sums were in float32.
        if not (values[rows].astype(np.float32) == values[rows]).any():
            rows = rows[np.abs(values[rows]) <= double]
        values[rows] = 0
        if len(rows) and not np.nan_to_num(values).any():
            dead.append(place)
    return dead


def _rounded(values: Array, dtype: np.dtype[Any]) -> Array:
    with np.errstate(over="ignore", under="ignore"):
        return values.astype(dtype)


def _has_only_light_ties(values: Array) -> bool:
    """Counts rows by 16 bits of the mantissa, which a value shares with its near ties."""
    if len(values) < _BUCKETS:
        return False
    counts = np.zeros(_BUCKETS, dtype=np.intp)
    for rows in spans(len(values), _CHUNK):
        part = values[rows]
        bits = part[part == part].view(np.int64)
        counts += np.bincount((bits >> 32) & (_BUCKETS - 1), minlength=_BUCKETS)
    return bool(counts.max() <= _LIGHT_SHARE * counts.sum())


def _without_last_bits(levels: Array, dtype: np.dtype[Any]) -> Array:
    """Sorted distinct values, with each tight cluster at one value. A long chain is real."""
    step = (_HALF_ULPS if dtype == np.float16 else _ULPS) * float(np.finfo(dtype).eps)
    # Under 1, so that two whole numbers are never one.
    reach = np.minimum(step * 2.0 ** (np.frexp(levels)[1] - 1), 0.5)
    joined = levels[1:] <= levels[:-1] + reach[:-1]
    if not joined.any():
        return levels
    cluster = np.append(0, np.cumsum(~joined))
    low, high = levels[np.append(True, ~joined)][cluster], levels[np.append(~joined, True)][cluster]
    chosen = np.clip(np.rint(low), low, high)
    return np.where(high <= low + reach, chosen, levels)


def _without_copies(merged: Array, dtype: np.dtype[Any]) -> Array:
    """Sorted values, each moved to its copy in `dtype` if that is there and copies no other.

    Where many values round to one, the column is finer than the type, and they differ for real.
    """
    rounded = _rounded(merged, dtype)
    exact = rounded == merged
    if exact.all() or not exact.any():
        return merged
    levels = np.unique(merged)
    cells, first, counts = np.unique(_rounded(levels, dtype), return_index=True, return_counts=True)
    copies, first = cells[counts == 2].astype(np.float64), first[counts == 2]
    low, high = levels[first], levels[first + 1]
    whole = (low == np.rint(low)) & (high == np.rint(high))
    copies = copies[((low == copies) | (high == copies)) & ~whole & (copies != 0)]
    # 100 beside 100.01 is no sign of a copy, unless most pairs in the column are plainly copies.
    plain = (4 * copies % 1 != 0) & (np.frexp(copies)[0] * 2**_ROUND_BITS % 1 != 0)
    copies = copies if 2 * plain.sum() > len(plain) else copies[plain]
    return np.where(np.isin(rounded, copies), rounded, merged)


def distinct_counts(values: Array) -> tuple[Array, Array]:
    """As `np.unique` gives them, with no further pass where nothing ties."""
    ordered = np.sort(values)
    if (rises := ordered[1:] != ordered[:-1]).all():
        return ordered, np.ones(len(ordered), dtype=np.intp)
    starts = np.flatnonzero(np.append(True, rises))
    return ordered[starts], np.diff(starts, append=len(ordered))
