"""Derivative-free search, for discontinuous objectives in few dimensions.

Their peaks are narrow cells between the rows' hyperplanes, which smoothing averages away.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from .geometry import Geometry, normalised
from .objective import Maximum, Objective, best_of

_MAX_DIM = 4
# Evaluations of a row: so many in all, since more rows leave fewer and lower spurious peaks.
_BUDGET = 2**23
_MAX_TRIALS = 2**13
_POINTS = 32
_ROUNDS = 12
_SHORTEST, _LONGEST = 0.005, 0.5


def random_search(
    objective: Objective[Any], best: Maximum, geometry: Geometry, rng: np.random.Generator
) -> Maximum:
    """Improve on `best`: screen a cloud of directions, then perturb the leaders at random."""
    if not objective.discontinuous or objective.data.dim > _MAX_DIM:
        return best
    trials, width = min(_MAX_TRIALS, _BUDGET // objective.data.size), best.directions.shape[1]
    targets, children = len(best.values), trials // (_POINTS * _ROUNDS)
    if not children:
        return best
    cloud = np.vstack([best.directions, geometry.random_directions(trials, rng)])
    leaders = np.argsort(-np.abs(objective.values(cloud)), axis=1)[:, :_POINTS]
    points = cloud[leaders.ravel()]
    own = np.repeat(np.arange(targets), _POINTS)
    for _ in range(_ROUNDS):
        steps = geometry.random_steps(points, children, rng)
        steps *= np.exp(
            rng.uniform(np.log(_SHORTEST), np.log(_LONGEST), (children, len(points), 1))
        )
        options = normalised(np.concatenate([points[None], points + steps]).reshape(-1, width))
        values = objective.values(options).reshape(targets, 1 + children, -1)
        winners = np.abs(values[own, :, np.arange(len(points))]).argmax(axis=1)
        points = options.reshape(1 + children, -1, width)[winners, np.arange(len(points))]
    return replace(best_of(points, objective.values(points)), converged=best.converged)
