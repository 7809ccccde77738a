"""Values of two columns occur together in one sample, and never in the other."""

import itertools

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import named, percents
from ..explaining import panels
from ..explaining.conditions import level_condition
from ..explaining.edit import Edit
from ..explaining.information import flag_information
from ..explaining.shares import excess_share, flag_size
from ..explaining.summaries import summary_of
from ..reading.variable import Variable
from .table import SEARCHES, Table, spending

# So many columns are scanned, each with at most so many values.
_MAX_COLUMNS, _MAX_VALUES = 24, 64
# A pair is impossible, and not only rare, if independent columns would have given so many rows.
_EXPECTED_ROWS = 5


def propose(table: Table) -> list[Edit]:
    given, sides, coded = table.given, table.scanned, list[tuple[Variable, Array, Array]]()
    for variable in table.variables:
        values, codes = np.unique(variable.values[given.scan_rows], return_inverse=True)
        if 1 < len(values) <= _MAX_VALUES and len(coded) < _MAX_COLUMNS:
            coded.append((given.variables[variable.column], codes, ~np.isnan(values)))
    edits, tries = [], len(coded) * (len(coded) - 1)
    for (first, a, a_known), (second, b, b_known) in itertools.combinations(coded, 2):
        cells, known = a * len(b_known) + b, np.outer(a_known, b_known)
        shares = [own.reshape(known.shape) * known for own in sides.shares(cells, known.size)]
        for side, (lacks, has) in ((1, shares), (0, shares[::-1])):
            expected = np.outer(lacks.sum(axis=1), lacks.sum(axis=0)) * sides.rows[1 - side]
            impossible = (lacks == 0) & (expected >= _EXPECTED_ROWS)
            # Most of the unseen pairs must be such, or the sentence would count chance.
            if has[impossible].sum() <= has[lacks == 0].sum() / 2:
                continue
            # Which cells are empty was read from the rows, so each could have been another.
            choices = 2.0 ** min(int(np.count_nonzero(has[impossible])), 1000)
            pvalue = (
                sides.one_sided_pvalue(impossible.ravel()[cells]) * tries * choices * known.size
            )
            if pvalue <= table.level:
                edits.append(_edit(table, (first, second), side, pvalue * SEARCHES))
    return edits


def _edit(table: Table, pair: tuple[Variable, Variable], side: int, pvalue: float) -> Edit:
    sides, other = table.given.sides, "yx"[side]
    a, b = (_identities(variable) for variable in pair)
    cells, present = a * (b.max() + 1) + b, ~np.isnan(pair[0].values) & ~np.isnan(pair[1].values)
    unseen = present & ~np.isin(cells, sides.split(cells)[1 - side])
    (estimate, interval), summary = excess_share(unseen, sides), summary_of("share", unseen, sides)
    _, rows, counts = np.unique(cells[unseen], return_index=True, return_counts=True)
    row = np.flatnonzero(unseen)[rows[counts.argmax()]]
    example = " and ".join(level_condition(v, v.values[[row]]).text for v in pair)
    names, state = named([v.name for v in pair]), f"a pair of values that {other} never has"
    return Edit(
        kind=Kind.OUTSIDE,
        variables=pair,
        pvalue=min(pvalue, 1.0),
        information=flag_information(unseen, sides),
        numbers=2,
        size=flag_size(unseen, sides),
        estimate=estimate,
        interval=interval,
        sentence=f"{names} have {state} in {percents(max(summary.x, summary.y))[0]} of "
        f"{'xy'[side]}, most often where {example}",
        summary=summary,
        scores=lambda: unseen * (1.0 if side else -1.0),
        panels=lambda: (panels.flag_shares(names, unseen, "an unseen pair", sides),),
        undo=spending([pair[1].column], [v.column for v in pair]),
    )


def _identities(variable: Variable) -> Array:
    return np.unique(
        variable.values if variable.codes is None else variable.codes, return_inverse=True
    )[1]
