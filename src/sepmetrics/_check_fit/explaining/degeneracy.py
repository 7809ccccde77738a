"""Draws that lie in a subspace, as those of no density do."""

import numpy as np

from ..._core.scaling import standardised
from ..._reports.report import Finding, Kind, as_finding
from ..._reports.sentences import called, named
from ..._reports.views import SCATTERED_DRAWS, Scatter
from ..reading.constraints import SIMPLEX_TOLERANCE
from ..reading.model import Model
from .derived import CONSTANT

# A column with less than this share of such a combination has no part in it.
_PART = 1e-4


def exact_relation(model: Model) -> Finding | None:
    """Some columns that are a linear function of each other."""
    free, names = np.flatnonzero(model.reported.unbounded), model.reported.names
    x = model.reported.values[:, free]
    if len(free) < 2 or len(np.unique(x[:, 0])) <= 2 * len(free):
        return None
    rows = standardised(x)[0]
    variances, axes = np.linalg.eigh(rows.T @ rows / len(rows))
    shares = (axes[:, variances < CONSTANT] ** 2).sum(axis=1)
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
    weights = np.bincount(free[own], minlength=len(names)).astype(float)
    columns = tuple(names[column] for column in free[own])
    return as_finding(
        0.0, sentence, weights, np.zeros(len(x)), None, [view], kind=kind, columns=columns
    )
