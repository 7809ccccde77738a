"""Conditions on one column, which mark out a segment of the rows."""

from typing import NamedTuple

import numpy as np

from ..._core.types import Array
from ..._reports.sentences import called, listed
from ..column_edits.shapes import cells_of
from ..explaining import wording
from ..explaining.laws import Law, finite
from ..explaining.sides import Sides
from ..reading.variable import Variable

# A scan tries so many of a category's levels, and a number's cuts at these levels.
_LEVELS, _CUTS = 12, np.array([0.1, 0.25, 0.5, 0.75, 0.9])


class Condition(NamedTuple):
    variable: Variable
    holds: Array
    text: str


def coarse_conditions(variable: Variable, sides: Sides) -> list[Array]:
    values = variable.values
    law = Law.of(finite(values), sides.weights * ~np.isnan(values))
    if len(law.values) < 2:
        return []
    if variable.kind == "category":
        common = np.argsort(-law.masses, kind="stable")[: min(_LEVELS, len(law.values))]
        return [values == level for level in law.values[common]]
    places = np.unique(np.minimum(law.places(_CUTS), len(law.values) - 2))
    return [values > cut for cut in law.values[places]]


def level_condition(variable: Variable, levels: Array) -> Condition:
    names = listed([wording.value(variable, level) for level in levels], "or")
    return Condition(
        variable, np.isin(variable.values, levels), f"{called(variable.name)} is {names}"
    )


def best_condition(variable: Variable, feature: Array, sides: Sides) -> Condition | None:
    """The levels, or the side of a cut, inside which the feature's gap is clearest."""
    sides = sides.within(~np.isnan(variable.values))
    values = finite(variable.values)
    if variable.kind == "category":
        cells = values.astype(int)
    else:
        cells, pooled, lasts = cells_of(values, sides)
    count = cells.max() + 1
    masses = np.array(sides.shares(cells, count))
    parts = zip(sides.split(cells), sides.split(feature), sides.masses, strict=True)
    sums = np.array([np.bincount(c, f * m, count) for c, f, m in parts])

    def gaps(sums: Array, masses: Array) -> Array:
        return np.diff(sums / np.maximum(masses, 1e-12), axis=0)[0]

    order = np.arange(count)
    if variable.kind == "category":
        order = np.argsort(gaps(sums, masses))
        order = order[masses.min(axis=0)[order] > 0]
    best, inside = 0.0, order[:0]
    for ordered in (order, order[::-1]):
        totals, shares = (part[:, ordered[:-1]].cumsum(axis=1) for part in (sums, masses))
        clarity = np.abs(gaps(totals, shares)) * np.sqrt(shares.min(axis=0))
        if len(clarity) and clarity.max() > best:
            best, inside = clarity.max(), np.sort(ordered[: clarity.argmax() + 1])
    if not len(inside):
        return None
    if variable.kind == "category":
        return level_condition(variable, inside)
    above = inside[0] > 0
    last = lasts[inside[0] - 1 if above else inside[-1]]
    cut = wording.cut_between(variable, *pooled.values[last : last + 2])
    text = f"{called(variable.name)} is {wording.side_of(variable, cut, above)}"
    return Condition(variable, variable.values > cut if above else variable.values <= cut, text)
