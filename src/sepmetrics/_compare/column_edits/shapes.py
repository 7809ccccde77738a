"""Any other difference along one feature, told by its centre or by the share of a range."""

import numpy as np

from ..._reports.report import Kind, Summary
from ..._reports.sentences import called
from ..explaining import panels, wording
from ..explaining.conditions import range_condition
from ..explaining.edit import Edit
from ..explaining.laws import size_interval
from ..explaining.ranks import cells_of, clearest_range, density_ratios
from ..explaining.shares import shown_rows
from ..explaining.sides import two_sided
from ..explaining.summaries import centre_of, quoted, quoted_shares, summary_of
from .column import Column

# Ranges that overlap are far from independent: so many tries for each cell keep the level.
_TRIES_PER_CELL = 4
# A centre is quoted if the ranks differ by this share of the clearest range's standard errors.
_MOSTLY_MOVED = 0.5
# A range is given among all rows if they show this share of its gap.
_STILL_SHOWN = 0.25


def propose(column: Column) -> list[Edit]:
    if column.has_line or not column.is_measured:
        return []
    variable, values, sides = column.variable, column.values, column.sides
    cells, pooled, lasts = cells_of(values, sides)
    first, last = clearest_range(cells, sides)
    inside = (cells >= first) & (cells <= last)
    z, moved = sides.z(inside), sides.z(pooled.cdf(values))
    pvalue = min(1.0, two_sided(z) * _TRIES_PER_CELL * len(lasts), 2 * two_sided(moved))
    if pvalue > column.level:
        return []
    summary: Summary = centre_of(variable.values, column.whole)
    if abs(moved) > _MOSTLY_MOVED * abs(z) and 0 < moved * (summary.y - summary.x) < np.inf:
        text = f"tends to be {wording.moved(variable, moved > 0)} in y: {quoted(variable, summary)}"
    else:
        # The shares are of the rows as they are, though the range was found after any rounding.
        stated = range_condition(variable, pooled, lasts, first, last)
        shown, aside = shown_rows(variable, stated.holds, column.whole)
        if column.aside and shown.gap(stated.holds) / (sides.gap(inside) or np.inf) < _STILL_SHOWN:
            shown = column.whole.where(sides.weights > 0)
            aside = f", among the rows where it is not {' or '.join(column.aside)}"
        summary = summary_of("share", stated.holds, shown)
        text = f"has another shape in y: it is {stated.state} in {quoted_shares(summary)}{aside}"
    size, interval = size_interval(values, sides)
    return [
        Edit(
            kind=Kind.SHAPE,
            variables=(variable,),
            pvalue=pvalue,
            information=column.information,
            numbers=3,
            size=size,
            estimate=size,
            interval=interval,
            sentence=f"{called(variable.name)} {text}",
            summary=summary,
            scores=lambda: np.sign(z) * inside + density_ratios(values, sides) / 4,
            panels=lambda: (panels.histogram(variable, column.whole, summary=summary),),
            undo=lambda own: own.without(sides.weights > 0, ""),
        )
    ]
