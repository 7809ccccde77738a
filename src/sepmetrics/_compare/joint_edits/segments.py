"""A column changed only where one or two others meet a condition, or depends on a category anew."""

from typing import NamedTuple

import numpy as np

from ..._core.types import Array
from ..explaining.conditions import Condition
from ..explaining.edit import Edit
from ..explaining.laws import Law, finite
from ..explaining.ranks import own_scores, pooled_scores
from ..explaining.sides import Sides
from ..reading.variable import Variable
from .interactions import column_segment, confining, interaction_pvalue, interactions
from .relations import relation_edit
from .table import LEAST_Z, PROPOSALS, SEARCHES, Table, as_matrix, spending

# A condition is one of so many of a category's levels, or a number's cut at one of these levels.
_LEVELS, _CUTS = 12, np.array([0.1, 0.25, 0.5, 0.75, 0.9])
# So many of a category's levels are each tried as what changed.
_CHANGED_LEVELS = 4
# A segment that only rewords a column's finding may take this many times the level.
_FOR_CHANGED = 2.0


class _Conditions(NamedTuple):
    """(scanned rows, conditions), and the variable of each. They are on unchanged columns."""

    holds: Array
    owners: list[Variable]


def propose(table: Table) -> list[Edit]:
    """Rough z-scores on some of the rows propose them, and each is then checked on all."""
    given, rows, some = table.given, table.given.scan_rows, table.scanned
    steady = [v for v in table.variables if v.column not in given.changed | table.named]
    owned = [(v, holds) for v in steady for holds in _coarse_conditions(v.take(rows), some)]
    if given.is_image or not owned:
        return []
    conditions = _Conditions(
        as_matrix([holds for _, holds in owned], len(rows)), [v for v, _ in owned]
    )
    scores = dict(zip((v.column for v in table.numbers), table.scores.T, strict=True))
    features = [_features(v.take(rows), scores.get(v.column)) for v in table.variables]
    targets = [
        (v, k) for v, own in zip(table.variables, features, strict=True) for k in range(len(own))
    ]
    z = interactions(
        conditions.holds, as_matrix([f for own in features for f in own], len(rows)), some
    )
    z[np.equal.outer([v.column for v in conditions.owners], [v.column for v, _ in targets])] = 0
    # A column that is known to have changed is one of few, and so is a category among cuts.
    changed = np.array([v.column in given.changed for v, _ in targets])
    levels = np.array([v.kind == "category" for v in conditions.owners])
    all_tries = np.outer(
        np.where(levels, levels.sum(), len(levels)),
        np.where(changed, changed.sum() / _FOR_CHANGED, 2 * len(targets)),
    )
    chosen = (z**2 / 2 - np.log(all_tries)).argmax(axis=0), np.arange(len(targets))
    tries, best, edits = np.maximum(all_tries[chosen], 1), z[chosen], dict[int, Edit]()
    for target in np.argsort(np.log(tries) - best**2 / 2, kind="stable")[:PROPOSALS].tolist():
        (variable, k), by = targets[target], conditions.owners[chosen[0][target]]
        fresh = variable.column not in edits and table.is_promising(best[target], tries[target])
        if fresh and (edit := _edit(table, variable, k, by, conditions, tries[target])):
            edits[variable.column] = edit.among(SEARCHES)
    return list(edits.values())


def _coarse_conditions(variable: Variable, sides: Sides) -> list[Array]:
    values = variable.values
    law = Law.of(finite(values), sides.weights * ~np.isnan(values))
    if len(law.values) < 2:
        return []
    if variable.kind == "category":
        common = np.argsort(-law.masses, kind="stable")[:_LEVELS]
        return [values == level for level in law.values[common]]
    places = np.unique(np.minimum(law.places(_CUTS), len(law.values) - 2))
    return [values > cut for cut in law.values[places]]


def _features(variable: Variable, scores: Array | None) -> list[Array]:
    """What may change in a segment, with NaN where it is undefined. A category has no scores."""
    missing = np.isnan(variable.values)
    if scores is None:
        count = min(len(variable.levels) - (len(variable.levels) <= 3), _CHANGED_LEVELS)
        own = [np.where(missing, np.nan, variable.values == level) for level in range(count)]
    else:
        own = [scores, scores**2]
    return [*own, missing * 1.0] if missing.any() else own


def _edit(
    table: Table, variable: Variable, k: int, by: Variable, conditions: _Conditions, tries: float
) -> Edit | None:
    """Feature k of the variable has a gap that depends on `by`."""
    sides, given, numeric = table.sides, table.given, variable.kind != "category"
    own = _features(variable, own_scores(variable.values, sides) if numeric else None)[k]
    coarse = _coarse_conditions(by, sides)
    inside = coarse[interactions(as_matrix(coarse, len(own)), own[:, None], sides).argmax()]
    if (pvalue := interaction_pvalue(own, inside, sides) * tries) > table.level:
        return None
    whole = given.variables[variable.column]
    pooled = _features(variable, pooled_scores(variable.values, sides) if numeric else None)[k]
    if variable.column not in table.named and (first := confining(by, pooled, sides)):
        found = [first]
        if second := _second_condition(table, variable, first, pooled, conditions):
            found = [confining(by, pooled, sides.within(second.holds)) or first, second]
        if edit := column_segment(whole, found, given.sides, pvalue):
            return edit
    # Entries that an edit set aside have their finding already.
    if (numeric and by.kind != "category") or (
        numeric and k == 2 and variable.values is not whole.values
    ):
        return None
    product = np.nan_to_num(own - np.nanmean(own)) * (inside - inside.mean())
    edit = relation_edit((whole, by), product, given.sides, pvalue)
    # Less than one row's worth: the columns' own shares account for their table.
    if edit.information * sum(given.sides.rows) < 1:
        return None
    return edit.with_(undo=spending([variable.column], edit.columns))


def _second_condition(
    table: Table, variable: Variable, first: Condition, feature: Array, conditions: _Conditions
) -> Condition | None:
    rows, inside = table.given.scan_rows, table.sides.within(first.holds)
    some = table.scanned.within(first.holds[rows])
    z = interactions(conditions.holds, as_matrix([feature[rows]], len(rows)), some)[:, 0]
    z[[v.column in (variable.column, first.variable.column) for v in conditions.owners]] = 0
    if z.max() < LEAST_Z or not (
        second := confining(conditions.owners[z.argmax()], feature, inside)
    ):
        return None
    pvalue = interaction_pvalue(feature, second.holds, inside) * len(z)
    # Scores are bounded, so a large shift can be uneven in them and even in the values.
    values, parts = variable.values, (second.holds, ~second.holds)
    gaps = [inside.within(own & ~np.isnan(values)).gap(finite(values)) for own in parts]
    even = variable.kind != "category" and gaps[1] / (gaps[0] or np.inf) > 0.5
    return second if pvalue <= table.level and not even else None
