"""The one search over directions: screen many starts, then climb from the best."""

from dataclasses import dataclass

import numpy as np

from ._ascent import Climber, Landscape
from ._geometry import Geometry
from ._parallel import tracked
from ._types import Array

_SCOUT_STEPS = 12
MAX_STEPS = 200
# Widths of the smoothed step, as fractions of the projection's deviation.
_SMOOTHING = (0.3, 0.1, 0.03)


@dataclass(frozen=True)
class Found:
    """The best direction of each target, and its signed value."""

    directions: Array
    values: Array
    converged: bool = True


def best_of(landscape: Landscape, directions: Array) -> Found:
    values = landscape.values(directions)
    best = np.abs(values).argmax(axis=1)
    return Found(directions[best], values[np.arange(len(values)), best])


def search(
    landscape: Landscape,
    starts: Array,
    geometry: Geometry,
    *,
    scouts: int = 16,
    finalists: int = 3,
    max_steps: int = MAX_STEPS,
    progress: bool = False,
) -> Found:
    """For each target, climb briefly from the best `scouts` starts, then fully from `finalists`.

    The result is never worse than the best start.
    """
    screened = landscape.values(starts)
    count = len(screened)
    # Rank within each sign, since the maxima of a target and of its negative are unrelated.
    ranks = screened.argsort(axis=1)
    chosen = np.hstack([ranks[:, : scouts // 2], ranks[:, -(scouts // 2) :]])
    if screened.min() >= 0:
        chosen = ranks[:, -scouts:]
    targets = np.repeat(np.arange(count), chosen.shape[1])
    directions, values = starts[chosen.ravel()], screened[targets, chosen.ravel()]

    def climb_from(origins: Array, width: float, steps: int) -> tuple[Array, Array]:
        """Climb, and keep in `directions` and `values` whatever is truly better."""
        widths = width * geometry.deviations(origins) if landscape.jumps else np.zeros(len(origins))
        climber = Climber(landscape, origins, targets, widths, geometry)
        for _ in tracked(climber.steps(steps), progress):
            pass
        reached = climber.signs * climber.heights
        if landscape.jumps:
            reached = landscape.values(climber.points)[targets, np.arange(len(targets))]
        better = np.abs(reached) > np.abs(values)
        directions[better], values[better] = climber.points[better], reached[better]
        return climber.points, climber.settled

    def leaders(number: int) -> Array:
        order = np.argsort(-np.abs(values).reshape(count, -1), axis=1, kind="stable")
        return (order[:, :number] + order.shape[1] * np.arange(count)[:, None]).ravel()

    climb_from(directions, _SMOOTHING[0], _SCOUT_STEPS)
    kept = leaders(finalists)
    directions, values, targets = directions[kept], values[kept], targets[kept]
    ends = directions
    for width in _SMOOTHING if landscape.jumps else (0.0,):
        ends, settled = climb_from(ends, width, max_steps)
    best = leaders(1)
    return Found(directions[best], values[best], bool(settled[best].all()))
