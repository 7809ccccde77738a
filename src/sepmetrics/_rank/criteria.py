"""What models are ranked by: their distance; and where that is near 1, what is left to go by."""

from dataclasses import replace

import numpy as np
import scipy

from .._compare.column_edits.grids import coarser_grid
from .._compare.distance import Estimate, HeldOutDistance
from .._compare.explaining.laws import Law
from .._compare.explaining.sides import Sides
from .._compare.pooled import Pooled
from .._compare.reading.table import PooledTable
from .._compare.reading.variable import Variable
from .._core.types import Array
from .._resampling.repeats import Repeats

# The energy distance takes so many rows of a sample. Its cost is their square.
ENERGY_ROWS = 2000


def held_out_distance(
    table: PooledTable, rows: int, rng: np.random.Generator, repeats_more: bool = False
) -> HeldOutDistance:
    """From at most so many of the model's rows, since trees see more the more rows they have."""
    order = np.arange(table.n_x + table.n_y)
    pooled = Pooled.of(table.variables, order)
    points = np.zeros((len(order), 1), np.float32) if pooled is None else pooled.points
    sides = Sides(table.n_x, np.ones(len(order)))
    chosen = np.append(order[: table.n_x], table.n_x + rng.permutation(table.n_y)[:rows])
    repeats = Repeats.of([column[chosen] for column in table.identities], table.in_y[chosen])
    copies = repeats.fold_sets(repeats_more) if repeats else None
    return HeldOutDistance(points, chosen, sides.take(chosen), rng, copies)


def rounded_alike(table: PooledTable) -> PooledTable | None:
    """With both sides on the coarser one's grid, in each column. None if that changes nothing."""

    def rounded(own: Variable) -> Variable:
        sides = (side[np.isfinite(side)] for side in np.split(own.values, [table.n_x]))
        x, y = (Law.of(side, np.ones(len(side))) for side in sides)
        grid = own.kind != "category" and min(x.rows, y.rows) and coarser_grid(x, y)
        return replace(own, values=grid.nearest(own.values)) if grid else own

    variables = list(map(rounded, table.variables))
    changed = any(new is not old for new, old in zip(variables, table.variables, strict=True))
    return replace(table, variables=variables) if changed else None


def energy_distance(real: Array, rows: Array) -> Estimate:
    """2 E‖x − y‖ − E‖x − x′‖ − E‖y − y′‖, which goes on growing when two laws no longer meet."""
    across = scipy.spatial.distance.cdist(real, rows)
    x, y = (
        across.mean(axis=axis)
        - scipy.spatial.distance.cdist(own, own).sum(axis=1) / max(len(own) - 1, 1)
        for axis, own in ((1, real), (0, rows))
    )
    return Estimate(x.mean() + y.mean(), 2 * (x - x.mean()) / len(x), 4 * y.var() / len(y))
