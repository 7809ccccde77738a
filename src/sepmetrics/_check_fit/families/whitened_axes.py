"""Stein terms along each whitened axis."""

import numpy as np

from ..._resampling.battery.family import Fitted, Shape
from ..line_terms import LineTerms
from ..scored import ScoredDraws
from ..stein_terms import ROLES

name = "axes"
_WEIGHT = 2.0


def weight(shape: Shape) -> float:
    return _WEIGHT * (shape.dim > 1 and not shape.on_sphere)


def size(shape: Shape) -> int:
    return len(ROLES) * shape.dim


def fit(draws: ScoredDraws, rng: np.random.Generator) -> Fitted:
    return LineTerms(draws.axes)
