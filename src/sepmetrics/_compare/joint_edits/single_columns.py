"""The edits of single columns, as they compete with those of several."""

from collections.abc import Callable

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..column_edits.account import account_of
from ..explaining.edit import Edit
from ..families import columns
from .table import SEARCHES, Given, Table

# An edit is gone once under this share of its gap is left, or under so many standard errors.
_LEFT, _NOISE_Z = 0.4, 2.5


def proposer(given: Given, suspects: Array, least_unit: float) -> Callable[[Table], list[Edit]]:
    """Each column is fitted once, on the rows as given. Later it is only asked what is left."""
    found, edits = given.found, []
    adjusted = found.comparison.adjusted_pvalues(columns, found.columns.alone)
    tries = SEARCHES * len(found.variables)
    for j in np.flatnonzero((given.differs | suspects) & found.moves).tolist():
        variable, differs = found.variables[j], given.differs[j]
        account = account_of(variable, given.sides, given.alpha / tries, least_unit, differs)
        for place, edit in enumerate(sorted(account.edits, key=lambda edit: edit.pvalue)):
            # The test's own p-value for the column holds for its clearest edit.
            pvalue = min(edit.among(tries).pvalue, adjusted[j] if differs and not place else 1.0)
            edits.append(edit.with_(pvalue=pvalue, undo=_undoing(variable.column, account.values)))

    def propose(table: Table) -> list[Edit]:
        return [edit for edit in edits if _is_left(edit, table)]

    return propose


def _undoing(column: int, values: Array) -> Callable[[Table], Table]:
    """The scans take ranks within each sample, which undoes whatever moved the other entries."""
    return lambda table: table.without_entries(column, values)


def _is_left(edit: Edit, table: Table) -> bool:
    variable, whole = edit.variables[0], table.given.sides
    # These are plainer than anything that whole rows could be set aside for.
    plain = edit.kind in (Kind.MISSING, Kind.ROUNDING) or variable.kind == "category"
    left = whole if plain else table.sides
    if variable.column in table.segments:
        left = left.within(~table.segments[variable.column])
    if left is whole:
        return True
    scores = edit.scores()
    share = left.gap(scores) / (whole.gap(scores) or np.inf)
    return share >= _LEFT and abs(left.z(scores)) >= _NOISE_Z
