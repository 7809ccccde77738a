"""W₁ on a line by the compiled bins, where pip could build them."""

import math

import numpy as np

from .._core.types import Array

try:
    from ._bins import closed_bins

    COMPILED = True
except ImportError:
    COMPILED = False

# Below this many rows in all, a sort is as fast.
_MIN_ROWS = 10_000
# Sampling noise alone holds the CDFs about √n rows apart, so bins need a small part of that.
_BINS_PER_ROOT, _MAX_BINS = 40, 2**16
# If the open bins have a larger share of the rows, it is faster to sort them all.
_MAX_OPEN = 0.125


def binned_distance(x: Array, y: Array, weights: tuple[Array, ...] = ()) -> float | None:
    """∫ |F − G|, exact to rounding; or None where the lines should be sorted instead."""
    if not COMPILED or (rows := len(x) + len(y)) < _MIN_ROWS:
        return None
    bins = min(int(_BINS_PER_ROOT * math.sqrt(rows)), _MAX_BINS)
    places, jumps = np.empty((2, int(_MAX_OPEN * rows)))
    area, count, unit = closed_bins(x, y, x.itemsize, bins, places, jumps, *weights)
    if not math.isfinite(area):
        return None
    order = np.argsort(places[:count])
    with np.errstate(over="ignore", invalid="ignore"):
        area += np.abs(jumps[order].cumsum()[:-1]) @ np.diff(places[order])
    return float(area * unit) if math.isfinite(area) and unit > np.finfo(float).tiny else None
