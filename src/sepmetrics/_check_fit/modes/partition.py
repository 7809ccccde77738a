"""Cutting space into cells, one for each mode that the draws visit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..._core.clusters import k_means
from ..._core.scaling import standard_deviations
from ..._core.types import Array

LogDensity = Callable[[Array], Array | None]
# The draws are first cut into up to so many clusters, which is then the most modes that are found.
_CLUSTERS, _DRAWS_PER_CLUSTER = 16, 25
# They are clustered on at most so many draws.
_MAX_ROWS = 4000
# A valley is a dip of this much in the log density, at one of so many points between two centres.
# The score sees across a shallower one.
_DEPTH, _PATH = 0.5, np.linspace(0, 1, 11)[1:-1, None]


@dataclass(frozen=True)
class Cells:
    """A point belongs to the mode of its nearest centre, after scaling by `gains`."""

    centres: Array
    gains: Array
    modes: Array

    def of(self, points: Array) -> Array:
        origin = self.centres.mean(axis=0)
        own, centres = (points - origin) * self.gains, (self.centres - origin) * self.gains
        return self.modes[((centres**2).sum(axis=1) - 2 * own @ centres.T).argmin(axis=1)]


def find_cells(
    points: Array, scores: Array, densities: Array, model: LogDensity, rng: np.random.Generator
) -> Cells | None:
    """Each cluster joins the nearest higher one that no valley parts it from. None for one mode."""
    rows = rng.permutation(len(points))[:_MAX_ROWS]
    if (count := min(_CLUSTERS, len(rows) // _DRAWS_PER_CLUSTER)) < 2:
        return None
    # A score's spread is 1 over the width of a single mode, however far apart the modes are.
    points, gains = points[rows], standard_deviations(scores)
    labels = k_means(points * gains, count, rng)[1]
    clusters = [labels == label for label in np.unique(labels)]
    centres = np.array([points[own].mean(axis=0) for own in clusters])
    if (heights := model(centres)) is None:
        return None
    # A cluster that lies across a valley has its centre in it, and would bridge the two modes.
    sound = heights >= np.array([np.median(densities[rows[own]]) for own in clusters]) - _DEPTH
    if sound.sum() < 2:
        # The draws lie on a thin curve, which the centres miss. The best draws stand in for them.
        best = [np.flatnonzero(own)[densities[rows[own]].argmax()] for own in clusters]
        centres, heights, sound = points[best], densities[rows[best]], np.ones_like(sound)
    order = np.flatnonzero(sound)[np.argsort(-heights[sound], kind="stable")]
    centres, heights, modes = centres[order], heights[order], np.arange(len(order))
    for own in range(1, len(centres)):
        for other in np.argsort((((centres[:own] - centres[own]) * gains) ** 2).sum(axis=1)):
            path = model(centres[own] + _PATH * (centres[other] - centres[own]))
            if path is not None and not _has_valley(np.r_[heights[own], path, heights[other]]):
                modes[own] = modes[other]
                break
    distinct, modes = np.unique(modes, return_inverse=True)
    return Cells(centres, gains, modes) if len(distinct) > 1 else None


def _has_valley(path: Array) -> bool:
    rims = np.minimum(np.maximum.accumulate(path), np.maximum.accumulate(path[::-1])[::-1])
    return bool((path < rims - _DEPTH).any())
