"""A column that changed only where other columns meet a condition."""

import math
from collections.abc import Sequence

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import in_standard_deviations, named
from ..._reports.views import Panel, titled
from ..column_edits.column_claims import clearest_claim
from ..explaining import panels
from ..explaining.claims import Claim
from ..explaining.laws import size_interval
from ..explaining.sides import Sides, two_sided
from ..reading.variable import Variable
from .conditions import Condition, best_condition
from .correlations import MIN_ROWS, correlation_claim, own_scores, pooled_scores

# So many of a category's levels are each tried as what changed.
_LEVELS = 4
# Outside a segment the gap is within so many standard errors of 0, or this share of that inside.
_QUIET_Z, _QUIET_SHARE = 3.0, 0.15


def features_of(
    variable: Variable, unusual: Array, sides: Sides, pooled: bool = False
) -> list[Array]:
    """What may change in a segment, with NaN where it is undefined.

    Unless they are `pooled`, the features of a number are free of any edit of the whole column.
    """
    if variable.kind == "category":
        count = min(len(variable.levels) - (len(variable.levels) <= 3), _LEVELS)
        missing = np.isnan(variable.values)
        own = [np.where(missing, np.nan, variable.values == level) for level in range(count)]
    else:
        scores = (pooled_scores if pooled else own_scores)(variable.values, sides)
        own = [scores, scores**2]
    return [*own, unusual * 1.0] if unusual.any() else own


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
    if (condition := best_condition(variable, feature, sides)) is None:
        return None
    inside, outside = sides.within(condition.holds), sides.within(~condition.holds)
    small = abs(outside.gap(feature)) < _QUIET_SHARE * abs(inside.gap(feature))
    # A mere change of dependence moves the outside too, the other way, and leaves no gap in all.
    quiet = small or abs(outside.z(feature)) < min(_QUIET_Z, abs(sides.z(feature)))
    return condition if quiet and abs(inside.z(feature)) > _QUIET_Z else None


def column_segment(
    variable: Variable, conditions: Sequence[Condition], sides: Sides, pvalue: float
) -> Claim | None:
    inside = np.all([condition.holds for condition in conditions], axis=0)
    if (inner := clearest_claim(variable, sides.within(inside), 1e-4)) is None:
        return None
    # Beyond a cut any change of dependence gives a column another law, so only plain edits count.
    plain = inner.kind in (Kind.SHIFT, Kind.FACTOR, Kind.SPREAD, Kind.MISSING)
    if not plain and any(condition.variable.kind != "category" for condition in conditions):
        return None
    outside = sides.within(~inside)
    if inner.kind is Kind.MISSING:
        other = panels.flag_shares("", np.isnan(variable.values), "missing", outside)
        return _segment(inner, conditions, inner.panels()[0], other, pvalue)
    own, other = (panels.histogram(variable, part) for part in (sides.within(inside), outside))
    return _segment(inner, conditions, own, other, pvalue)


def pair_segment(pair: Sequence[Variable], condition: Condition, sides: Sides) -> Claim | None:
    """A correlation that changed inside the condition, and not outside it."""
    inside, outside = sides.within(condition.holds), sides.within(~condition.holds)
    inner, outer = correlation_claim(pair, inside), correlation_claim(pair, outside)
    if inner is None or outer is None:
        return None
    errors = [np.ptp(claim.interval) / 4 for claim in (inner, outer)]
    small = abs(outer.estimate) < _QUIET_SHARE * abs(inner.estimate)
    differs = abs(inner.estimate - outer.estimate) > _QUIET_Z * math.hypot(*errors)
    if not differs or not (small or outer.pvalue > two_sided(_QUIET_Z)):
        return None
    if (whole := correlation_claim(pair, sides)) and whole.pvalue < inner.pvalue:
        return None
    return _segment(inner, [condition], inner.panels()[0], outer.panels()[0], inner.pvalue)


def related_differently(
    variables: Sequence[Variable], product: Array, sides: Sides, pvalue: float
) -> Claim:
    """For a change that is not one of rank correlation. `product` is a feature that shows it."""
    size, interval = size_interval(product, sides)
    numbers = [variable for variable in variables if variable.kind != "category"]
    scores = product * math.copysign(1, sides.gap(product))

    def own_panels() -> tuple[Panel, ...]:
        if len(numbers) == len(variables) == 2:
            return (panels.scatter(numbers, sides),)
        return (panels.histogram(Variable(0, "row score", "number", scores), sides),)

    return Claim(
        Kind.DEPENDENCE,
        tuple(variables),
        pvalue,
        size,
        size,
        interval,
        f"{named([v.name for v in variables])} are related differently in y, "
        f"by {in_standard_deviations(size)} of their joint feature",
        lambda: scores,
        own_panels,
    )


def _segment(
    inner: Claim, conditions: Sequence[Condition], inside: Panel, outside: Panel, pvalue: float
) -> Claim:
    where = "where " + " and ".join(condition.text for condition in conditions)
    holds = np.all([condition.holds for condition in conditions], axis=0)

    def scores() -> Array:
        own = inner.scores()
        return holds * (own - own[holds].mean() * (inner.kind is not Kind.MISSING))

    return inner.with_(
        kind=Kind.SEGMENT,
        variables=(*inner.variables, *(condition.variable for condition in conditions)),
        pvalue=pvalue,
        # The feature is 0 outside, which scales its W₁ by the share and its deviation by the root.
        size=inner.size * math.sqrt(holds.mean()),
        sentence=f"{inner.sentence}, {where}",
        scores=scores,
        panels=lambda: (titled(inside, where), titled(outside, "elsewhere")),
        way=None,
        undo=None,
        importance=(2.0,) * len(inner.variables) + (1.0,) * len(conditions),
    )
