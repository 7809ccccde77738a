"""Local ascent over unit vectors or orthonormal frames."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._core.types import Array
from .geometry import Geometry, normalised
from .objective import Objective

_MEMORY = 6
_TOLERANCE = 1e-5
_FIRST_STEP = 0.2
_SHORTEST_STEP = 1e-3


def _dot(first: Array, second: Array) -> Array:
    """Row-wise inner products, shaped to broadcast against the rows."""
    return (first * second).sum(axis=tuple(range(1, first.ndim)), keepdims=True)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros_like(bottom), where=bottom > 1e-290)


class Ascent:
    """L-BFGS ascent of |target| from many starts in lockstep.

    SciPy's optimisers take one start at a time. Here one pass over the data serves them all,
    while each start keeps its own curvature pairs (s, y) and step size.
    """

    def __init__(
        self,
        objective: Objective[Any],
        starts: Array,
        targets: Array,
        widths: Array,
        geometry: Geometry,
    ) -> None:
        self._objective, self._geometry = objective, geometry
        self._targets, self._widths = targets, widths
        self.points = starts.copy()
        self.values, self._gradients = self._evaluate(starts, slice(None))
        self._s = np.zeros((_MEMORY, *starts.shape))
        self._y = np.zeros_like(self._s)
        self._step_sizes = np.ones(len(starts))
        self._stalls = np.zeros(len(starts), dtype=int)
        self.converged = np.zeros(len(starts), dtype=bool)

    def steps(self, limit: int) -> Iterator[None]:
        for _ in range(limit):
            active = np.flatnonzero(~self.converged)
            if not len(active):
                return
            self._step(active)
            yield

    def _evaluate(self, points: Array, which: Array | slice) -> tuple[Array, Array]:
        """The signed values, and the tangent gradients of their absolute values."""
        values, gradients = self._objective.value_and_gradient(
            points, self._targets[which], self._widths[which]
        )
        if points.ndim == 2:
            gradients = gradients - _dot(gradients, points) * points
        else:
            gradients = gradients - gradients @ points.mT @ points
        return values, (np.where(values < 0, -1.0, 1.0) * gradients.T).T

    def _step(self, active: Array) -> None:
        step = (self._step_sizes[active] * self._search_direction(active).T).T
        trials = normalised(self.points[active] + step)
        values, gradients = self._evaluate(trials, active)
        gains = np.abs(values) - np.abs(self.values[active])
        rose = gains > 0
        accepted, rejected = active[rose], active[~rose]

        for history, newest in (
            (self._s, trials[rose] - self.points[accepted]),
            (self._y, self._gradients[accepted] - gradients[rose]),
        ):
            history[:-1, accepted] = history[1:, accepted]
            history[-1, accepted] = newest
        self.points[accepted], self._gradients[accepted] = trials[rose], gradients[rose]
        self.values[accepted] = values[rose]

        self._step_sizes[accepted] = np.minimum(1, 4 * self._step_sizes[accepted])
        self._step_sizes[rejected] /= 4
        flat = np.abs(gains) <= _TOLERANCE * np.abs(values)
        self._stalls[active] = np.where(flat, self._stalls[active] + 1, 0)
        self.converged = (self._stalls >= 2) | (self._step_sizes < _SHORTEST_STEP)

    def _search_direction(self, active: Array) -> Array:
        """The two-loop recursion. A pair of the wrong curvature gets ρ = 0."""
        points, gradient = self.points[active], self._gradients[active]
        pairs = [
            (s, y, _ratio(np.ones(()), _dot(s, y)))
            for s, y in zip(self._s[:, active], self._y[:, active], strict=True)
        ]
        q, alphas = gradient, []
        for s, y, rho in reversed(pairs):
            alphas.append(rho * _dot(s, q))
            q = q - alphas[-1] * y
        s, y, rho = pairs[-1]
        h_gradient, h_y, step = self._geometry.precondition(points, np.stack([gradient, y, q]))
        first_scale = _ratio(np.array(_FIRST_STEP), np.sqrt(np.abs(_dot(gradient, h_gradient))))
        step = step * np.where(rho > 0, _ratio(_dot(s, y), _dot(y, h_y)), first_scale)
        for (s, y, rho), alpha in zip(pairs, reversed(alphas), strict=True):
            step = step + (alpha - rho * _dot(y, step)) * s
        return step / np.maximum(1, np.sqrt(_dot(step, step)))
