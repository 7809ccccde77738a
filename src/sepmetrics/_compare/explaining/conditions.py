"""Conditions on one column, as rows and in words."""

from typing import NamedTuple

import numpy as np

from ..._core.types import Array
from ..._reports.sentences import called, listed
from ..reading.variable import Variable
from . import wording
from .laws import Law


class Condition(NamedTuple):
    variable: Variable
    holds: Array
    state: str

    @property
    def text(self) -> str:
        return f"{called(self.variable.name)} is {self.state}"


def level_condition(variable: Variable, levels: Array) -> Condition:
    names = listed([wording.value(variable, level) for level in levels], "or")
    return Condition(variable, np.isin(variable.values, levels), names)


def range_condition(
    variable: Variable, pooled: Law, lasts: Array, first: int, last: int
) -> Condition:
    """For a range of the cells of `cells_of`."""
    ends, holds = [], ~np.isnan(variable.values)
    for cell, above in ((first - 1, True), (last, False)):
        if 0 <= cell < len(lasts) - 1:
            cut = wording.cut_between(variable, *pooled.values[lasts[cell] : lasts[cell] + 2])
            ends.append(wording.side_of(variable, cut, above))
            holds &= (variable.values > cut) == above
    inside = variable.values[holds]
    low, high = (inside.min(), inside.max()) if len(inside) else (0, np.inf)
    if low == high:
        return Condition(variable, holds, wording.value(variable, low))
    if len(ends) == 2 and variable.kind == "number" and not (inside % 1).any() and len(inside):
        ends = [f"between {wording.value(variable, low)}", wording.value(variable, high)]
    return Condition(variable, holds, " and ".join(ends) or "present")
