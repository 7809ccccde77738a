"""Local ascent over unit vectors or orthonormal frames."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from ._geometry import Geometry, normalised
from ._types import Array

_MEMORY = 6
_TOLERANCE = 1e-5
_FIRST_STEP = 0.2
_SHORTEST_STEP = 1e-3


class Landscape(Protocol):
    """One or more target functions of a direction, each to be made large in absolute value.

    Directions are unit rows (m, D), or orthonormal frames (m, q, D).
    """

    @property
    def jumps(self) -> bool:
        """Whether `slopes` climbs a smoothed copy of the true values."""

    def values(self, directions: Array, /) -> Array:
        """The true signed values, (targets, m)."""

    def slopes(self, directions: Array, targets: Array, widths: Array, /) -> tuple[Array, Array]:
        """For each direction, the value and gradient of its own target."""


def _dot(first: Array, second: Array) -> Array:
    """Row-wise inner products, shaped to broadcast against the rows."""
    return (first * second).sum(axis=tuple(range(1, first.ndim)), keepdims=True)


def _ratio(top: Array, bottom: Array) -> Array:
    return np.divide(top, bottom, out=np.zeros_like(bottom), where=bottom > 1e-290)


class Climber:
    """L-BFGS ascent of |target| from many starts in lockstep.

    SciPy's optimisers take one start at a time. Here one pass over the data serves them all,
    while each start keeps its own curvature pairs and step length.
    """

    def __init__(
        self, landscape: Landscape, starts: Array, targets: Array, widths: Array, geometry: Geometry
    ) -> None:
        self._landscape, self._geometry = landscape, geometry
        self._targets, self._widths = targets, widths
        self.points = starts.copy()
        self.heights, self.signs, self._gradients = self._evaluate(starts, slice(None))
        self._moves = np.zeros((_MEMORY, *starts.shape))
        self._turns = np.zeros_like(self._moves)
        self._lengths = np.ones(len(starts))
        self._stalls = np.zeros(len(starts), dtype=int)
        self.settled = np.zeros(len(starts), dtype=bool)

    def steps(self, limit: int) -> Iterator[None]:
        for _ in range(limit):
            active = np.flatnonzero(~self.settled)
            if not len(active):
                return
            self._step(active)
            yield

    def _evaluate(self, points: Array, which: Array | slice) -> tuple[Array, Array, Array]:
        values, gradients = self._landscape.slopes(
            points, self._targets[which], self._widths[which]
        )
        signs = np.where(values < 0, -1.0, 1.0)
        if points.ndim == 2:
            gradients = gradients - _dot(gradients, points) * points
        else:
            gradients = gradients - gradients @ points.mT @ points
        return np.abs(values), signs, (signs * gradients.T).T

    def _step(self, active: Array) -> None:
        step = (self._lengths[active] * self._proposal(active).T).T
        trials = normalised(self.points[active] + step)
        heights, signs, gradients = self._evaluate(trials, active)
        gains = heights - self.heights[active]
        rose = gains > 0
        up, down = active[rose], active[~rose]

        self._moves[:-1, up], self._turns[:-1, up] = self._moves[1:, up], self._turns[1:, up]
        self._moves[-1, up] = trials[rose] - self.points[up]
        self._turns[-1, up] = self._gradients[up] - gradients[rose]
        self.points[up], self._gradients[up] = trials[rose], gradients[rose]
        self.heights[up], self.signs[up] = heights[rose], signs[rose]

        self._lengths[up] = np.minimum(1, 4 * self._lengths[up])
        self._lengths[down] /= 4
        flat = np.abs(gains) <= _TOLERANCE * heights
        self._stalls[active] = np.where(flat, self._stalls[active] + 1, 0)
        self.settled = (self._stalls >= 2) | (self._lengths < _SHORTEST_STEP)

    def _proposal(self, active: Array) -> Array:
        """The two-loop recursion. A pair of the wrong curvature gets weight 0."""
        points, gradient = self.points[active], self._gradients[active]
        moves, turns = self._moves[:, active], self._turns[:, active]
        inverses = [_ratio(np.ones(()), _dot(s, y)) for s, y in zip(moves, turns, strict=True)]
        rest, shares = gradient, []
        for move, turn, inverse in zip(moves[::-1], turns[::-1], inverses[::-1], strict=True):
            shares.append(inverse * _dot(move, rest))
            rest = rest - shares[-1] * turn
        steepest, bent, step = self._geometry.precondition(
            points, np.stack([gradient, turns[-1], rest])
        )
        blind = _ratio(np.array(_FIRST_STEP), np.sqrt(np.abs(_dot(gradient, steepest))))
        informed = _ratio(_dot(moves[-1], turns[-1]), _dot(turns[-1], bent))
        step = step * np.where(inverses[-1] > 0, informed, blind)
        for move, turn, inverse, share in zip(moves, turns, inverses, shares[::-1], strict=True):
            step = step + (share - inverse * _dot(turn, step)) * move
        return step / np.maximum(1, np.sqrt(_dot(step, step)))
