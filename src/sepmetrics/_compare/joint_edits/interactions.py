"""Where a column's gap depends on another column, and how such a segment is said."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.views import Panel, titled
from ..column_edits.account import main_edit
from ..explaining import panels
from ..explaining.conditions import Condition, level_condition, range_condition
from ..explaining.edit import Edit
from ..explaining.laws import finite
from ..explaining.ranks import cells_of
from ..explaining.sides import Sides, two_sided
from ..reading.variable import Variable
from .table import MIN_ROWS, Table, spending

# Outside a segment the gap is within so many standard errors of 0, or this share of that inside.
QUIET_Z, QUIET_SHARE = 3.0, 0.15
_INNER_LEVEL = 1e-4


def interactions(conditions: Array, features: Array, sides: Sides) -> Array:
    """(conditions, features) rough z-scores of the gap inside less the gap outside."""
    contrasts, variances = [], []
    for inside, rows, masses, count in zip(
        sides.split(conditions), sides.split(features), sides.masses, sides.rows, strict=True
    ):
        present = ~np.isnan(rows) * masses[:, None].astype(np.float32)
        whole = present.sum(axis=0) + 1e-12
        centred = np.nan_to_num(rows - (present * np.nan_to_num(rows)).sum(axis=0) / whole)
        weighted, shares = present * centred, inside.T @ present
        balance = np.maximum(shares * (whole - shares) / whole, 1e-12)
        contrasts.append(inside.T @ weighted / balance)
        variance = (weighted * centred).sum(axis=0) / whole / (balance * max(count, 1))
        variances.append(np.where(balance * count < MIN_ROWS / 2, np.inf, variance))
    return np.abs(contrasts[1] - contrasts[0]) / np.sqrt(variances[0] + variances[1] + 1e-12)


def interaction_pvalue(feature: Array, inside: Array, sides: Sides) -> float:
    """The same under the design, for one feature and one condition."""
    sides, feature = sides.within(~np.isnan(feature)), np.nan_to_num(feature)
    variances = np.subtract(sides.means(feature**2), np.square(sides.means(feature)))
    gaps, errors = [], []
    for part in (sides.within(inside), sides.within(~inside)):
        if min(part.rows) < MIN_ROWS / 2:
            return 1.0
        gaps.append(part.gap(feature))
        least = 0 if sides.matched else math.sqrt(abs(variances @ np.reciprocal(part.rows)))
        errors.append(max(part.error(feature), least))
    return two_sided((gaps[0] - gaps[1]) / (math.hypot(*errors) or math.inf))


def confining(variable: Variable, feature: Array, sides: Sides) -> Condition | None:
    """A condition on the variable outside which the pooled feature has next to no gap."""
    sides, feature = sides.within(~np.isnan(feature)), np.nan_to_num(feature)
    if (condition := _best_condition(variable, feature, sides)) is None:
        return None
    inside, outside = sides.within(condition.holds), sides.within(~condition.holds)
    small = abs(outside.gap(feature)) < QUIET_SHARE * abs(inside.gap(feature))
    # A mere change of dependence moves the outside too, the other way, and leaves no gap in all.
    quiet = small or abs(outside.z(feature)) < min(QUIET_Z, abs(sides.z(feature)))
    # A few rows outside are always quiet, so the two parts must also differ.
    differs = interaction_pvalue(feature, condition.holds, sides) < two_sided(QUIET_Z)
    return condition if quiet and differs and abs(inside.z(feature)) > QUIET_Z else None


def _best_condition(variable: Variable, feature: Array, sides: Sides) -> Condition | None:
    """The levels, or the side of a cut, inside which the feature's gap is clearest."""
    sides = sides.within(~np.isnan(variable.values))
    values = finite(variable.values)
    if variable.kind == "category":
        cells = values.astype(int)
    else:
        cells, pooled, lasts = cells_of(values, sides)
    count = cells.max() + 1
    masses = np.array(sides.shares(cells, count))
    parts = zip(sides.split(cells), sides.split(feature), sides.masses, strict=True)
    sums = np.array([np.bincount(c, f * m, count) for c, f, m in parts])

    def gaps(sums: Array, masses: Array) -> Array:
        return np.diff(sums / np.maximum(masses, 1e-12), axis=0)[0]

    order = np.arange(count)
    if variable.kind == "category":
        order = np.argsort(gaps(sums, masses))
        order = order[masses.min(axis=0)[order] > 0]
    best, inside = 0.0, order[:0]
    for ordered in (order, order[::-1]):
        totals, shares = (part[:, ordered[:-1]].cumsum(axis=1) for part in (sums, masses))
        clarity = np.abs(gaps(totals, shares)) * np.sqrt(shares.min(axis=0))
        if len(clarity) and clarity.max() > best:
            best, inside = clarity.max(), np.sort(ordered[: clarity.argmax() + 1])
    if not len(inside):
        return None
    if variable.kind == "category":
        return level_condition(variable, inside)
    return range_condition(variable, pooled, lasts, inside[0], inside[-1])


def column_segment(
    variable: Variable, conditions: Sequence[Condition], sides: Sides, pvalue: float
) -> Edit | None:
    holds = np.all([condition.holds for condition in conditions], axis=0)
    inside, outside = sides.where(holds), sides.where(~holds)
    if (inner := main_edit(variable, inside, _INNER_LEVEL)) is None:
        return None
    # Beyond a cut any change of dependence gives a column another law, so only plain edits count.
    plain = inner.kind in (Kind.SHIFT, Kind.FACTOR, Kind.SPREAD, Kind.MISSING)
    if not plain and any(condition.variable.kind != "category" for condition in conditions):
        return None
    scores = inner.scores()
    if outside.z(scores) > QUIET_Z and outside.gap(scores) > QUIET_SHARE * inside.gap(scores):
        return None
    if inner.kind is Kind.MISSING:
        other = panels.flag_shares("", np.isnan(variable.values), "missing", outside)
        return segment_edit(inner, conditions, inner.panels()[0], other, sides, pvalue)
    own, other = (panels.histogram(variable, part) for part in (inside, outside))
    return segment_edit(inner, conditions, own, other, sides, pvalue)


def segment_edit(
    inner: Edit,
    conditions: Sequence[Condition],
    inside: Panel,
    outside: Panel,
    sides: Sides,
    pvalue: float,
) -> Edit:
    where = "where " + " and ".join(condition.text for condition in conditions)
    holds = np.all([condition.holds for condition in conditions], axis=0)
    information = inner.information * float(np.mean(sides.means(holds)))

    def scores() -> Array:
        own = inner.scores()
        return holds * (own - own[holds].mean() * (inner.kind is not Kind.MISSING))

    def undo(table: Table) -> Table:
        named = inner.columns | {condition.variable.column for condition in conditions}
        own = {inner.variables[0].column: holds} if len(inner.columns) == 1 else {}
        return replace(spending(inner.columns, named)(table), segments={**table.segments, **own})

    return inner.with_(
        kind=Kind.SEGMENT,
        variables=(*inner.variables, *(condition.variable for condition in conditions)),
        pvalue=pvalue,
        information=information,
        # It accounts both for the column's own difference and for its relation to the conditions.
        accounts_for=2 * information,
        numbers=inner.numbers + len(conditions),
        # The feature is 0 outside, which scales its W₁ by the share and its deviation by the root.
        size=inner.size * math.sqrt(holds.mean()),
        sentence=f"Among the rows {where}, {inner.sentence}",
        scores=scores,
        panels=lambda: (titled(inside, where), titled(outside, "elsewhere")),
        undo=undo,
        way=None,
        importance=(2.0,) * len(inner.variables) + (1.0,) * len(conditions),
    )
