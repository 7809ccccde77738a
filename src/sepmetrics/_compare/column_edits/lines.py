"""A shift, a factor or a spread, where one of them, or two, really explain the column."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._core.scaling import clipped
from ..._core.types import Array
from ..._reports.report import Kind, Summary
from ..._reports.sentences import called, factor, in_standard_deviations
from ..explaining import panels, wording
from ..explaining.edit import Edit, Way
from ..explaining.information import smooth_information
from ..explaining.laws import WILD_RANGES, Law, laws_of, unit_of, wasserstein, without_strays
from ..explaining.ranks import centred_ranks
from ..explaining.sides import Sides
from ..explaining.summaries import quoted, summary_of
from .affine import Line, applied
from .column import Column

# The summaries that may be quoted, and how far from the line one may be to be taken first.
_SUMMARIES = {
    Kind.SHIFT: ("median", "mean"),
    Kind.FACTOR: ("median", "mean", "sd"),
    Kind.SPREAD: ("sd", "iqr"),
}
_NEAR = 0.25
_CLEARER = 1.15


def propose(column: Column) -> list[Edit]:
    if not column.is_measured:
        return []
    fit = column.fit
    if (
        column.sides.matched
        and fit.equal
        and (edit := _shown_by_pairs(column)).pvalue <= column.level
    ):
        return [edit]
    # Quantiles say little of a column that is nearly constant, so the whole laws must agree.
    x, y = map(_tamed, without_strays(*column.laws))
    if not fit.explains or not (
        fit.spikes or wasserstein(x.moved(fit(x.values)), y) < wasserstein(x, y)
    ):
        return []
    # A shift that the median contradicts is a change of shape.
    moved = np.sign(y.quantiles(0.5) - x.quantiles(0.5))
    if all(line.kind is Kind.SHIFT and line.estimate * moved < 0 for line in fit.lines):
        return []
    edits = [_fitted(column, line, x, y) for line in fit.lines]
    return [edit for edit in edits if edit.pvalue <= column.level]


def _fitted(column: Column, line: Line, x: Law, y: Law) -> Edit:
    fit, sides, values = column.fit, column.sides, column.values
    spikes = np.zeros(len(values), dtype=bool)
    for pair in fit.spikes:
        spikes |= values == np.where(sides.in_y, pair[1], pair[0])
    fixed = [value for value in fit.fixed if fit(np.array(value)) != value]
    edited = x.moved(applied([other for other in fit.lines if other is not line], x.values))
    size = wasserstein(edited, y) / unit_of(x, y, column.least_unit)
    if fixed:
        # The size is that of the whole column, but the sentence is about the rows that moved.
        x, y = (_tamed(law.where(~np.isin(law.values, fixed))) for law in column.laws)
    influence, unit = fit.influence(line, values, sides), unit_of(x, y, column.least_unit)
    edit = _edit(
        column, line.kind, line.estimate, influence, sides.within(~spikes), edited, unit, fixed
    )
    if len(fit.lines) > 1:
        own = smooth_information(edited, y) * sides.share_of(column.whole)
        edit = edit.with_(information=min(own, column.information))
    return edit.with_(size=size)


def _shown_by_pairs(column: Column) -> Edit:
    """The noise of pairs cancels in a mean, and not in a quantile."""
    values, sides = clipped(column.values), column.sides
    x, y = laws_of(values, sides)
    options = [(Kind.SHIFT, y.mean - x.mean, values)]
    if x.deviation * y.deviation:
        ratio = y.deviation / x.deviation
        scores = np.where(
            sides.in_y, (values - y.mean) / y.deviation, (values - x.mean) / x.deviation
        )
        options.append((Kind.SPREAD, ratio, ratio * scores**2 / 2))
    if x.values[0] > 0 and y.values[0] > 0:
        logs = np.log(np.where(sides.weights > 0, column.values, 1))
        # A shift is the plainer account, so a factor must be much clearer.
        if abs(sides.z(logs)) > _CLEARER * abs(sides.z(values)):
            ratio = math.exp(sides.gap(logs))
            options[0] = Kind.FACTOR, ratio, ratio * logs
    edits = [_edit(column, *own, sides, x, unit_of(x, y)) for own in options]
    return min(edits, key=lambda edit: edit.pvalue).among(len(edits) + 1)


def _edit(
    column: Column,
    kind: Kind,
    estimate: float,
    influence: Array,
    sides: Sides,
    x: Law,
    unit: float,
    fixed: Sequence[float] = (),
) -> Edit:
    """A spread is about the median of `x`. `unit` is the standard deviation in a sentence, and
    the `fixed` values did not move."""
    variable, rising = column.variable, estimate > (kind is not Kind.SHIFT)
    if kind is Kind.SHIFT:
        text = (
            f"{wording.moved(variable, rising)} in y by {wording.amount(variable, abs(estimate))}"
        )
        if any(len(law.values) > 1 for law in column.laws):
            text += f", or {in_standard_deviations(estimate / unit)}"
        interval, pvalue = sides.interval(estimate, influence), sides.pvalue(estimate, influence)
    else:
        text = (
            f"{factor(estimate)} times as {'large' if kind is Kind.FACTOR else 'spread out'} in y"
        )
        low, high = np.exp(
            np.clip(sides.interval(math.log(estimate), influence / estimate), -700, 700)
        )
        interval, pvalue = (low, high), sides.pvalue(math.log(estimate), influence / estimate)
    # Findings are listed apart, so each must say for itself which rows it leaves out.
    aside = [*column.aside, *(wording.value(variable, value) for value in fixed)]
    states, shown = " or ".join(aside), column.whole
    if aside:
        # A row with no weight of its own is still one of the rows as given.
        kept = (column.sides.weights > 0) | (shown.weights == 0) & ~np.isin(
            variable.values, column.apart
        )
        shown = shown.where(kept & ~np.isin(column.values, fixed))
        text += f", where it is not {states}"
    summary = _nearest_summary(variable.values, shown, kind, estimate)
    uneven = any(np.ptp(own) > 0 for own in column.whole.split(column.whole.weights))
    change = estimate if kind is Kind.SHIFT else (estimate - 1) * summary.x
    if uneven and not 0.5 < (summary.y - summary.x) / (change or math.inf) < 2:
        text += ", among like rows; without weights, "
    else:
        text += ": "
    centre = {Kind.SPREAD: float(x.quantiles(0.5)), Kind.FACTOR: 0.0}.get(kind)

    def scores() -> Array:
        own = variable.values if centre is None else np.abs(variable.values - centre)
        return centred_ranks(own) * (1 if rising else -1)

    return Edit(
        kind=kind,
        variables=(variable,),
        pvalue=pvalue,
        information=column.information,
        accounts_for=column.information,
        size=column.size,
        estimate=estimate,
        interval=interval,
        sentence=f"{called(variable.name)} is {text}{quoted(variable, summary)}",
        summary=summary,
        scores=scores,
        panels=lambda: (panels.histogram(variable, shown if aside else sides, summary=summary),),
        undo=lambda own: replace(own, has_line=True),
        way=Way(rising, variable.kind),
        aside=f", where they are not {states}" * bool(aside),
    )


def _nearest_summary(values: Array, sides: Sides, kind: Kind, estimate: float) -> Summary:
    """The plainest summary that changes about as the line says, or else the nearest one."""
    options = []
    for statistic in _SUMMARIES[kind]:
        summary = summary_of(statistic, values, sides)
        change = estimate if kind is Kind.SHIFT else (estimate - 1) * summary.x
        miss = abs((summary.y - summary.x) / change - 1) if change else math.inf
        options.append((math.inf if math.isnan(miss) else miss, summary))
        if miss < _NEAR:
            break
    return min(options, key=lambda option: option[0])[1]


def _tamed(law: Law) -> Law:
    """A line is sized without wild entries, even if they are too many to be strays."""
    low, high = law.quantiles(np.array([0.01, 0.99]))
    margin = WILD_RANGES * (high - low)
    return (
        law.where((law.values >= low - margin) & (law.values <= high + margin)) if margin else law
    )
