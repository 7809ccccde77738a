"""Rows of one sample lie beyond the range of the other."""

import numpy as np

from ..._reports.report import Kind
from ..._reports.sentences import called
from ..explaining import panels, wording
from ..explaining.edit import Edit, Way
from ..explaining.laws import Law
from ..explaining.ranks import centred_ranks
from ..explaining.shares import excess_share, share_edit, shown_rows
from ..explaining.summaries import in_one_side
from .column import Column

# Such rows are put down to a line that leaves under this share of them outside, and to a longer
# tail if the excess just inside the range is this share of them.
_STILL_OUTSIDE, _TAIL_INSIDE = 0.3, 0.25


def propose(column: Column) -> list[Edit]:
    found = stretches(*column.laws) if column.takes_events else []
    edits = (
        _edit(column, share, in_y, 1 if above else -1) for share, in_y, above in found if share
    )
    return [edit for edit in edits if edit]


def stretches(x: Law, y: Law) -> list[tuple[float, bool, bool]]:
    """(share, whether it is of y, whether it is above the other's range)."""
    return [
        (_share_beyond(own, other, sign, 0.0), own is y, sign > 0)
        for own, other in ((y, x), (x, y))
        for sign in (1, -1)
    ]


def _share_beyond(own: Law, other: Law, sign: int, slack: float) -> float:
    return float(own.masses @ (sign * own.values > sign * _edge(other, sign) + slack))


def _edge(law: Law, sign: int) -> float:
    return float(law.values[-1 if sign > 0 else 0])


def _edit(column: Column, share: float, in_y: bool, sign: int) -> Edit | None:
    variable, (own, other) = column.variable, column.laws[:: -1 if in_y else 1]
    edge = _edge(other, sign)
    flags = sign * column.values > sign * edge
    pvalue = 2 * column.sides.one_sided_pvalue(flags)
    if pvalue > column.level or min(column.whole.means(sign * variable.values > sign * edge)) > 0:
        return None
    if not _stands_alone(column, own, other, sign, share):
        return None
    nearest = sign * (sign * own.values[sign * own.values > sign * edge]).min()
    if variable.kind == "number" and edge:
        # Close to the edge, so that the sentence also tells where the other sample ends.
        nearest = float(np.clip(nearest, edge - abs(edge) / 10, edge + abs(edge) / 10))
    cut, way = wording.cut_between(variable, edge, nearest), wording.beyond(variable, sign > 0)
    beyond, state = sign * variable.values > sign * cut, f"{way} {wording.value(variable, cut)}"
    edit = share_edit(Kind.OUTSIDE, variable, beyond, state, column.whole)
    estimate, interval = excess_share(beyond, shown_rows(variable, beyond, column.whole)[0])
    return edit.with_(
        pvalue=pvalue,
        # Beside its cut, it leaves the place and the spread of these rows to be described.
        numbers=3,
        size=column.size,
        estimate=estimate,
        interval=interval,
        sentence=f"{called(variable.name)} is {state} {in_one_side(edit.summary)}{edit.aside}",
        scores=lambda: (1 if in_y else -1) * (beyond + 0.1 * sign * centred_ranks(variable.values)),
        panels=lambda: (panels.histogram(variable, column.whole, [cut]),),
        undo=lambda column: column.without(flags, state),
        way=Way(in_y, way),
    )


def _stands_alone(column: Column, own: Law, other: Law, sign: int, share: float) -> bool:
    """Whether these rows are a difference of their own, and not the far end of a wider one."""
    (x, y), fit, edge = column.laws, column.fit, _edge(other, sign)
    if column.is_equal_between((sign * x.values <= sign * edge, sign * y.values <= sign * edge)):
        return True
    edited = x.moved(fit(x.values))
    left = _share_beyond(*((y, edited) if own is y else (edited, y)), sign, column.slack(y.width))
    if fit.explains and left <= _STILL_OUTSIDE * share:
        return False
    depth = abs(float(own.where(sign * own.values > sign * edge).quantiles(0.5)) - edge)
    depth = min(depth, other.width)
    inside = [
        law.masses @ (np.abs(sign * (edge - law.values) - depth / 2) <= depth / 2)
        for law in (own, other)
    ]
    return bool(inside[0] < (1 - share) * (inside[1] + _TAIL_INSIDE * share) + 1e-12)
