"""The Gaussian that a sample and its scores suggest for the model."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .._core.scaling import standard_deviations
from .._core.types import Array
from .whitening import matrix_power

# With fewer independent rows for each column, only the columns' scales are estimated.
_ROWS_PER_COLUMN = 2
# A combination of scores with under this share of the largest variance is constant.
_DEPENDENT = 1e-12


def centre_and_scales(points: Array, scores: Array) -> tuple[Array, Array]:
    """The model's own mean and standard deviation in each column, if it is Gaussian."""
    spreads, score_spreads = standard_deviations(points), standard_deviations(scores)
    scales, both = np.where(spreads > 0, spreads, 1.0), spreads * score_spreads > 0
    scales[both] = np.sqrt(spreads[both] / score_spreads[both])
    mean, mean_score = points.mean(axis=0), scores.mean(axis=0)
    covariances = ((points - mean) * (scores - mean_score)).mean(axis=0)
    return mean - covariances / np.where(both, score_spreads**2, np.inf) * mean_score, scales


@dataclass(frozen=True)
class GaussianApproximation:
    """N(centre, M), with M = (scales · root) (scales · root)ᵀ and a symmetric `root`.

    M is the geometric mean of the covariance of the rows and of the inverse covariance of their
    scores. For a Gaussian model that gives its own mean and covariance, whatever the sample. The
    sample's moments would absorb a misfit, and disturb the level.

    The centre is where the rows' regression on their scores puts a score of 0. It is thus
    uncorrelated with the mean score, which would otherwise bias the Stein terms of heavy tails.
    """

    centre: Array
    scales: Array
    root: Array

    @classmethod
    def fit(cls, points: Array, scores: Array, independent_rows: int) -> Self:
        (centre, scales), dim = centre_and_scales(points, scores), points.shape[1]
        all_vary = np.ptp(points, axis=0).all() and np.ptp(scores, axis=0).all()
        if not all_vary or independent_rows <= _ROWS_PER_COLUMN * dim:
            return cls(centre, scales, np.eye(dim))
        x, s = (rows - rows.mean(axis=0, dtype=np.float64) for rows in (points, scores))
        x, s = x / scales, s * scales
        half = matrix_power(x.T @ x / len(x), 0.5)
        score_covariance = s.T @ s / len(s)
        middle = matrix_power(half @ score_covariance @ half, -0.5)
        root = matrix_power(half @ middle @ half, 0.5)
        gains = np.linalg.lstsq(score_covariance, scores.mean(axis=0) * scales, rcond=_DEPENDENT)[0]
        return cls(points.mean(axis=0) - scales * (s @ gains @ x) / len(x), scales, root)

    @property
    def factor(self) -> Array:
        return self.scales[:, None] * self.root

    @property
    def whiten(self) -> Array:
        """(rows − centre) @ whiten has covariance I."""
        return np.linalg.inv(self.root) / self.scales[:, None]

    def sample(self, n: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Rows, and their scores."""
        noise = rng.standard_normal((n, len(self.centre)))
        return self.centre + noise @ self.factor.T, -noise @ self.whiten.T
