"""The levels of a category, or of a flag, have other shares."""

import numpy as np

from ..._reports.report import Kind
from ..explaining import panels, wording
from ..explaining.edit import Edit
from ..explaining.information import column_information
from ..explaining.shares import share_edit, shown_rows
from ..explaining.summaries import quoted_shares, summary_of
from ..reading.categories import RARE
from .column import Column

# A second level is named beside the first if its share differs by so many standard errors.
_CLEAR_Z = 3.0


def propose(column: Column) -> list[Edit]:
    edits = [level_edit(column)] if column.has_levels else []
    return [edit for edit in edits if edit.pvalue <= column.level]


def level_edit(column: Column) -> Edit:
    """It names the level whose share differs most clearly."""
    variable, sides = column.variable, column.sides
    levels = np.unique(np.concatenate([law.values for law in column.laws]))
    cells = np.minimum(np.searchsorted(levels, column.values), len(levels) - 1)
    x, y = sides.shares(cells, len(levels))
    z = (y - x) / np.sqrt((x + y) * (2 - x - y) + 1e-12)
    if variable.levels[-1:] == (RARE,) and len(levels) > 2:
        # The values that count as one cannot be looked up by a reader.
        z[levels == len(variable.levels) - 1] = 0
    # Of two levels, the one that y has more of.
    best = int((np.abs(z) + 1e-6 * z).argmax())
    other = int((-z * np.sign(z[best])).argmax())
    value, rival = (
        variable.values[np.argmax((cells == j) & (sides.weights > 0))] for j in (best, other)
    )
    flags = variable.values == value
    edit = share_edit(Kind.VALUES, variable, flags, wording.value(variable, value), column.whole)
    whole = column_information(variable, sides) * sides.share_of(column.whole)
    edit = edit.among(max(len(levels) - 1, 1)).with_(
        information=max(edit.information, whole),
        undo=lambda own: own.without(sides.weights > 0, ""),
    )
    if len(levels) <= 2:
        return edit
    if abs(sides.z(cells == other)) > _CLEAR_Z:
        shares = summary_of(
            "share", variable.values == rival, shown_rows(variable, flags, column.whole)[0]
        )
        second = f"; it is {wording.value(variable, rival)} in {quoted_shares(shares)}"
        edit = edit.with_(sentence=edit.sentence + second)
    return edit.with_(panels=lambda: (panels.histogram(variable, column.whole),))
