"""All the edits of one column, of any type."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..explaining.edit import Edit
from ..explaining.information import column_information
from ..explaining.laws import ROWS_OUTSIDE, finite, laws_of, size_of
from ..explaining.loop import explained
from ..explaining.shares import flag_size
from ..explaining.sides import Sides
from ..reading.variable import Variable
from . import levels, lines, missing, outside, point_masses, rounding, shapes, unseen
from .column import Column
from .grids import coarser_grid

# A line or a shape can only be fitted to the rows that the exact edits leave.
_EXACT = (missing, levels, unseen, rounding, point_masses, outside)
_SMOOTH = (lines, shapes)
# Where a column is known to differ, these levels are tried in turn until some edit passes.
_LOOSER_LEVELS = (0.003, 0.05, 1.0)


class Account(NamedTuple):
    """`values` are rounded alike, and are NaN where an edit set them aside."""

    edits: list[Edit]
    values: Array


def account_of(
    variable: Variable, sides: Sides, level: float, least_unit: float = 0.0, differs: bool = False
) -> Account:
    """Those with a p-value up to `level`; and if the column `differs`, at least the clearest."""
    start = Column.of(variable, sides, level, least_unit)
    for own in [level, *(looser for looser in _LOOSER_LEVELS if differs and looser > level)]:
        exact, rest = explained([kind.propose for kind in _EXACT], replace(start, level=own))
        if edits := exact + explained([kind.propose for kind in _SMOOTH], rest)[0]:
            edits = edits if own == level else [min(edits, key=lambda edit: edit.pvalue)]
            break
    if len(large := [edit for edit in edits if edit.kind is not Kind.ROUNDING]) > 1:
        # A column does not fall down the list because its difference has several parts.
        first = max(large, key=lambda edit: edit.information)
        rounded = np.where(np.isnan(variable.values), np.nan, rest.values)
        whole = column_information(replace(variable, values=rounded), sides)
        edits[edits.index(first)] = first.with_(information=max(first.information, whole))
    if rest.values is start.values and rest.sides is start.sides and not start.apart:
        return Account(edits, variable.values)
    return Account(edits, np.where(rest.sides.weights > 0, rest.values, np.nan))


def main_edit(variable: Variable, sides: Sides, level: float) -> Edit | None:
    """Of a column that is known to differ."""
    edits = account_of(variable, sides, level, differs=True).edits
    return max(edits, key=lambda edit: edit.information, default=None)


class Measures(NamedTuple):
    """A `suspect` column may hold a difference that is exact, but too small for the test."""

    size: float
    information: float
    suspect: bool


def measures_of(variable: Variable, sides: Sides, least_unit: float) -> Measures:
    """The size is the largest of those of its values, its levels and its missing entries."""
    gaps = np.isnan(variable.values)
    size, present = flag_size(gaps, sides) if gaps.any() else 0.0, sides.within(~gaps)
    if not min(present.rows):
        return Measures(size, column_information(variable, sides), False)
    if variable.kind == "category":
        column = Column.of(variable, sides, _LOOSER_LEVELS[0], least_unit)
        new = unseen.propose(column)
        sizes = [edit.size for edit in (*new, levels.level_edit(column))]
        return Measures(max(size, *sizes), column_information(variable, sides), bool(new))
    x, y = laws_of(finite(variable.values), present)
    beyond = max(share * present.rows[in_y] for share, in_y, _ in outside.stretches(x, y))
    suspect = beyond >= ROWS_OUTSIDE or bool(coarser_grid(x, y))
    information = column_information(variable, sides, (x, y))
    return Measures(max(size, size_of(x, y, least_unit)), information, suspect)
