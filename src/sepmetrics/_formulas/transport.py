"""Transport plans on a line, and the cost of a plan."""

import numpy as np

from .._core.types import Array

# Rounding in two cumulative sums leaves specks of mass that a high power would magnify.
NEGLIGIBLE_MASS = 1e-14

# Rows of x, rows of y, and the mass that moves between them.
Plan = tuple[Array, Array, Array]


def monotone_plan(x_levels: Array, y_levels: Array) -> Plan:
    """The optimal plan on a line, between sorted points with these cumulative masses."""
    levels = np.concatenate([x_levels, y_levels])
    # A stable sort merges the two runs in linear time.
    order = np.argsort(levels, kind="stable")
    masses = np.diff(levels[order], prepend=0) / x_levels[-1]
    moving = np.flatnonzero(masses > NEGLIGIBLE_MASS)
    source = order[moving]
    # Of the levels before this one, its own index counts those from its own side.
    x_rows = np.where(source < len(x_levels), source, moving - (source - len(x_levels)))
    y_rows = moving - x_rows
    return x_rows.clip(max=len(x_levels) - 1), y_rows.clip(max=len(y_levels) - 1), masses[moving]


def power_mean(lengths: Array, masses: Array, p: float) -> float:
    """(Σ mass · length^p)^(1/p), scaled so that no power overflows."""
    if p == 1:
        return float(np.dot(lengths, masses))
    longest = float(lengths.max()) or 1.0
    return longest * float(np.dot(np.divide(lengths, longest, dtype=float) ** p, masses)) ** (1 / p)
