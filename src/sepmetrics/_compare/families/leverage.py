"""How poorly the other rows predict each one: its rank in 1 / diag (K + λ)⁻¹.

In many dimensions the sample with the weaker structure has the rows that are harder to predict,
though no single moment shows it.
"""

from functools import partial

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic, Sums
from ..cloud import squared_distances
from ..encoding import rank_basis
from ..pooled import Pooled, RowWitness, Unpredictability
from .first_rows import OnFirstRows, padded

name = "leverage"
# The weight grows with the dimension up to that many: below, other families see all that it does.
_WEIGHT, _FULL_DIM, _MIN_DIM = 4.0, 200, 8
# The cost is cubic in the rows. With many more for each dimension, the moments see it all.
_ROWS, _ROWS_PER_DIM = 1024, 20
# As a share of a row's squared norm. Less listens to the minor axes, and to their noise.
_RIDGE = 0.03


def weight(shape: Shape) -> float:
    applies = shape.dim >= _MIN_DIM and shape.rows <= max(_ROWS, _ROWS_PER_DIM * shape.dim)
    return applies * _WEIGHT * min(1, shape.dim / _FULL_DIM) ** 0.5


def size(shape: Shape) -> int:
    return 2


def fit(pooled: Pooled, rng: np.random.Generator) -> Fitted:
    return Leverage(pooled)


class Leverage(OnFirstRows):
    """For the linear kernel, and for a Gaussian one of the median width."""

    def __init__(self, pooled: Pooled) -> None:
        points, self._rows = pooled.points[:_ROWS].astype(np.float64), pooled.shape.rows
        linear, squares = points @ points.T, squared_distances(points, points)
        linear /= linear.diagonal().mean() or 1
        gaussian = np.exp(-squares / (np.median(squares[:64]) or 1))
        self._scores = [_scores(kernel) for kernel in (linear, gaussian)]
        super().__init__([scores[:, None] for scores in self._scores])

    def statistics(self, sums: Sums) -> list[Statistic]:
        return [
            Statistic(np.abs(z), partial(self._witness, scores))
            for z, scores in zip(sums.z, self._scores, strict=True)
        ]

    def _witness(self, scores: Array) -> RowWitness:
        return Unpredictability(padded(scores, self._rows))


def _scores(kernel: Array) -> Array:
    inverse_root = dtrtri(dpotrf(kernel + _RIDGE * np.eye(len(kernel)), lower=True)[0], lower=True)[
        0
    ]
    # Equal rows must tie, whatever the rounding.
    basis = rank_basis(-np.log(np.einsum("ij,ij->j", inverse_root, inverse_root)).round(9), 1)
    return basis.features()[:, 0] if basis.roles else np.zeros(len(kernel))
