"""Whatever the tests saw in the columns that no finding names."""

import numpy as np

from ..comparison import Comparison, Unshuffled
from ..explaining.edit import Edit
from ..families import FAMILIES, leverage
from ..joint_edits.relations import LEAST_GAP
from ..joint_edits.table import MIN_ROWS, Table, spending
from .witnesses import Witnesses

# The test of what is left gets this share of the level, and so needs few resamples.
_RETEST_SHARE, _RETEST_RESAMPLES = 0.3, 199
# It takes so many rows, or a tenth of them. What more would add is too small to matter.
_RETEST_ROWS = 20_000
# Leverage is slow, and could only say that something is left.
_RETEST_FAMILIES = tuple(family for family in FAMILIES if family is not leverage)


def propose(table: Table) -> list[Edit]:
    """The tests cannot weigh rows, so they say nothing more once rows are set aside."""
    given, every = table.given, table.given.variables.keys()
    if table.spent >= every:
        return []
    witnesses = Witnesses(given.found, given.sides, given.rng)
    edit = witnesses.own_feature(given.alpha)
    if edit is None and table.sides is given.sides:
        learned = witnesses.learned(given.alpha, set(table.named))
        edit = witnesses.strongest(learned) if not table.named else learned or _retested(table)
    return [edit.with_(undo=spending(every, edit.columns))] if edit else []


def _retested(table: Table) -> Edit | None:
    given, found = table.given, table.given.found
    rest = [j for j, variable in enumerate(found.variables) if variable.column not in table.named]
    if not found.moves[rest].any() or min(given.sides.rows) < MIN_ROWS:
        return None
    contrasts = found.comparison.contrasts.first(_RETEST_RESAMPLES)
    contrasts = contrasts.thinned(min(1, max(_RETEST_ROWS / len(contrasts.observed), 0.1)))
    again = Comparison(found.comparison.pooled.only(rest), contrasts, given.rng, _RETEST_FAMILIES)
    if again.pvalue > _RETEST_SHARE * given.alpha:
        return None
    left = Unshuffled(again, found.rows, found.variables)
    edit = Witnesses(left, given.sides, given.rng).strongest()
    if edit and edit.summary.statistic == "spearman" and np.ptp(edit.summary[1:]) < LEAST_GAP:
        return None
    return edit and edit.among(1 / _RETEST_SHARE)
