"""A column follows the others differently, or whole rows do."""

from collections.abc import Sequence

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind, Summary
from ..._reports.sentences import apart, called, factor
from ..explaining import panels
from ..explaining.edit import Edit
from ..explaining.information import information_along
from ..explaining.laws import laws_of, size_interval
from ..explaining.ranks import density_ratios
from ..explaining.sides import Sides
from ..explaining.summaries import quoted, summary_of
from ..joint_edits.relations import rank_correlations
from ..reading.variable import Variable

# A residual's spread is named if it differs by so many standard errors.
_CLEAR_Z = 3.0


def residual_edit(pair: Sequence[Variable], residual: Array, sides: Sides, pvalue: float) -> Edit:
    """`pair` is the column, and the one that is most like it."""
    x, y = laws_of(residual, sides)
    distances = np.abs(residual - np.where(sides.in_y, y.mean, x.mean))
    typical, how = [float(law.quantiles(0.5)) for law in laws_of(distances, sides)], "differently"
    if min(typical) > 0 and abs(sides.z(distances > np.mean(typical))) > _CLEAR_Z:
        how = f"with errors that are typically {factor(typical[1] / typical[0])} times as large"
    name, summary = called(pair[0].name), rank_correlations(pair, sides)
    feature = Variable(0, f"standardised residual of {name}", "number", residual)
    # A column that is constant in one sample has no correlation there.
    if np.isnan(summary[1:]).any():
        summary = summary_of("sd", residual, sides)
        shown = quoted(feature, summary, "the {} of its standardised residual")
    else:
        in_x, in_y = apart(summary.x, summary.y, 2)
        other = called(pair[1].name)
        shown = f"its rank correlation with {other} is {in_y} in y, against {in_x} in x"
    sentence = f"{name} follows the other columns {how} in y; {shown}"
    edit = _along(feature, pair, sentence, summary, sides, pvalue)
    return edit.with_(scores=lambda: density_ratios(residual, sides), importance=(3.0, 1.0))


def unpredictability_edit(
    variables: Sequence[Variable], scores: Array, sides: Sides, pvalue: float
) -> Edit:
    """A score of exactly 0 marks a row that was not looked at."""
    sides = sides.where(scores != 0) if scores.any() else sides
    scores = scores / (scores.std(dtype=np.float64) or 1.0)
    feature = Variable(0, "how poorly the other rows predict a row", "number", scores)
    summary, harder = summary_of("mean", scores, sides), sides.gap(scores) > 0
    sentence = (
        f"Over all {len(variables)} columns, a row of y is {'harder' if harder else 'easier'} to "
        f"predict from the other rows than one of x: "
        + quoted(feature, summary, "the {} error score")
    )
    edit = _along(feature, variables, sentence, summary, sides, pvalue)
    return edit.with_(scores=lambda: scores if harder else -scores)


def _along(
    feature: Variable,
    variables: Sequence[Variable],
    sentence: str,
    summary: Summary,
    sides: Sides,
    pvalue: float,
) -> Edit:
    size, interval = size_interval(feature.values, sides)
    return Edit(
        kind=Kind.DEPENDENCE,
        variables=tuple(variables),
        pvalue=pvalue,
        information=information_along(feature.values, sides),
        size=size,
        estimate=size,
        interval=interval,
        sentence=sentence,
        summary=summary,
        scores=lambda: feature.values,
        panels=lambda: (panels.histogram(feature, sides),),
    )
