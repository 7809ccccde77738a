"""Weighted W_1 on a line in linear time: the area between two CDFs, with few of the rows sorted."""

import math

import numpy as np

from .._core.types import Array

# Below this many rows in all, an argsort is as fast. Without weights a plain sort always is.
_MIN_ROWS = 10_000
# Sampling noise alone holds the CDFs about √n rows apart, so bins need a small part of that.
_BINS_PER_ROOT = 64
_MAX_SORTED_SHARE = 0.25


def cdf_area(x: Array, y: Array, weights: tuple[Array, Array]) -> float | None:
    """∫ |F − G|, exact to rounding; or None where a plain sort would be faster.

    The line is cut into equal bins. Where F − G enters a bin too far from 0 for that bin's mass
    to turn its sign, the area is linear in the points. Only the other bins' points are sorted.
    """
    if len(x) + len(y) < _MIN_ROWS:
        return None
    low = float(min(x.min(), y.min()))
    extent = float(max(x.max(), y.max())) - low
    if not 1e-300 < extent < math.inf:
        return None
    count = int(_BINS_PER_ROOT * math.sqrt(len(x) + len(y)))
    # Places are in bin widths, so a point's bin is its integer part.
    places = [np.subtract(line, low, dtype=np.float64) for line in (x, y)]
    bins = [np.multiply(line, count / extent, out=line).astype(np.intp) for line in places]
    x_mass, y_mass = (np.bincount(bins[i], weights[i], count + 1) for i in (0, 1))
    steps = x_mass - y_mass
    leaving = steps.cumsum()
    entering = leaving - steps
    signs = (entering >= y_mass).astype(np.int8) - (entering <= -x_mass)
    open_bins = np.flatnonzero(signs == 0)
    if (x_mass[open_bins] + y_mass[open_bins]).sum() > 2 * _MAX_SORTED_SHARE:
        return None

    area = signs @ (leaving + np.arange(count + 1) * steps)
    # An open bin is entered and left by two extra points, which carry F − G at its ends.
    marks, masses = [open_bins, open_bins + 1], [entering[open_bins], -leaving[open_bins]]
    for i, side in enumerate((1, -1)):
        own = signs.take(bins[i])
        rows = np.flatnonzero(own == 0)
        marks.append(places[i][rows])
        masses.append(side * weights[i][rows])
        places[i] *= own
        area -= side * (places[i] @ weights[i])
    merged = np.concatenate(marks)
    order = np.argsort(merged)
    area += np.abs(np.concatenate(masses)[order].cumsum()[:-1]) @ np.diff(merged[order])
    return float(area) * extent / count
