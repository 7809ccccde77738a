"""Claims that a column follows the others differently, or that whole rows do."""

from collections.abc import Sequence

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import called, factor, in_standard_deviations
from ..column_edits.shapes import density_ratios
from ..explaining import panels
from ..explaining.claims import Claim
from ..explaining.laws import laws_of, size_interval
from ..explaining.sides import Sides
from ..reading.variable import Variable

# A residual's spread is named if it differs by so many standard errors.
_CLEAR_Z = 3.0


def residual_claim(pair: Sequence[Variable], residual: Array, sides: Sides, pvalue: float) -> Claim:
    """`pair` is the column, and the one that is most like it."""
    (size, interval), (x, y) = size_interval(residual, sides), laws_of(residual, sides)
    name, distances = called(pair[0].name), np.abs(residual - np.where(sides.in_y, y.mean, x.mean))
    sentence = (
        f"{name} follows the other columns, such as {called(pair[1].name)}, differently in y: "
        f"what they leave of it differs by {in_standard_deviations(size)}"
    )
    typical = [float(law.quantiles(0.5)) for law in laws_of(distances, sides)]
    if min(typical) > 0 and abs(sides.z(distances > np.mean(typical))) > _CLEAR_Z:
        sentence += f", and is typically {factor(typical[1] / typical[0])} times as large"
    view = Variable(0, f"standardised residual of {name}", "number", residual)
    return Claim(
        Kind.DEPENDENCE,
        tuple(pair),
        pvalue,
        size,
        size,
        interval,
        sentence,
        lambda: density_ratios(residual, sides),
        lambda: (panels.histogram(view, sides),),
        importance=(3.0, 1.0),
    )


def unpredictability_claim(
    variables: Sequence[Variable], scores: Array, sides: Sides, pvalue: float
) -> Claim:
    """A score of exactly 0 marks a row that was not looked at."""
    sides = sides.within(scores != 0) if scores.any() else sides
    scores = scores.astype(np.float64)
    (size, interval), harder = size_interval(scores, sides), sides.gap(scores) > 0
    view = Variable(0, "how poorly the other rows predict a row", "number", scores)
    return Claim(
        Kind.DEPENDENCE,
        tuple(variables),
        pvalue,
        size,
        size,
        interval,
        f"Over all {len(variables)} columns, a row of y is {'harder' if harder else 'easier'} to "
        f"predict from the other rows than one of x, by {in_standard_deviations(size)}",
        lambda: scores if harder else -scores,
        lambda: (panels.histogram(view, sides),),
    )
