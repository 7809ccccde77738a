"""One sample lies on a grid, and the other does not. It is undone by rounding the other too."""

import math
from dataclasses import replace

import numpy as np

from ..._reports.report import Kind
from ..._reports.sentences import called
from ..._reports.views import View
from ..explaining import panels, wording
from ..explaining.edit import Edit, Way
from ..explaining.information import flag_information, smooth_information
from ..explaining.laws import Law, laws_of, size_of, unit_of
from ..explaining.shares import shown_rows
from ..explaining.sides import two_sided
from ..explaining.summaries import quoted_shares, summary_of
from .column import Column
from .grids import Grid, coarser_grid

# From this ratio of scales, a sample that is rounded on the other's grid would lose its shape.
_OTHER_UNITS = 1.6


def propose(column: Column) -> list[Edit]:
    if column.grid or not column.is_measured or not (grid := coarser_grid(*column.laws)):
        return []
    variable, sides, values, (x, y) = column.variable, column.sides, column.values, column.laws
    on_grid = grid.holds(variable.values)
    if (pvalue := two_sided(z := sides.z(on_grid))) > column.level:
        return []
    finer, rounded, unit, fit = (
        sides.in_y == (z < 0),
        grid.nearest(values),
        unit_of(x, y),
        column.fit,
    )
    scaled = max(fit.slope, 1 / fit.slope) > _OTHER_UNITS and fit.explains
    if scaled and not column.fitted(*laws_of(rounded, sides)).equal:
        there, back = (fit, fit.inverse) if z > 0 else (fit.inverse, fit)
        rounded = np.where(finer, back(grid.nearest(there(values))), values)
        unit = (x if z > 0 else y).steady.deviation
    weights = sides.weights * finer
    moved = np.abs(rounded - values) @ weights / weights.sum()
    shown, aside = shown_rows(variable, on_grid, column.whole)
    summary, name = summary_of("share", on_grid, shown), called(variable.name)
    step, offset = wording.amount(variable, grid.step, 8), _offset(grid)
    claim = f"is rounded to steps of {step} in {'xy'[z > 0]}: it is a multiple of that"
    if offset:
        claim = f"moves in steps of {step} in {'xy'[z > 0]}: it is "
        claim += f"{wording.amount(variable, offset, 8)} above a multiple of that"
    label = f"{name}: distance from the grid, in steps"
    return [
        Edit(
            kind=Kind.ROUNDING,
            variables=(variable,),
            pvalue=pvalue,
            information=smooth_information(Law.of(values, weights), Law.of(rounded, weights)),
            accounts_for=flag_information(on_grid, sides),
            size=min(moved / unit, size_of(x, y)),
            estimate=grid.step,
            interval=(grid.step, grid.step),
            sentence=f"{name} {claim} in {quoted_shares(summary)}{aside}",
            summary=summary,
            scores=lambda: on_grid * math.copysign(1, z),
            panels=lambda: (View(label, panels.by_side(grid.offsets(values), sides)),),
            undo=lambda own: replace(own, values=rounded, grid=grid),
            way=None if offset else Way(z > 0, any_size=True),
        )
    ]


def _offset(grid: Grid) -> float:
    """Of the grid from 0, in few digits."""
    if grid.holds(np.zeros(1))[0]:
        return 0.0
    return round(grid.origin % grid.step, 4 - math.floor(math.log10(grid.step)))
