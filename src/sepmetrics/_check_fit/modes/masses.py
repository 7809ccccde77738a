"""The model's mass in each mode, by importance sampling."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from ..._core.scaling import clipped
from ..._core.types import Array
from ..._search.whitening import matrix_power
from .partition import Cells, LogDensity, find_cells

# Proposals for each mode. The error of its mass falls as their root.
_PROPOSALS = 3000
# Degrees of freedom of the Student proposal. Fewer reach heavier tails, and waste more proposals.
_FREEDOM = 4
# A mode needs so many draws to be weighed. A smaller one is counted with its nearest neighbour.
_MIN_DRAWS = 15
# A mass with a larger relative error is unreliable, and so is that error itself.
_MAX_ERROR = 0.12
# A draw is out of reach if fewer proposals than this have as large a weight.
_REACHED = 3


class Modes(NamedTuple):
    """Each draw's mode; and each mode's share of the mass that they hold, with its error."""

    labels: Array
    masses: Array
    errors: Array

    @property
    def reliable(self) -> bool:
        return bool(np.isfinite(self.errors).all())


def weigh_modes(
    points: Array, scores: Array, densities: Array, model: LogDensity, rng: np.random.Generator
) -> Modes | None:
    """None if the draws visit one mode."""
    if (cells := find_cells(points, scores, densities, model, rng)) is None:
        return None
    labels = cells.of(points)
    enough = np.bincount(labels, minlength=len(cells.modes)) >= _MIN_DRAWS
    large = enough[cells.modes]
    distinct, modes = np.unique(cells.modes[large], return_inverse=True)
    if len(distinct) < 2:
        # A few draws that are as high as the rest are no tail, and their mode may hold any mass.
        starved = (densities[~enough[labels]] > np.median(densities)).any()
        return Modes(np.zeros_like(labels), np.ones(1), np.full(1, np.inf)) if starved else None
    cells = Cells(cells.centres[large], cells.gains, modes)
    labels = cells.of(points)

    def log_mass(mode: int) -> tuple[float, float]:
        own = labels == mode
        proposal = _Student(points[own])
        tried = proposal.sample(rng)
        inside = tried[cells.of(tried) == mode]
        if not len(inside) or (values := model(inside)) is None:
            return 0.0, math.inf
        return _log_mean(
            values - proposal.log_density(inside),
            densities[own] - proposal.log_density(points[own]),
        )

    logs, errors = np.array(list(map(log_mass, range(len(distinct))))).T
    masses = softmax(logs)
    if errors.max() > _MAX_ERROR:
        return Modes(labels, masses, np.full(len(masses), np.inf))
    by_log = np.diag(masses) - np.outer(masses, masses)
    return Modes(labels, masses, np.linalg.norm(by_log * errors, axis=1))


def _log_mean(log_weights: Array, of_draws: Array) -> tuple[float, float]:
    """The log of the mean weight, and its error. Draws show the mass that no proposal reached."""
    if len(log_weights) < _REACHED or not np.isfinite(top := log_weights.max()):
        return 0.0, math.inf
    weights = np.exp(log_weights - top)
    variance = (weights**2).sum() / weights.sum() ** 2 - 1 / _PROPOSALS
    unreached = np.mean(of_draws > np.sort(log_weights)[-_REACHED])
    return top + math.log(weights.sum() / _PROPOSALS), math.sqrt(max(variance, 0)) + unreached


class _Student:
    def __init__(self, points: Array) -> None:
        points = np.apply_along_axis(clipped, 0, points)
        (count, self._dim), self._centre = points.shape, points.mean(axis=0)
        self._scales = points.std(axis=0) + 1e-300
        rows = (points - self._centre) / self._scales
        # With few draws for each column, their correlations are mostly noise.
        self._root = matrix_power((rows.T @ rows + self._dim * np.eye(self._dim)) / count, 0.5)

    def sample(self, rng: np.random.Generator) -> Array:
        radii = np.sqrt(_FREEDOM / rng.chisquare(_FREEDOM, (_PROPOSALS, 1)))
        noise = radii * rng.standard_normal((_PROPOSALS, self._dim))
        return self._centre + noise @ self._root * self._scales

    def log_density(self, points: Array) -> Array:
        """Up to a constant that all modes share."""
        white = np.linalg.solve(self._root, ((points - self._centre) / self._scales).T)
        volume = np.linalg.slogdet(self._root)[1] + np.log(self._scales).sum()
        return -(_FREEDOM + self._dim) / 2 * np.log1p((white**2).sum(axis=0) / _FREEDOM) - volume
