"""An order between two columns always holds in one sample, and is broken in the other."""

import numpy as np

from ..._reports.report import Kind
from ..._reports.sentences import called
from ..explaining import panels, wording
from ..explaining.edit import Edit
from ..explaining.information import flag_information
from ..explaining.laws import finite, laws_of, size_of
from ..explaining.ranks import with_one_law
from ..explaining.shares import excess_share
from ..explaining.summaries import in_one_side, summary_of
from ..reading.variable import Variable
from .table import SEARCHES, Table

# So many rows rule out nearly all orders, before the rest are checked on every row.
_SCREEN_ROWS = 256
# An order is a rule, and not two ranges that lie apart, if mixing the rows would break it so often.
_MIXED_SHARE = 0.02
_MAX_CHECKED = 200


def propose(table: Table) -> list[Edit]:
    numbers, sides, orders = table.numbers, table.sides, []
    for holds_in_y in (False, True):
        own = np.flatnonzero((sides.in_y == holds_in_y) & (sides.weights > 0))
        rows = table.given.rng.permutation(own)[:_SCREEN_ROWS]
        screen = np.array([v.values[rows] for v in numbers]).reshape(len(numbers), len(rows))
        for place, values in enumerate(screen):
            never = ~(values > screen).any(axis=1)
            mixed = (np.roll(values, 1) > screen[never]).mean(axis=1) >= _MIXED_SHARE
            others = [other for other in np.flatnonzero(never)[mixed] if other != place]
            orders += [(numbers[place], numbers[other], holds_in_y) for other in others]
    edits = (
        _edit(table, *order) for order in orders[:_MAX_CHECKED] if order[0].kind == order[1].kind
    )
    return [edit for edit in edits if edit]


def _edit(table: Table, low: Variable, high: Variable, holds_in_y: bool) -> Edit | None:
    given, sides, count = table.given, table.sides, len(table.numbers)
    left = low.values > high.values
    shares, pvalue = sides.means(left), sides.one_sided_pvalue(left) * count * (count - 1)
    if shares[holds_in_y] or not shares[not holds_in_y] or pvalue > table.level:
        return None
    # A shift can break an order too, so it must stay broken when each column has one law.
    alike = [
        with_one_law(v.values, sides, holds_in_y) if v.column in given.changed else v.values
        for v in (low, high)
    ]
    if max(sides.means(left & (alike[0] > alike[1]))) < max(shares) / 2:
        return None

    (low, high), sides = (given.variables[v.column] for v in (low, high)), given.sides
    broken, both = low.values > high.values, ~np.isnan(low.values) & ~np.isnan(high.values)
    (estimate, interval), summary = excess_share(broken, sides), summary_of("share", broken, sides)
    return Edit(
        kind=Kind.OUTSIDE,
        variables=(low, high),
        pvalue=min(1.0, pvalue * SEARCHES),
        information=flag_information(broken, sides),
        size=size_of(*laws_of(finite(low.values) - finite(high.values), sides.within(both))),
        estimate=estimate,
        interval=interval,
        sentence=f"{called(low.name)} is {wording.beyond(low, True)} {called(high.name)} "
        + in_one_side(summary),
        summary=summary,
        scores=lambda: broken * (-1.0 if holds_in_y else 1.0),
        panels=lambda: (panels.scatter((high, low), sides, broken, low.kind == "number"),),
        undo=lambda own: own.without_rows(own.sides.within(~broken), [low.column, high.column]),
    )
