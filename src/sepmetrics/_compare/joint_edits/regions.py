"""Rows of some kind are common in one sample, and rare in the other."""

from collections.abc import Sequence

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind, bulk_of
from ..._reports.sentences import named
from ..._reports.views import Panel
from ..explaining import panels
from ..explaining.edit import Edit
from ..explaining.information import BINS, column_information, flag_information, law_information
from ..explaining.laws import laws_of, size_of
from ..explaining.ranks import cells_of
from ..explaining.shares import excess_share
from ..explaining.sides import Sides
from ..explaining.summaries import quoted_shares, summary_of
from ..reading.variable import Variable
from .row_scores import FIT_ROWS, row_scores
from .table import Table

# The other sample's share of a region is at most this fraction of the share of its own.
_PURITY = 0.25
# The cut is chosen on the same scores, so a gap must be this many standard errors.
_CLEAR_Z = 3.5
# The other sample's own region must be under this share of it: else the rows have only moved.
_MIRRORED = 0.4
# In a table, two columns must each tell so many bits of whether a row is inside. Otherwise these
# are the rows of one column's edit, or of several unrelated ones. In a pattern each tells little,
# and the second need only tell half as much as the first.
_TOLD_BY_TWO = 0.32
# Among more columns, such as pixels, it is the pattern of all of them that tells.
_PATTERN_COLUMNS = 32
# A column is named if it sets the region apart by this share of the clearest one.
_NAMED_SHARE = 0.25


def propose(table: Table) -> list[Edit]:
    """It is sought once, in the rows as given."""
    given, sides, found = table.given, table.sides, table.given.found
    if table.named or not table.variables:
        return []
    pattern, rows = len(found.variables) > _PATTERN_COLUMNS, sides.sample(FIT_ROWS, given.rng)
    # Columns that do not differ would only blur the distances.
    evidence = np.where(given.differs, 1, np.clip(found.columns.factors[:, 0] + 2, 0.5, 8) / 8)
    if (region := _region(table, rows, np.ones_like(evidence) if pattern else evidence)) is None:
        return []
    if not pattern:
        # A second look, along the columns that set the first one's rows apart, finds its edge.
        region = _region(table, rows, _told(found.variables, rows, region[1]) + 0.02)
    if region is None:
        return []
    (scores, inside), some = region, sides.take(rows)
    weights = _standing_out(found.points[rows], found.owners, inside[rows]) * found.moves
    leading = [found.variables[j] for j in np.argsort(-weights)[:_PATTERN_COLUMNS]]
    second, first = np.sort(_told(leading, rows, inside))[-2:]
    if second < (first / 2 if pattern else _TOLD_BY_TWO):
        return []
    edit = region_edit(scores, inside, found.variables, weights, sides, found.pvalue)
    # The rows of one value of a column are that column's finding.
    if any(np.array_equal(v.values == v.values[inside.argmax()], inside) for v in leading):
        return []
    undone = sides.balanced(np.where(inside, BINS, cells_of(scores, sides, BINS)[0]))
    numbers, left = (
        [v.take(rows) for v in table.numbers if v.column in given.changed],
        undone.take(rows),
    )
    removed = sum(column_information(v, some) - column_information(v, left) for v in numbers)
    # Like a segment, it accounts for the columns' differences and for their relations.
    removed = max(removed, 2 * edit.information)
    return [
        edit.with_(accounts_for=removed, undo=lambda own: own.without_rows(undone, edit.columns))
    ]


def _region(table: Table, rows: Array, evidence: Array) -> tuple[Array, Array] | None:
    """The scores and the rows inside. `evidence` weighs each column in the squared distances."""
    found, some = table.given.found, table.sides.take(rows)
    points = found.points * np.sqrt(evidence, dtype=np.float32)[found.owners]
    fitted, of_all = row_scores(points, table.sides, rows, table.given.rng)
    (share, sign, cut), (mirrored, *_) = sorted(
        (_pure_share(sign * fitted, some, sign) for sign in (1, -1)), reverse=True
    )
    if not share or mirrored > _MIRRORED * share:
        return None
    scores = of_all()
    return scores, sign * scores >= cut


def _told(variables: Sequence[Variable], rows: Array, inside: Array) -> Array:
    """What each column's values tell of whether a row is inside. Missing entries are plainer."""
    order = rows[np.argsort(inside[rows], kind="stable")]
    parts = Sides(int(np.sum(~inside[rows])), np.ones(len(rows)))
    taken = (variable.take(order) for variable in variables)
    return np.array([column_information(v, parts.within(~np.isnan(v.values))) for v in taken])


def region_edit(
    scores: Array,
    inside: Array,
    variables: Sequence[Variable],
    weights: Array,
    sides: Sides,
    pvalue: float,
) -> Edit:
    """`weights` says how far each variable sets the region apart."""
    leading, pattern = bulk_of(weights), len(weights) > _PATTERN_COLUMNS
    count = len(leading) if pattern else np.sum(weights[leading] >= _NAMED_SHARE * weights.max())
    order = np.argsort(-weights, kind="stable")[: min(max(count, 2), np.count_nonzero(weights))]
    own, summary = [variables[place] for place in order], summary_of("share", inside, sides)
    (estimate, interval), laws = excess_share(inside, sides), laws_of(scores, sides)
    sentence = f"Rows of one kind make up {quoted_shares(summary)}"
    if not pattern or len(own) <= 3:
        sentence += f"; they stand out most in {named([v.name for v in own])}"

    def own_panels() -> tuple[Panel, ...]:
        numbers = [variable for variable in own if variable.kind != "category"]
        if len(numbers) > 1 and not pattern:
            marked = inside & (sides.in_y == (summary.y > summary.x))
            return (panels.scatter(numbers[:2], sides, marked),)
        return (panels.histogram(Variable(0, "row score", "number", scores), sides),)

    return Edit(
        kind=Kind.REGION,
        variables=tuple(own),
        pvalue=pvalue,
        information=max(law_information(*laws), flag_information(inside, sides)),
        numbers=2,
        size=size_of(*laws),
        estimate=estimate,
        interval=interval,
        sentence=sentence,
        summary=summary,
        scores=lambda: scores,
        panels=own_panels,
        importance=tuple(weights[order]),
    )


def _standing_out(points: Array, owners: Array, inside: Array) -> Array:
    """For each variable, how far the rows inside are from the others, in mean and in spread."""
    own, rest = points[inside], points[~inside]
    gaps = (own.mean(axis=0) - rest.mean(axis=0)) ** 2
    return np.bincount(owners, gaps + (own.std(axis=0) - rest.std(axis=0)) ** 2 + 1e-12)


def _pure_share(scores: Array, sides: Sides, sign: int) -> tuple[float, int, float]:
    """The largest gap above a cut where the other sample is rare; the sign; and that cut."""
    levels, cells = np.unique(-scores, return_inverse=True)
    other, own = (shares.cumsum() for shares in sides.shares(cells, len(levels))[::sign])
    # Past the region's edge the gap is flat, so each further row of the other sample counts double.
    best = ((own - 2 * other) * (other <= _PURITY * own)).argmax()
    clear = abs(sides.z(scores >= -levels[best])) > _CLEAR_Z and other[best] <= _PURITY * own[best]
    return (float(own[best] - other[best]) if clear else 0.0), sign, float(-levels[best])
