"""The search for the feature with the largest moment gap."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np

from .._core.activations import Activation
from .._core.samples import TwoSamples
from .._core.scaling import standard_deviations
from .._core.types import Array
from .geometry import GEOMETRY_ROWS, Geometry, normalised, usable
from .multistart import multistart
from .objective import Maximum, best_of
from .objectives import GapObjective
from .starts import (
    SIMPLE_ROLES,
    scattered_normals,
    simple_normal,
    simple_normals,
    with_random_offsets,
)

_STARTS = 1024
_KINK_QUANTILES = np.linspace(0, 1, 11)


class GapSearch:
    """`score` chooses each candidate's offset."""

    def __init__(
        self,
        objective: GapObjective,
        rng: np.random.Generator,
        score: Callable[[GapObjective, Array], Array] = GapObjective.values,
    ) -> None:
        self._objective, self._rng, self._score = objective, rng, score
        self._rows = objective.data.draw_rows(GEOMETRY_ROWS // 2, rng)

    @cached_property
    def _starts(self) -> Array:
        normals = np.vstack(simple_normals(self._objective.data, self._rng))
        return _with_offsets(self._objective, normals, self._rows, self._score)

    @property
    def candidates(self) -> Array:
        return self._starts[:SIMPLE_ROLES, None]

    def candidate(self, role: int) -> Array:
        normal = simple_normal(self._objective.data, role, self._rng)
        return _with_offsets(self._objective, normal, self._rows, self._score)

    def run(self, max_steps: int, progress: bool) -> Maximum:
        objective, starts, rows = self._objective, self._starts, self._rows
        is_step = isinstance(objective.activation, Activation) and objective.discontinuous
        if not (is_step and objective.bias):
            return _search(objective, starts, rows, self._rng, max_steps, progress)
        # A step ignores the length of θ, so it can be sought on standardised columns.
        centre, scales = rows.mean(axis=0), standard_deviations(rows)
        scales[scales == 0] = 1
        x, y = (
            ((sample.points - centre) / scales).astype(sample.points.dtype)
            for sample in (objective.data.x, objective.data.y)
        )
        starts = np.column_stack([starts[:, :-1] * scales, starts @ np.append(centre, 1)])
        best = _search(
            objective.on(objective.data.with_points(x, y)),
            normalised(starts),
            (rows - centre) / scales,
            self._rng,
            max_steps,
            progress,
        )
        normal = best.directions[0, :-1] / scales
        reached = np.append(normal, best.directions[0, -1] - normal @ centre)
        options = usable(np.vstack([reached, _best_threshold(objective.data, normal)]))
        return replace(best_of(options, objective.values(options)), converged=best.converged)


def _with_offsets(
    objective: GapObjective,
    normals: Array,
    rows: Array,
    score: Callable[[GapObjective, Array], Array],
) -> Array:
    """The best feature along each unit normal, of either orientation."""
    # On the projected samples normal j is coordinate j, so trying many offsets is cheap.
    count, each = len(normals), np.arange(len(normals))
    kinks = np.zeros((count, 1))
    if objective.bias:
        kinks = np.hstack([kinks, np.quantile(rows @ normals.T, _KINK_QUANTILES, axis=0).T])
    trials = np.zeros((count, kinks.shape[1], count + 1))
    trials[each, :, each] = 1
    trials[..., -1] = -kinks
    trials = normalised(np.hstack([trials, -trials]).reshape(-1, count + 1))
    scores = score(objective.on(objective.data.project(normals)), trials).reshape(count, -1)
    best = trials.reshape(count, -1, count + 1)[each, np.abs(scores).argmax(axis=1)]
    return np.hstack([best[:, :-1] @ normals, best[:, count : count + objective.bias]])


def _search(
    objective: GapObjective,
    starts: Array,
    rows: Array,
    rng: np.random.Generator,
    max_steps: int,
    progress: bool,
) -> Maximum:
    scattered = scattered_normals(rows, _STARTS, rng)
    if objective.bias:
        scattered = with_random_offsets(scattered, rows, rng)
    starts = np.vstack([starts, scattered])
    starts = np.vstack([starts, _through_origin(starts[:64], rows.mean(axis=0))])
    geometry = Geometry(rows, objective.bias)
    return multistart(objective, starts, geometry, rng, max_steps=max_steps, progress=progress)


def _through_origin(starts: Array, centre: Array) -> Array:
    """The starts turned so that their kinks meet both the origin and the data's centre.

    Far from the origin, any other kink in the data spends nearly all of ‖θ‖ on its bias.
    """
    normals, axis = starts[:, : len(centre)], usable(centre[None])
    turned = usable(normals - normals @ axis.T @ axis)
    return np.hstack([turned, np.zeros((len(turned), starts.shape[1] - len(centre)))])


def _best_threshold(samples: TwoSamples, normal: Array) -> Array:
    """The exact best step along a normal: where the two CDFs differ most."""
    line = samples.project(normal[None])
    places, index = np.unique(line.pooled().ravel().astype(np.float64), return_inverse=True)
    gaps = np.bincount(index, np.append(line.x.weights, -line.y.weights)).cumsum()
    best = np.abs(gaps).argmax()
    return np.append(normal, -places[best : best + 2].mean())
