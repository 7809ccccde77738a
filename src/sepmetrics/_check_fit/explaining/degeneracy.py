"""Draws that no smooth density on the whole space gives: at a boundary, or in a subspace."""

from collections.abc import Sequence

import numpy as np

from ..._core.scaling import clipped, standardised
from ..._core.types import Array
from ..._reports.report import Finding, Kind, as_finding
from ..._reports.sentences import called, named
from ..._reports.views import SCATTERED_DRAWS, Panel, Scatter, View
from ..reading.constraints import SIMPLEX_TOLERANCE
from ..reading.model import Model

# In standard deviations: draws this near to 0 or 1 suggest a bound, and this near pile up at it.
_NEAR, _AT = 0.25, 0.1
# They pile up if so many are there, and this share. A density that vanishes there has fewer.
_PILE, _PILED_SHARE = 4, 0.015
# A standardised combination with less variance than this is constant, up to float32's rounding.
_CONSTANT = 1e-9
# A column with less than this share of such a combination has no part in it.
_PART = 1e-4


def exact_relation(model: Model) -> Finding | None:
    """Some columns that are a linear function of each other."""
    free, names = np.flatnonzero(~model.constraints.constrained), model.draws.columns
    x = model.draws.points[:, free]
    if len(free) < 2 or len(np.unique(x[:, 0])) <= 2 * len(free):
        return None
    rows = standardised(x)[0]
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    shares = (axes[:, variances < _CONSTANT] ** 2).sum(axis=1)
    if len(own := np.flatnonzero(shares > _PART)) < 2:
        return None
    subject, x = named([names[column] for column in free[own]]), x[:, own]
    if x.min() >= 0 and np.abs(x.sum(axis=1) - max(round(x[0].sum()), 1)).max() < (
        SIMPLEX_TOLERANCE * len(own)
    ):
        kind, sentence = Kind.MODEL, f"{subject} lie on a simplex, where the test does not apply"
    elif (x == x[:, :1]).all():
        kind, sentence = Kind.DEPENDENCE, f"{subject} are equal in every draw"
    else:
        kind, sentence = Kind.DEPENDENCE, f"{subject} are linear functions of each other"
    labels = called(names[free[own[0]]]), called(names[free[own[1]]])
    view = Scatter(labels, {"draws": x[:: 1 + len(x) // SCATTERED_DRAWS, :2]})
    return _finding(model, kind, sentence, free[own].tolist(), np.zeros(len(x)), view)


def ignored_by_the_model(model: Model) -> Finding | None:
    """Columns with no bounds whose score is 0 at every draw."""
    flat = ~model.scores.any(axis=0) @ (model.constraints.readout != 0)
    if not (own := np.flatnonzero(flat & ~model.constraints.constrained).tolist()):
        return None
    names, x = model.draws.columns, model.draws.points
    sentence = f"The model does not depend on {named([names[column] for column in own])}"
    view = View(called(names[own[0]]), {"draws": clipped(x[:, own[0]])})
    return _finding(model, Kind.MODEL, sentence, own, np.zeros(len(x)), view)


def near_a_bound(model: Model) -> dict[int, tuple[int, bool]]:
    """For each such column: the bound, 0 or 1, and whether the draws pile up at it."""
    found = {}
    for column in np.flatnonzero(~model.constraints.constrained).tolist():
        x = model.draws.points[:, column]
        for bound, distances in ((1, 1 - x), (0, x)):
            spread = clipped(distances).std()
            if x.min() >= 0 and 0 <= distances.min() < _NEAR * spread:
                close = int((distances < _AT * spread).sum())
                piled = close >= max(_PILE, _PILED_SHARE * len(x))
                if piled or column not in found:
                    found[column] = bound, piled
    return found


def about_a_bound(model: Model, bounds: dict[int, int]) -> Finding:
    (first, bound), names = next(iter(bounds.items())), model.draws.columns
    values, where = model.draws.points[:, first], " or ".join(map(str, sorted({*bounds.values()})))
    sentence = (
        f"The draws of {named([names[column] for column in bounds])} pile up at {where}. If the "
        "model has a boundary there, the test does not apply"
    )
    view = View(called(names[first]), {"draws": clipped(values)})
    return _finding(model, Kind.MODEL, sentence, list(bounds), -np.abs(values - bound), view)


def _finding(
    model: Model, kind: Kind, sentence: str, columns: Sequence[int], scores: Array, view: Panel
) -> Finding:
    names = model.draws.columns
    weights = np.bincount(columns, minlength=len(names)).astype(float)
    own = tuple(names[column] for column in columns)
    return as_finding(0.0, sentence, weights, scores, None, [view], kind=kind, columns=own)
