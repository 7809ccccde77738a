"""Stein terms along each parameter."""

import numpy as np

from ..._resampling.battery.family import Fitted, Shape
from ..line_terms import LineTerms
from ..scored import ScoredDraws
from ..stein_terms import ROLES

name = "columns"
# Most misfits show in some parameter.
_WEIGHT = 4.0


def weight(shape: Shape) -> float:
    return _WEIGHT


def size(shape: Shape) -> int:
    return len(ROLES) * shape.columns


def fit(draws: ScoredDraws, rng: np.random.Generator) -> Fitted:
    return LineTerms(draws.lines_along(draws.readout), signed=True)
