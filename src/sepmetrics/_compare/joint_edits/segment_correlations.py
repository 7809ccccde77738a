"""A rank correlation changed within one level of a category, and not outside it."""

import math
from collections.abc import Sequence

import numpy as np

from ..explaining.conditions import Condition, level_condition
from ..explaining.edit import Edit
from ..explaining.sides import Sides, two_sided
from ..reading.variable import Variable
from .interactions import QUIET_SHARE, QUIET_Z, segment_edit
from .relations import correlation_edit, correlation_gaps
from .table import PROPOSALS, SEARCHES, Table

_MAX_LEVELS = 24


def propose(table: Table) -> list[Edit]:
    given, numbers, found, edits = table.given, table.numbers, [], []
    steady = [v for v in table.variables if v.kind == "category" and v.column not in given.changed]
    levels = [(v, k) for k in range(_MAX_LEVELS) for v in steady if k < len(v.levels)]
    levels = levels[:_MAX_LEVELS] if len(numbers) > 1 else []
    for variable, level in levels:
        inside = table.scanned.within(variable.values[given.scan_rows] == level)
        gaps = correlation_gaps(table.scores, inside)
        found.append((gaps.max(), np.unravel_index(gaps.argmax(), gaps.shape), variable, level))
    tries = len(levels) * len(numbers) ** 2 / 2
    for z, places, variable, level in sorted(found, key=lambda own: -own[0])[:PROPOSALS]:
        pair = [given.variables[numbers[place].column] for place in sorted(places)]
        condition = level_condition(variable, np.array([level]))
        edit = _edit(pair, condition, given.sides) if table.is_promising(z, tries) else None
        if edit and edit.pvalue * tries <= table.level:
            edits.append(edit.among(tries * SEARCHES))
    return edits


def _edit(pair: Sequence[Variable], condition: Condition, sides: Sides) -> Edit | None:
    inner, outer = (
        correlation_edit(pair, sides.where(own)) for own in (condition.holds, ~condition.holds)
    )
    if inner is None or outer is None:
        return None
    errors = [np.ptp(edit.interval) / 4 for edit in (inner, outer)]
    differs = abs(inner.estimate - outer.estimate) > QUIET_Z * math.hypot(*errors)
    small = abs(outer.estimate) < QUIET_SHARE * abs(inner.estimate)
    if not differs or not (small or outer.pvalue > two_sided(QUIET_Z)):
        return None
    return segment_edit(
        inner, [condition], inner.panels()[0], outer.panels()[0], sides, inner.pvalue
    )
