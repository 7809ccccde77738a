"""The affine map under which the draws fit the model best: it shows what the model expects.

Its conditions are E s = 0 and E s xᵀ = −I, which minimise the Kullback–Leibler divergence.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._core.scaling import clipped
from ..._core.types import Array
from ..._search.gaussian_approximation import GaussianApproximation
from ..._search.whitening import matrix_power
from ..scored import ScoredDraws

ScoresAt = Callable[[Array], Array | None]
# A score is linear, and so the model Gaussian, if a regression leaves under this share of it.
_NONLINEAR = 1e-3
# With fewer independent draws for each coordinate, only the scales are corrected.
_DRAWS_PER_COLUMN = 10
# The most steps for centres and scales, on few draws; and then for the whole map, on all of them.
_FIRST_STEPS, _LAST_STEPS = 30, 6
# A step this short, in standard deviations or in the log of a scale, is right to first order.
SHORT_STEP = 0.12
# The longest first shift in standard deviations, and the longest step in the log of a scale.
_REACH, _STRETCH = 3.0, math.log(2)
# The information in the log of a scale is 2 for a Gaussian and 1/2 for a Cauchy law.
_LEAST_INFORMATION = 0.5
# The log of a pull beyond which one step cannot be trusted. For a Gaussian it is twice the scale's.
_FAR = 0.7
# A coordinate counts among those that are pulled hardest from this share of the largest pull.
_HARDEST = 0.7
_RIDGE = 1e-6


class Correction(NamedTuple):
    """`points` are the corrected draws. They are one step from `checked`, whose scores are known.

    For a Gaussian model the correction is exact, whatever the shape of the draws.
    """

    points: Array
    checked: Array
    scores: Array
    gaussian: bool


def correction(draws: ScoredDraws, scores_at: ScoresAt | None, search_rows: Array) -> Correction:
    """Without `scores_at` there is one step, which is right only if it is short."""
    points, scores = draws.field.points, draws.field.drift
    if exact := _of_a_gaussian(points, scores):
        return exact
    whole = draws.blocks.effective_size >= _DRAWS_PER_COLUMN * points.shape[1]
    if scores_at is not None:
        moved = _centres_and_scales(points, scores, scores_at, search_rows)
        for _ in range(_LAST_STEPS):
            if (found := scores if moved is points else scores_at(moved)) is None:
                break
            points, scores = moved, found
            if (step := _Step(points, scores, whole, _REACH)).length < SHORT_STEP:
                break
            moved = step.of(points)
    step = _Step(points, scores, whole, _REACH)
    if step.held_back:
        # So far out, the scores show only which coordinates are pulled hardest, and which way.
        pulls = scores.mean(axis=0) / (scores.std(axis=0) + _RIDGE * np.abs(scores).max())
        hardest = np.abs(pulls) >= _HARDEST * np.abs(pulls).max()
        moved = points + _REACH * points.std(axis=0) * np.sign(pulls) * hardest
    elif step.far_in_scale and len(points) > 2 * points.shape[1]:
        # A step would fall short, and a Gaussian says better which scales are off.
        moved = _as_gaussian(points, scores)[0]
    else:
        moved = step.of(points)
    return Correction(moved, points, scores, False)


def _of_a_gaussian(points: Array, scores: Array) -> Correction | None:
    size, dim = points.shape
    if size <= 2 * dim + 2 or not np.ptp(scores, axis=0).all():
        return None
    x, s = ((own - own.mean(axis=0)) / own.std(axis=0) for own in (points, scores))
    slopes = np.linalg.lstsq(x.T @ x, x.T @ s)[0]
    if (s - x @ slopes).std(axis=0).max() > _NONLINEAR:
        return None
    precision = slopes * scores.std(axis=0) * points.std(axis=0)
    if np.linalg.eigvalsh(precision + precision.T)[-1] >= 0:
        return None
    corrected, its_scores = _as_gaussian(points, scores)
    return Correction(corrected, corrected, its_scores, True)


def _as_gaussian(points: Array, scores: Array) -> tuple[Array, Array]:
    """The draws with the mean and covariance of the model's Gaussian, and their scores in it."""
    model = GaussianApproximation.fit(points, scores, len(points))
    white = (points - points.mean(axis=0)) @ model.whiten
    white = white @ matrix_power(white.T @ white / len(white), -0.5)
    return model.centre + white @ model.factor.T, -white @ model.whiten.T


def _centres_and_scales(points: Array, scores: Array, scores_at: ScoresAt, rows: Array) -> Array:
    """These come first, so that a map that also turns is not used for what they can mend."""
    reach, damping, last = _REACH, 1.0, None
    step, noise = _Step(points[rows], scores[rows], False, reach), 1 / math.sqrt(len(rows))
    for _ in range(_FIRST_STEPS):
        if step.length < min(2 * noise, SHORT_STEP / 2):
            break
        if last is not None and step.parameters @ last.parameters < 0:
            reach, damping = min(reach, max(np.abs(last.shift).max() / 2, 1.0)), damping * 0.7
        elif step.held_back:
            reach *= 3
        moved = step.of(points, damping)
        if (found := scores_at(moved[rows])) is None:
            break
        points, last, step = moved, step, _Step(moved[rows], found, False, reach)
    return points


class _Step:
    """Fisher scoring, in a form that is exact for a Gaussian however far off the draws are."""

    def __init__(self, points: Array, scores: Array, whole: bool, reach: float) -> None:
        bounded, dim = np.apply_along_axis(clipped, 0, points), points.shape[1]
        self._centre, spreads = bounded.mean(axis=0), bounded.std(axis=0) + 1e-300
        z, self._factor = (bounded - self._centre) / spreads, np.diag(spreads)
        # Stein's identity for a clipped coordinate counts only the draws that are not clipped.
        inside = np.mean(bounded == points)
        if whole:
            root = matrix_power(z.T @ z / len(z), 0.5)
            z, self._factor = z @ np.linalg.inv(root), root * spreads
        s = scores @ self._factor.T
        mean, s = s.mean(axis=0), s - s.mean(axis=0)
        pull, information = -s.T @ z / len(z) / inside, s.T @ s / len(s)
        if len(z) < _DRAWS_PER_COLUMN * dim:
            pull, information = np.diag(pull.diagonal()), np.diag(information.diagonal())

        eye = np.eye(dim)
        self.far_in_scale = bool((np.abs(np.log(np.maximum(pull.diagonal(), _RIDGE))) > _FAR).any())
        along = np.linalg.solve(information + _RIDGE**2 * eye, mean)
        self.shift = (pull.T + _RIDGE * eye) @ along
        # Where the density is convex, Newton's step would lead downhill.
        self.shift *= np.sign(self.shift @ mean)
        longest = np.abs(self.shift).max()
        self.held_back = bool(longest > reach)
        self._log_map = _log_map(z, s, pull, whole)
        if self.held_back:
            # So far out, the score says nothing yet about the scales.
            self.shift, self._log_map = self.shift * reach / longest, 0 * eye
        self.parameters = np.append(self.shift, self._log_map.diagonal())
        self.length = float(max(np.abs(self.shift).max(), np.abs(self._log_map).max()))

    def of(self, points: Array, damping: float = 1.0) -> Array:
        logs, axes = np.linalg.eigh(damping * self._log_map)
        stretch = axes * np.exp(np.clip(logs, -_STRETCH, _STRETCH)) @ axes.T
        z = np.linalg.solve(self._factor.T, (points - self._centre).T).T
        return self._centre + (z @ stretch + damping * self.shift) @ self._factor


def _log_map(z: Array, s: Array, pull: Array, whole: bool) -> Array:
    """−log(pull) over the information in each entry. The pull is I when the draws fit."""
    least, own = math.exp(-4 * _STRETCH), pull.diagonal()
    sizes = np.maximum(np.abs(own), least)
    if whole:
        values, axes = np.linalg.eigh((pull + pull.T) / 2)
        squares = (s * s).T @ (z * z) / len(z) / np.outer(sizes, sizes)
        information = (squares + squares.T) / 2 + 1 - 2 * np.eye(len(own))
        logs = axes * np.log(np.maximum(values, least)) @ axes.T
        return -logs / np.maximum(information, _LEAST_INFORMATION)
    information = np.atleast_2d(np.cov((s * z / sizes).T))
    if len(z) < _DRAWS_PER_COLUMN * len(own):
        information = np.diag(information.diagonal())
    values, axes = np.linalg.eigh(information)
    inverse = axes / np.maximum(values, _LEAST_INFORMATION) @ axes.T
    return np.diag(np.clip(-inverse @ np.log(np.maximum(own, least)), -_STRETCH, _STRETCH))
