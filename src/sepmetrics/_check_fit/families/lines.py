"""Stein terms along random lines."""

import numpy as np

from ..._resampling.battery.family import Fitted, Shape
from ...sphere._sampling import uniform_rows
from ..line_terms import LineTerms
from ..scored import ScoredDraws
from ..stein_terms import ROLES, Lines

name = "lines"
_WEIGHT = 1.0
# So many for each dimension, up to a limit. More cover the directions better, and take longer.
_LINES_PER_DIM, _MAX_LINES = 8, 64


def weight(shape: Shape) -> float:
    return _WEIGHT * (shape.dim > 1)


def size(shape: Shape) -> int:
    return len(ROLES) * _MAX_LINES


def fit(draws: ScoredDraws, rng: np.random.Generator) -> Fitted:
    dim, gaussian = draws.field.dim, draws.gaussian
    turn = uniform_rows(min(_MAX_LINES, _LINES_PER_DIM * dim), dim, rng).T
    fields, normals = gaussian.factor @ turn, gaussian.whiten @ turn
    return LineTerms(Lines.of(draws.field, gaussian.centre, fields, normals))
