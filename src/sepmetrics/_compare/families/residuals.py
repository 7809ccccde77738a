"""What is left of each column once the others have predicted it."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from ..._core.threads import thread_map
from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic, Sums
from ..._resampling.battery.profiles import Profiles
from ..cloud import bumps, squared_distances
from ..encoding import EXTRA_FEATURES, rank_basis
from ..pooled import Pooled, Residual, RowWitness
from .first_rows import OnFirstRows, padded

name = "residuals"
# A broken relation between columns is a common fault in real tables.
_WEIGHT = 3.5
# A regression needs so many rows for each of its terms.
_ROWS_PER_TERM = 10
# The most rows and coordinates. Bumps cost a regression for each column, so they stop sooner.
_ROWS, _MAX_DIM, _BUMPS, _BUMP_DIM = 32_768, 128, 200, 16
# Columns that the others predict less well than this add nothing to their own family.
_MIN_EXPLAINED = 0.2
# The squared width of a bump, in median squared distances; and the ridge for each row.
_WIDTH, _RIDGE = 1.0, 1e-7
_DEGREE = 2
# Beyond so many decimals a residual is float32 rounding, which ranks would blow up.
_DECIMALS = 4


def weight(shape: Shape) -> float:
    return _WEIGHT * (shape.columns > 1 and shape.dim <= min(_MAX_DIM, shape.rows / _ROWS_PER_TERM))


def size(shape: Shape) -> int:
    return shape.dim * (_DEGREE + EXTRA_FEATURES)


def fit(pooled: Pooled, rng: np.random.Generator) -> Fitted:
    return Residuals(pooled)


class Residuals(OnFirstRows):
    """The rank profile of each number's residual, from linear terms and Gaussian bumps."""

    def __init__(self, pooled: Pooled) -> None:
        self._pooled, points = pooled, pooled.points[:_ROWS]
        coordinates = pooled.numbers if len(pooled.numbers) else np.zeros(1, dtype=int)
        if pooled.shape.dim <= _BUMP_DIM:
            fitted = len(pooled.cloud.subsample)
            found = list(
                thread_map(lambda j: _bump_residuals(points, j, fitted), coordinates.tolist())
            )
        else:
            found = list(linear_residuals(points).T[coordinates])
        left = np.array(
            [r.var() / (points[:, j].var() or 1) for j, r in zip(coordinates, found, strict=True)]
        )
        kept = np.flatnonzero(left <= max(1 - _MIN_EXPLAINED, left.min()))
        self._coordinates, self._residuals = (
            coordinates[kept],
            [found[place].round(_DECIMALS) for place in kept],
        )
        self._predicted = left.min() <= 1 - _MIN_EXPLAINED
        self._bases = [rank_basis(residual, _DEGREE) for residual in self._residuals]
        self._bases = [
            basis if basis.roles else pooled.bases[0].first(len(points)) for basis in self._bases
        ]
        super().__init__([basis.features() for basis in self._bases])

    def statistics(self, sums: Sums) -> list[Statistic]:
        profiles = Profiles([basis.roles for basis in self._bases], sums.z)

        def witness() -> RowWitness:
            place = profiles.clearest
            values = padded(self._residuals[place], self._pooled.shape.rows)
            if not self._predicted:
                return RowWitness(values, (int(self._coordinates[place]),))
            return Residual(
                values, column=int(self._coordinates[place]), rows=len(self._residuals[place])
            )

        return [Statistic(profiles.one().values, witness)]


def linear_residuals(points: Array) -> Array:
    covariance = points.T.astype(np.float64) @ points / len(points)
    precision = np.linalg.inv(covariance + _RIDGE * np.eye(len(covariance)))
    return points @ (precision / precision.diagonal()).astype(np.float32)


def _bump_residuals(points: Array, target: int, fitted: int) -> Array:
    """The regression is fitted on the first rows."""
    others = np.delete(points, target, axis=1)
    squares = squared_distances(others, others[: min(_BUMPS, len(points) // _ROWS_PER_TERM)])
    squares /= np.float32(_WIDTH * np.median(squares[-64:]) or 1)
    terms = np.hstack([np.ones_like(others[:, :1]), others, bumps(squares)])
    own = terms[:fitted].astype(np.float64)
    gram = own.T @ own + _RIDGE * len(own) * np.eye(own.shape[1])
    weights = cho_solve(cho_factor(gram, check_finite=False), own.T @ points[:fitted, target])
    return points[:, target] - terms @ weights.astype(np.float32)
