"""The search for a Stein test field: one feature for each coordinate."""

import functools

import numpy as np

from .._core.types import Array
from .geometry import GEOMETRY_ROWS, Geometry, normalised
from .multistart import multistart
from .objective import Maximum, best_of
from .objectives import SteinObjective
from .starts import scattered_normals, with_random_offsets

_STARTS = 1024
# Each of the d coordinates has its own search, with curvature pairs of d numbers each.
_MAX_SEARCH_DIM = 1000


def check_stein_searchable(dim: int) -> None:
    if dim > _MAX_SEARCH_DIM:
        raise ValueError(
            f"x has {dim:,} columns, and the Stein search is limited to {_MAX_SEARCH_DIM:,}: "
            "use the F2 discrepancy, or pass directions"
        )


class SteinSearch:
    def __init__(self, objective: SteinObjective, rng: np.random.Generator) -> None:
        self._objective, self._rng, field = objective, rng, objective.data
        chosen = rng.choice(field.size, min(field.size, GEOMETRY_ROWS), replace=False)
        self._rows = rows = field.points[chosen].astype(np.float64)
        axes = np.vstack([np.eye(field.dim), -np.eye(field.dim)])
        self._starts = np.vstack([axes, scattered_normals(rows, _STARTS, rng)])
        if field.operator.bias:
            centred = normalised(np.column_stack([axes, -axes @ rows.mean(axis=0)]))
            self._starts = np.vstack([centred, with_random_offsets(self._starts, rows, rng)])

    @functools.cached_property
    def candidates(self) -> Array:
        """The starts that are clearest per unit of noise. The largest G_i is often a noisy one."""
        return best_of(self._starts, self._objective.ratios(self._starts)).directions[None]

    def candidate(self, role: int) -> Array:
        return self.candidates[role]

    def run(self, max_steps: int, progress: bool) -> Maximum:
        field = self._objective.data
        return multistart(
            self._objective,
            self._starts,
            Geometry(self._rows, field.operator.bias),
            self._rng,
            short_runs=2 * min(8, max(1, 32 // field.dim)),
            long_runs=min(3, max(1, 16 // field.dim)),
            max_steps=max_steps,
            progress=progress,
        )
