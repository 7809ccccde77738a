"""`given=`: strata of rows that are alike in some columns. They are cut without the labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._core.scaling import clipped, standard_deviations
from ..._core.types import Array
from ..._reports.sentences import named, percents
from ..._resampling.designs import Design
from ..reading.table import PooledTable
from ..reading.variable import Variable

# The most rows in a stratum, with one numeric column and with more. Larger strata use the rows
# better, and leave more room in them for the given columns to differ.
_ROWS_ON_A_LINE, _ROWS_IN_A_PLANE = 8, 4
# A stratum of width h leaves a bias of order h² √n standard errors, so h is held to this many
# standard deviations over the fourth root of n. Beside categories most strata reach that limit,
# and not only those in the tails, so it is tighter.
_WIDTH, _WIDTH_BESIDE_CATEGORIES = 3.0, 1.5
# A note says how many rows had no counterpart, from this share of a sample up. Among numbers, some
# rows always go unmatched by chance.
_UNMATCHED, _UNMATCHED_EXACTLY = 0.5, 0.05
# So many numeric columns are matched by nearness. In more, near rows are too unlike.
_NEAR_COLUMNS = 2
# Matching has failed if a number still differs within the strata by so many standard errors.
_LEFTOVER_Z = 3.5
_REMEDY = "Give fewer columns, or one score instead, such as a row's fitted chance of being in y"


def stratified(table: PooledTable) -> tuple[PooledTable, Design]:
    """The given numbers become their stratum's mean, so that they can only show as context."""
    given = [variable for variable in table.variables if variable.column in table.given]
    if lost := sorted(table.given - {variable.column for variable in given}):
        name = table.columns[lost[0]]
        raise ValueError(
            f"given has {name!r}, which is {table.left_out[name]}: if its values are labels that "
            "both samples have, name it in categorical too"
        )
    if len(given) == len(table.variables):
        raise ValueError("given has every column that can be compared, so none is left to test")
    numbers = [variable for variable in given if variable.codes is None]
    by_values = sorted(numbers, key=lambda variable: len(np.unique(variable.values)))
    equal = {variable.column for variable in by_values[:-_NEAR_COLUMNS]}
    numbers = [variable for variable in numbers if variable.column not in equal]
    strata = np.zeros(table.n_x + table.n_y, dtype=np.intp)
    for variable in given:
        codes = np.isnan(variable.values) if variable.codes is None else variable.codes + 1
        if variable.column in equal:
            codes = np.unique(variable.values, return_inverse=True)[1]
        strata = np.unique(strata * (int(codes.max()) + 1) + codes, return_inverse=True)[1]
    if equal and _unmatched(Design(table.n_x, table.n_y, strata)).min() >= _UNMATCHED:
        raise ValueError(
            f"given has {len(by_values)} numeric columns, and few rows of x and y are alike in all "
            f"of them: only {_NEAR_COLUMNS} can be matched by nearness, and the rest must be "
            f"equal. {_REMEDY}"
        )
    # Ranks tell apart the values that clipping joins, and keep the ties.
    ranks = np.array([np.unique(variable.values, return_inverse=True)[1] for variable in numbers])
    strata, exact = _split(strata, numbers, ranks) if numbers else (strata, True)
    design = Design(table.n_x, table.n_y, strata, strata=True)
    unmatched, names = _unmatched(design), named([variable.name for variable in given])
    if not design.shared.any():
        raise ValueError(
            f"given leaves nothing to compare: no rows of x and y are alike in {names}"
        )
    for variable, own in zip(numbers, ranks, strict=True):
        if not exact and abs(_z_within(own, strata, design)) > _LEFTOVER_Z:
            raise ValueError(
                f"given cannot match the rows: even the nearest differ in "
                f"{named([variable.name])}, which would pass for a difference in the other "
                f"columns. {_REMEDY}"
            )
    if unmatched.max() >= (_UNMATCHED_EXACTLY if exact else _UNMATCHED):
        x, y = (percents(share)[0] for share in unmatched)
        table = table.with_note(
            f"{x} of x and {y} of y had no row of the other sample near them in {names}, and were "
            "not compared."
        )
    near = set() if exact else {variable.column for variable in numbers}
    variables = [_flattened(v, strata) if v.column in near else v for v in table.variables]
    return replace(table, variables=variables), design


def _unmatched(design: Design) -> Array:
    """The share of each sample whose stratum lacks the other."""
    return design.counts[:, ~design.shared].sum(axis=1) / (design.n_x, design.n_y)


def _split(strata: Array, numbers: Sequence[Variable], ranks: Array) -> tuple[Array, bool]:
    """Halve each stratum along its widest column, until it is small and narrow, or all equal."""
    points = np.array([np.nan_to_num(clipped(variable.values)) for variable in numbers])
    points /= np.abs(points).max(axis=1, keepdims=True) + 1e-300
    points /= standard_deviations(points.T)[:, None] + 1e-300
    most, rows = _ROWS_ON_A_LINE if len(numbers) == 1 else _ROWS_IN_A_PLANE, np.arange(len(strata))
    order = np.argsort(strata, kind="stable")
    width = _WIDTH_BESIDE_CATEGORIES if strata.any() else _WIDTH
    while True:
        sizes = np.bincount(strata)
        starts = sizes.cumsum() - sizes
        varies = _extents(ranks[:, order], starts) > 0
        extents = np.where(varies, _extents(points[:, order], starts), -1)
        wide = extents.max(axis=0) > width * len(rows) ** -0.25
        if not (halved := ((sizes > most) | wide) & varies.any(axis=0)).any():
            return strata, not varies.any()
        widest = extents.argmax(axis=0)
        along = ranks[widest[strata], rows]
        order = np.argsort(strata * len(rows) + along, kind="stable")
        median, least = along[order[starts + sizes // 2]], along[order[starts]]
        upper = along >= np.maximum(median, least + 1)[strata]
        strata = (strata + halved.cumsum()[strata]) - (halved[strata] & ~upper)


def _extents(values: Array, starts: Array) -> Array:
    return np.maximum.reduceat(values, starts, 1) - np.minimum.reduceat(values, starts, 1)


def _flattened(variable: Variable, strata: Array) -> Variable:
    means = np.bincount(strata, clipped(variable.values)) / np.bincount(strata)
    return replace(variable, values=means[strata])


def _z_within(values: Array, strata: Array, design: Design) -> float:
    """The sum over y, against its law under permutations within the strata."""
    x, y = design.counts
    centred = values - (np.bincount(strata, values) / (x + y))[strata]
    variance = np.bincount(strata, centred**2) @ (x * y / ((x + y) * np.maximum(x + y - 1, 1)))
    return float(centred[design.n_x :].sum() / np.sqrt(variance)) if variance else 0.0
