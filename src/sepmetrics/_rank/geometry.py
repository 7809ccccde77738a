"""Coordinates in which rows of every model can be held against the same real rows."""

from collections.abc import Sequence

import numpy as np

from .._compare.reading.table import PooledTable
from .._compare.reading.variable import Variable
from .._core.scaling import clipped
from .._core.types import Array

# So many of a category's commonest levels are coordinates.
_LEVELS = 64
# An infinite entry is put so many standard deviations out.
_FAR = 1e3
# A finite one is at most so far out, since the other rows' distances are lost in a sum with more.
_FARTHEST = 1e6


def common_coordinates(tables: Sequence[PooledTable]) -> tuple[Array, list[Array]]:
    """The real rows, which are x in each table, and each table's y. Real rows set the units."""
    # By place, since real rows without names take those of each y that has some.
    columns = [{(own.column, own.kind): own for own in table.variables} for table in tables]
    shared = [[own[key] for own in columns] for key in columns[0] if all(key in o for o in columns)]
    n = tables[0].n_x
    spreads = [_spread(own[0].values[:n]) * (own[0].kind != "category") for own in shared]
    # Pixels share a unit, and a constant column has none of its own.
    usual = float(np.median([spread for spread in spreads if spread] or [1.0]))
    parts: list[list[Array]] = [[np.zeros(table.n_x + table.n_y)] for table in tables]
    for variables, spread in zip(shared, spreads, strict=True):
        unit = usual if tables[0].is_image else spread or usual
        for part, own in zip(parts, _coordinates(variables, n, unit), strict=True):
            part += own
    points = [np.column_stack(part) for part in parts]
    return points[0][:n], [own[n:] for own in points]


def _spread(values: Array) -> float:
    finite = values[np.isfinite(values)]
    return float(clipped(finite - finite[0]).std()) if len(finite) else 0.0


def _coordinates(variables: Sequence[Variable], n: int, unit: float) -> list[list[Array]]:
    first, gaps = variables[0], [np.isnan(own.values) for own in variables]
    flags = [[gap * 1.0] * any(map(np.any, gaps)) for gap in gaps]
    real = first.values[:n][np.isfinite(first.values[:n])]
    if first.kind == "category":
        counts = np.bincount(real.astype(int), minlength=len(first.levels))
        levels = [first.levels[j] for j in np.argsort(-counts, kind="stable")[:_LEVELS]]
        levels = [level for level in levels if all(level in own.levels for own in variables)]
        return [
            flag + [(own.values == own.levels.index(level)) * 1.0 for level in levels]
            for own, flag in zip(variables, flags, strict=True)
        ]
    centre = np.median(real) if len(real) else 0.0
    scores = [(own.values - centre) / unit for own in variables]
    return [
        [*flag, np.nan_to_num(own, posinf=_FAR, neginf=-_FAR).clip(-_FARTHEST, _FARTHEST)]
        for own, flag in zip(scores, flags, strict=True)
    ]
