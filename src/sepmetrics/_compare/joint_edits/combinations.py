"""Differences that are spread over several columns: along a direction, or in all of them alike."""

import math
from collections.abc import Sequence

import numpy as np

from ..._core.scaling import clipped
from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import called, factor, in_standard_deviations
from ..column_edits.column_claims import column_claims
from ..column_edits.shapes import cells_of, density_ratios
from ..explaining import panels, wording
from ..explaining.claims import Claim
from ..explaining.laws import finite, laws_of, size_interval, size_of
from ..explaining.sides import Sides
from ..reading.variable import Variable
from .correlations import pooled_scores

# Weights are fitted on so many rows of each sample.
_ROWS = 4000
# A shorter combination must keep this correlation with the whole one, and this share of its χ²,
# less what each column that is left out would add by chance.
_LIKENESS, _KEPT, _BY_CHANCE = 0.75, 0.9, 2.0
_PRINTED = 8
# Cells along the direction, within which the samples are weighted alike to undo it.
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


def combination_claim(
    variables: Sequence[Variable], points: Array, weights: Array, sides: Sides, pvalue: float
) -> Claim:
    """`points` has one standardised coordinate for each variable."""
    order = np.argsort(-np.abs(weights), kind="stable")[: np.count_nonzero(weights)]
    line = Variable(0, "combination", "number", points[:, order] @ weights[order])
    size, interval = size_interval(line.values, sides)
    terms = [
        f"{'−+'[int(weights[j] > 0)]} {abs(weights[j]):.2g} × {called(variables[j].name)}"
        for j in order
    ]
    terms = terms if len(terms) <= _PRINTED else [*terms[:4], f"+ {len(terms) - 4} more terms"]
    sentence = (
        f"The combination {' '.join(terms).removeprefix('+ ')}, of standardised columns, differs "
        f"by {in_standard_deviations(size)}, as fitted to these rows"
    )
    inner = column_claims(line, sides, 1e-4, differs=True).claims[:1]
    if inner and inner[0].kind is Kind.SHIFT:
        sentence += f": it is {'higher' if inner[0].estimate > 0 else 'lower'} in y"
    elif inner and inner[0].kind in (Kind.SPREAD, Kind.FACTOR):
        sentence += f": it is {factor(inner[0].estimate)} times as spread out in y"
    return Claim(
        Kind.SHAPE,
        tuple(variables[j] for j in order),
        pvalue,
        size,
        size,
        interval,
        sentence,
        inner[0].scores if inner else lambda: density_ratios(line.values, sides),
        lambda: (panels.histogram(line, sides),),
        undo=lambda rows: rows.balanced(cells_of(line.values, sides, _CELLS)[0]),
        importance=tuple(weights[order] ** 2),
        weights=tuple(weights[order].tolist()),
    )


def average_claim(
    variables: Sequence[Variable], in_spread: bool, sides: Sides, pvalue: float
) -> Claim | None:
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
    return Claim(
        Kind.SPREAD if in_spread else Kind.SHIFT,
        tuple(variables),
        pvalue,
        size_of(*laws_of(feature, sides)),
        estimate,
        (low, high),
        f"Taken together, {len(variables)} numeric columns are {change} on average",
        lambda: feature * math.copysign(1, sides.gap(feature)),
        lambda: (panels.histogram(Variable(0, label, "number", feature), sides),),
    )


def _evidence(line: Array, sides: Sides) -> float:
    """χ² of the first four Hermite polynomials of its normal scores; or of cells, for a wave."""
    features = np.polynomial.hermite_e.hermevander(pooled_scores(line, sides), 4)[:, 1:]
    cells = cells_of(line, sides, _CELLS)[0]
    x, y = sides.shares(cells, cells.max() + 1)
    in_cells = np.sum(2 * (y - x) ** 2 / (x + y + 1e-12)) / np.reciprocal(sides.rows).sum() - len(x)
    return max(sum(sides.z(feature) ** 2 for feature in features.T), float(in_cells))
