"""Two numeric columns have another rank correlation."""

import numpy as np

from ..explaining.edit import Edit
from .relations import LEAST_GAP, correlation_edit, correlation_gaps
from .table import PROPOSALS, SEARCHES, Table, spending


def propose(table: Table) -> list[Edit]:
    numbers, edits = table.numbers, []
    if len(numbers) < 2:
        return []
    gaps, tries = (
        correlation_gaps(table.scores, table.scanned),
        len(numbers) * (len(numbers) - 1) / 2,
    )
    # One column that changed alters its relation to many, so the one that does so more is spent.
    totals = (gaps**2).sum(axis=1)
    for _ in range(PROPOSALS):
        if not table.is_promising(gaps.max(), tries):
            break
        places = sorted(np.unravel_index(gaps.argmax(), gaps.shape))
        gaps[np.ix_(places, places)] = 0
        if edit := _edit(table, [numbers[j].column for j in places], tries):
            cause = max(places, key=totals.__getitem__)
            gaps[cause], gaps[:, cause] = 0, 0
            edits.append(edit.with_(undo=spending([numbers[cause].column], edit.columns)))
    return edits


def _edit(table: Table, columns: list[int], tries: float) -> Edit | None:
    """It must show in what is left, and also in the rows as given, which the sentence is about."""
    given, left = table.given, [v for v in table.numbers if v.column in columns]
    found = correlation_edit(left, table.sides)
    if found is None or found.pvalue * tries > table.level or abs(found.estimate) < LEAST_GAP:
        return None
    pair = [given.variables[column] for column in columns]
    same = table.sides is given.sides and all(
        a.values is b.values for a, b in zip(left, pair, strict=True)
    )
    edit = found if same else correlation_edit(pair, given.sides)
    if edit is None or edit.estimate / found.estimate < 0.5:
        return None
    return edit.with_(pvalue=found.pvalue).among(tries * SEARCHES)
