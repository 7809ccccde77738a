"""The one search over directions: screen many starts, then ascend from the best."""

from typing import Any

import numpy as np

from .._core.threads import tracked
from .._core.types import Array
from .ascent import Ascent
from .geometry import Geometry
from .objective import Maximum, Objective
from .random_search import random_search

_SHORT_STEPS = 12
MAX_STEPS = 200
# Widths of the smoothed step, as fractions of the projection's deviation.
_SMOOTHING = (0.3, 0.1, 0.03)


def multistart(
    objective: Objective[Any],
    starts: Array,
    geometry: Geometry,
    rng: np.random.Generator,
    *,
    short_runs: int = 16,
    long_runs: int = 3,
    max_steps: int = MAX_STEPS,
    progress: bool = False,
) -> Maximum:
    """For each target, make `short_runs` from the best starts, and finish the best `long_runs`.

    The result is never worse than the best start.
    """
    screened = objective.values(starts)
    count = len(screened)
    # Rank within each sign, since the maxima of a target and of its negative are unrelated.
    ranks = screened.argsort(axis=1)
    chosen = np.hstack([ranks[:, : short_runs // 2], ranks[:, -(short_runs // 2) :]])
    if screened.min() >= 0:
        chosen = ranks[:, -short_runs:]
    targets = np.repeat(np.arange(count), chosen.shape[1])
    directions, values = starts[chosen.ravel()], screened[targets, chosen.ravel()]

    def ascend(origins: Array, width: float, steps: int) -> tuple[Array, Array]:
        """Ascend, and keep in `directions` and `values` whatever is truly better."""
        widths = (
            width * geometry.deviations(origins)
            if objective.discontinuous
            else np.zeros(len(origins))
        )
        ascent = Ascent(objective, origins, targets, widths, geometry)
        for _ in tracked(ascent.steps(steps), progress):
            pass
        reached = ascent.values
        if objective.discontinuous:
            reached = objective.values(ascent.points)[targets, np.arange(len(targets))]
        better = np.abs(reached) > np.abs(values)
        directions[better], values[better] = ascent.points[better], reached[better]
        return ascent.points, ascent.converged

    def leaders(number: int) -> Array:
        order = np.argsort(-np.abs(values).reshape(count, -1), axis=1, kind="stable")
        return (order[:, :number] + order.shape[1] * np.arange(count)[:, None]).ravel()

    ascend(directions, _SMOOTHING[0], _SHORT_STEPS)
    kept = leaders(long_runs)
    directions, values, targets = directions[kept], values[kept], targets[kept]
    ends = directions
    for width in _SMOOTHING if objective.discontinuous else (0.0,):
        ends, converged = ascend(ends, width, max_steps)
    best = leaders(1)
    reached = Maximum(directions[best], values[best], bool(converged[best].all()))
    # A search that was cut short has no use for the last few percent.
    return random_search(objective, reached, geometry, rng) if max_steps == MAX_STEPS else reached
