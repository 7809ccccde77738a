"""Columns that changed in the same way, with the same sign and a like size, share a finding."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import called, factor, listed, named, percentage_points, percents
from . import wording
from .edit import Edit
from .summaries import quoted, quoted_shares

# Up to so many columns are each a finding of their own.
_SEPARATE = 3
# Columns share a finding while their sizes, and their estimates, are within this factor.
_ALIKE = 3.0
_STEPS_NAMED = 3


def shared(edits: Sequence[Edit]) -> list[Edit]:
    alike: dict[object, list[Edit]] = defaultdict(list)
    for edit in sorted(edits, key=lambda edit: -edit.information):
        alike[edit if edit.way is None else (edit.kind, edit.way)].append(edit)
    found = []
    for rest in alike.values():
        while rest:
            first = rest[0]
            group = [edit for edit in rest if _is_like(first, edit)]
            group = (
                group if len(group) > (1 if first.kind is Kind.ROUNDING else _SEPARATE) else [first]
            )
            rest = [edit for edit in rest if edit not in group]
            found.append(first if len(group) == 1 else _together(group))
    return found


def _is_like(first: Edit, other: Edit) -> bool:
    if first is other:
        return True
    if first.columns == other.columns:
        return False
    if first.way is not None and first.way.any_size:
        return True
    ratio = abs(other.estimate / (first.estimate or 1)) if first.kind is Kind.SHIFT else 1
    return (
        first.size / _ALIKE <= other.size <= first.size * _ALIKE and 1 / _ALIKE <= ratio <= _ALIKE
    )


def _together(group: Sequence[Edit]) -> Edit:
    """The estimate is the columns' mean. So are the interval's ends, to suit any correlation.

    The summary and the information are those of the first column.
    """
    first, variables = group[0], tuple(edit.variables[0] for edit in group)
    estimate, low, high = np.mean([[edit.estimate, *edit.interval] for edit in group], axis=0)
    if first.kind is Kind.ROUNDING:
        estimate, (low, high) = first.estimate, first.interval
    same_rows = all(edit.aside == first.aside for edit in group)
    aside = first.aside if same_rows else ", with some rows set aside"

    def scores() -> Array:
        total = np.zeros_like(first.scores(), dtype=float)
        for edit in group:
            own = edit.scores()
            total += edit.size * own / (own.std() or 1)
        return total

    return first.with_(
        variables=variables,
        pvalue=min(edit.pvalue for edit in group),
        size=float(np.mean([edit.size for edit in group])),
        estimate=float(estimate),
        interval=(float(low), float(high)),
        sentence=f"{named([v.name for v in variables])} {_predicate(group, float(estimate))}"
        + f"{aside}; {_example(first)}",
        scores=scores,
        importance=tuple(edit.size + 1e-300 for edit in group),
    )


def _predicate(group: Sequence[Edit], estimate: float) -> str:
    first, way = group[0], group[0].way
    assert way is not None
    own, other = "yx" if way.rising else "xy"
    share = f"{percents(abs(estimate))[0]} of"
    match first.kind:
        case Kind.SHIFT:
            amount = wording.amount(first.variables[0], abs(estimate))
            return (
                f"are {wording.moved(first.variables[0], way.rising)} in y, by {amount} on average"
            )
        case Kind.FACTOR | Kind.SPREAD:
            how = "large" if first.kind is Kind.FACTOR else "spread out"
            return f"are {factor(estimate)} times as {how} in y, on average"
        case Kind.ROUNDING:
            steps = [wording.amount(edit.variables[0], edit.estimate) for edit in group]
            if len(set(steps)) == 1:
                return f"are rounded to steps of {steps[0]} in {own}, and not in {other}"
            pairs = zip(group[:_STEPS_NAMED], steps, strict=False)
            examples = [f"{step} for {called(edit.variables[0].name)}" for edit, step in pairs]
            return (
                f"are rounded in {own}, and not in {other}, with steps such as {listed(examples)}"
            )
        case Kind.OUTSIDE:
            return f"go {way.detail} their range in {other}, in {share} {own} on average"
    near = f", and {other} has values near that instead" * way.any_size
    state = f"exactly {way.detail}" if way.any_size else way.detail
    return f"are {state} more often in {own}, by {percentage_points(estimate)} on average{near}"


def _example(first: Edit) -> str:
    name = called(first.variables[0].name)
    if first.summary.statistic == "share":
        return f"{name} is so in {quoted_shares(first.summary)}"
    return quoted(first.variables[0], first.summary, f"the {{}} of {name}")
