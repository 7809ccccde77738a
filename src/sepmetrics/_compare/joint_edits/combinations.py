"""Differences that are spread over several columns: along a direction, or in all of them alike."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._core.scaling import clipped, standardised
from ..._core.types import Array
from ..._reports.report import Kind, Summary
from ..._reports.sentences import called, factor
from ..column_edits.account import main_edit
from ..explaining import panels, wording
from ..explaining.edit import Edit
from ..explaining.information import information_along
from ..explaining.laws import finite, laws_of, size_interval, size_of
from ..explaining.ranks import cells_of, pooled_scores
from ..explaining.sides import Sides
from ..explaining.summaries import quoted, summary_of
from ..reading.variable import Variable

# Weights are fitted on so many rows of each sample.
_ROWS = 4000
# A shorter combination must keep this correlation with the whole one, and this share of its χ²,
# less what each column that is left out would add by chance.
_LIKENESS, _KEPT, _BY_CHANCE = 0.75, 0.9, 2.0
_PRINTED = 8
_CELLS = 30
# Columns have a common unit if their standard deviations are within this factor.
_COMMON_UNIT = 3.0


def sparse_weights(line: Array, points: Array, sides: Sides, rng: np.random.Generator) -> Array:
    """Weights of norm 1 for as few coordinates as still give the line; all 0 if none can."""
    rows = sides.sample(_ROWS, rng)
    some, points, line = sides.take(rows), points[rows], line[rows] - line[rows].mean()
    weights = np.linalg.lstsq(points - points.mean(axis=0), line, rcond=1e-5)[0]
    order, whole = np.argsort(-np.abs(weights), kind="stable"), _evidence(line, some)
    for count in np.unique(np.geomspace(1, len(order), 16).round().astype(int)):
        kept = order[:count]
        own = points[:, kept] - points[:, kept].mean(axis=0)
        refitted = np.linalg.lstsq(own, line, rcond=1e-5)[0] if count <= 64 else weights[kept]
        shorter = own @ refitted
        alike = shorter @ line > _LIKENESS * np.linalg.norm(shorter) * np.linalg.norm(line)
        if alike and _evidence(shorter, some) >= _KEPT * whole - _BY_CHANCE * (len(order) - count):
            scale = np.linalg.norm(refitted) * np.sign(refitted[np.abs(refitted).argmax()])
            return np.bincount(kept, refitted / scale, len(order))
    return np.zeros(len(order))


def combination_edit(
    variables: Sequence[Variable], weights: Array, sides: Sides, pvalue: float
) -> Edit | None:
    """The line is that of the plain z-scores of the pooled columns, with 0 for a missing entry."""
    order = np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
    values = np.zeros(len(sides.weights))
    for j in order:
        present, own = ~np.isnan(variables[j].values), finite(variables[j].values)
        values[present] += weights[j] * standardised(own[present, None])[0][:, 0]
    line = Variable(0, "it", "number", values)
    if (inner := main_edit(line, sides, 1e-4)) is None:
        return None
    terms = [
        f"{'−+'[int(weights[j] > 0)]} {abs(weights[j]):.2g} × {called(variables[j].name)}"
        for j in order
    ]
    terms = terms if len(terms) <= _PRINTED else [*terms[:4], f"+ {len(terms) - 4} more terms"]
    size, interval = size_interval(values, sides)
    return inner.with_(
        kind=Kind.SHAPE,
        variables=tuple(variables[j] for j in order),
        pvalue=pvalue,
        information=information_along(values, sides),
        numbers=len(order),
        size=size,
        estimate=size,
        interval=interval,
        sentence=f"The combination {' '.join(terms).removeprefix('+ ')} of standardised columns, "
        f"as fitted to these rows,{inner.sentence.removeprefix('it')}",
        panels=lambda: (panels.histogram(replace(line, name="combination"), sides),),
        undo=lambda state: state,
        way=None,
        importance=tuple(weights[order] ** 2),
        weights=tuple(weights[order].tolist()),
    )


def average_edit(
    variables: Sequence[Variable], in_spread: bool, sides: Sides, pvalue: float
) -> Edit | None:
    """A shift or a spread of the columns on average; None if they have no common direction."""
    feature, estimates, deviations = np.zeros(len(sides.weights)), [], []
    for variable in variables:
        present, values = ~np.isnan(variable.values), finite(clipped(variable.values))
        x, y = laws_of(values, sides.within(present))
        if not x.deviation * y.deviation:
            continue
        deviations.append(x.deviation)
        estimates.append(math.log(y.deviation / x.deviation) if in_spread else y.mean - x.mean)
        offsets = values - np.where(sides.in_y, y.mean, x.mean)
        squares = offsets**2 / (x.deviation**2 + y.deviation**2) - 0.5
        feature += present * (squares if in_spread else values - (x.mean + y.mean) / 2)
    feature /= len(estimates) or 1
    same_unit = bool(deviations) and max(deviations) <= _COMMON_UNIT * min(deviations)
    if abs(sides.z(feature)) < 2.5 or not (in_spread or same_unit):
        return None
    estimate = float(np.mean(estimates))
    low, high = sides.interval(estimate, feature)
    if in_spread:
        estimate, low, high = np.exp([estimate, low, high]).tolist()
        change = f"{factor(estimate)} times as spread out in y"
    else:
        change = f"{'higher' if estimate > 0 else 'lower'} in y by "
        change += wording.amount(variables[0], abs(estimate))
    label = "mean squared deviation" if in_spread else "mean deviation of the columns"
    statistic = "sd" if in_spread else "mean"
    x_value, y_value = np.mean(
        [summary_of(statistic, v.values, sides)[1:] for v in variables], axis=0
    )
    summary, view = Summary(statistic, x_value, y_value), Variable(0, label, "number", feature)
    return Edit(
        kind=Kind.SPREAD if in_spread else Kind.SHIFT,
        variables=tuple(variables),
        pvalue=pvalue,
        information=information_along(feature, sides),
        size=size_of(*laws_of(feature, sides)),
        estimate=estimate,
        interval=(low, high),
        sentence=f"Taken together, {len(variables)} numeric columns are {change}: "
        + quoted(variables[0], summary, "their average {}"),
        summary=summary,
        scores=lambda: feature * math.copysign(1, sides.gap(feature)),
        panels=lambda: (panels.histogram(view, sides),),
    )


def _evidence(line: Array, sides: Sides) -> float:
    """χ² of the first four Hermite polynomials of its normal scores; or of cells, for a wave."""
    features = np.polynomial.hermite_e.hermevander(pooled_scores(line, sides), 4)[:, 1:]
    cells = cells_of(line, sides, _CELLS)[0]
    x, y = sides.shares(cells, cells.max() + 1)
    in_cells = np.sum(2 * (y - x) ** 2 / (x + y + 1e-12)) / np.reciprocal(sides.rows).sum() - len(x)
    return max(sum(sides.z(feature) ** 2 for feature in features.T), float(in_cells))
