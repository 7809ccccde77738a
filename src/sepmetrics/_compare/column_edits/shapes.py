"""A difference along one feature that no simple edit removes."""

import math

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import called, in_standard_deviations
from ..explaining import panels, wording
from ..explaining.claims import Claim, Way
from ..explaining.laws import Law, size_interval
from ..explaining.sides import Sides, two_sided
from ..reading.variable import Variable

# Cells of equal mass, between which a range may start and end. More find a narrower one.
_MAX_CELLS, _CELL_ROWS = 100, 8
# Ranges that overlap are far from independent: so many tries for each cell keep the level.
_TRIES_PER_CELL = 4
# A range is named if all rows show this share of the gap that it has in those examined.
_STILL_SHOWN = 0.25


def cells_of(values: Array, sides: Sides, most: int = _MAX_CELLS) -> tuple[Array, Law, Array]:
    """Each row's cell; the pooled law; and the place in it of each cell's last value."""
    pooled = Law.of(values, sides.weights)
    count = int(np.clip(min(sides.rows) / _CELL_ROWS, 4, most))
    lasts = np.unique(pooled.places(np.arange(1, count + 1) / count))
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


def shape_claim(variable: Variable, values: Array, sides: Sides, shown: Sides | None) -> Claim:
    """A range is given with its shares of the rows in `shown`, which is None for edited values."""
    cells, pooled, lasts = cells_of(values, sides)
    first, last = clearest_range(cells, sides)
    inside = (cells >= first) & (cells <= last)
    size, interval = size_interval(values, sides)
    name, amount = called(variable.name), in_standard_deviations(size)
    sentence = f"{name} has another shape in y, by {amount}, besides its new centre or scale"
    if shown:
        # The shares are of the rows as they are, though the range was found after any rounding.
        ends, stated = [], np.ones(len(values), dtype=bool)
        for cell, above in ((first - 1, True), (last, False)):
            if 0 <= cell < len(lasts) - 1:
                cut = wording.cut_between(variable, *pooled.values[lasts[cell] : lasts[cell] + 2])
                ends.append(wording.side_of(variable, cut, above))
                stated &= (variable.values > cut) == above
        sentence = f"{name} has another shape in y, by {amount}"
        # The rows that were set aside can fill the range up again, and it then tells nothing.
        if ends and shown.gap(stated) / (sides.gap(inside) or math.inf) > _STILL_SHOWN:
            sentence += f": it is {' and '.join(ends)} in {wording.shares(stated, shown)}"
    return Claim(
        Kind.SHAPE,
        (variable,),
        min(1.0, two_sided(sides.z(inside)) * _TRIES_PER_CELL * len(lasts)),
        size,
        size,
        interval,
        sentence,
        lambda: np.sign(sides.gap(inside)) * inside + density_ratios(values, sides) / 4,
        lambda: (panels.histogram(variable, sides),),
        Way(True),
    )
