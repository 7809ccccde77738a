"""Whether one sample lies on a grid that the other does not."""

from typing import NamedTuple

import numpy as np

from ..._core.types import Array
from ..explaining.laws import Law

# Real columns have a few entries off their grid.
_ON_GRID, _MOSTLY_ON_GRID = 0.9, 0.6
# As a share of the step: wide enough for values that were stored in float32.
_TOLERANCE = 2e-3
# The coarser grid has a step, and a chance of ties, at least this many times the other's.
_COARSER = 1.5


class Grid(NamedTuple):
    origin: float
    step: float

    def offsets(self, values: Array) -> Array:
        """From the nearest point of the grid, in steps."""
        steps = (values - self.origin) / self.step
        return steps - np.rint(steps)

    def holds(self, values: Array) -> Array:
        return np.abs(self.offsets(values)) < _TOLERANCE

    def nearest(self, values: Array) -> Array:
        return self.origin + self.step * np.rint((values - self.origin) / self.step)


def coarser_grid(x: Law, y: Law) -> Grid | None:
    """A grid that was only shifted or scaled has as many ties as before, and does not count."""
    fine, coarse = sorted((x, y), key=_ties)
    if len(fine.values) < 3 or _ties(coarse) <= _COARSER * _ties(fine):
        return None
    if (grid := _grid_of(coarse, _ON_GRID)) is None or _share_on(grid, fine) > _MOSTLY_ON_GRID:
        return None
    own = _grid_of(fine, _MOSTLY_ON_GRID)
    scale = max(1, coarse.width / fine.width)
    return grid if own is None or grid.step > _COARSER * own.step * scale else None


def _ties(law: Law) -> float:
    """The chance that two rows are equal, apart from the commonest value, which may be special."""
    squares = law.masses * np.maximum(law.masses - 1 / law.rows, 0)
    return float((squares.sum() - squares.max()) / max(1 - law.masses.max(), 1e-9) ** 2)


def _share_on(grid: Grid, law: Law) -> float:
    others = law.masses * (law.values != grid.origin)
    return float(others @ grid.holds(law.values) / (others.sum() or 1))


def _grid_of(law: Law, share: float) -> Grid | None:
    if len(law.values) < 3 or _ties(law) < 1e-12:
        return None
    gaps = Law.of(np.diff(law.values), np.minimum(law.masses[1:], law.masses[:-1]))
    origin = float(law.values[law.masses.argmax()])
    for gap in gaps.values[gaps.places(np.array([0.5, 0.1, 0.0]))]:
        for step in (float(f"{gap:.3g}"), float(gap)):
            if step > 1e-9 * np.ptp(law.values) and _share_on(Grid(origin, step), law) >= share:
                return Grid(origin, step)
    return None
