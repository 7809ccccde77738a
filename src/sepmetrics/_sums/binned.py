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
# The rounding of the area grows with the rows' range, so a smaller share of that is sorted too.
_LEAST_AREA = 1e-6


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
        reach = float(max(x.max(), y.max())) - float(min(x.min(), y.min()))
    distance = float(area) * unit
    is_exact = _LEAST_AREA * reach <= distance < math.inf and unit > np.finfo(float).tiny
    return distance if is_exact else None
