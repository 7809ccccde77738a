"""Learning a Stein test field: one feature for each coordinate."""

import numpy as np

from ._geometry import GEOMETRY_ROWS, Geometry, normalised
from ._search import Found, search
from ._starts import scattered_normals, with_random_offsets
from ._stein_field import SteinField
from ._types import Array

_STARTS = 1024
# Each of the d coordinates has its own search, with curvature pairs of d numbers each.
_MAX_SEARCH_DIM = 1000
# In units of the median noise. Without it a feature that few rows touch would win by chance.
_NOISE_FLOOR = 0.5


def largest_field(field: SteinField, rng: np.random.Generator, progress: bool) -> Found:
    """The direction that maximises |G_i|, for each coordinate i."""
    dim = field.dim
    if dim > _MAX_SEARCH_DIM:
        raise ValueError(
            f"x has {dim:,} columns, and the Stein search is limited to {_MAX_SEARCH_DIM:,}: "
            "use the F2 discrepancy, or pass directions"
        )
    rows = _some_rows(field, rng)
    return search(
        field,
        _starts(rows, field.bias, rng),
        Geometry(rows, field.bias),
        scouts=2 * min(8, max(1, 32 // dim)),
        finalists=min(3, max(1, 16 // dim)),
        progress=progress,
    )


def clearest_field(field: SteinField, rng: np.random.Generator, progress: bool) -> Found:
    """The direction with the largest |G_i| per unit of row noise, and that signed ratio.

    The largest G_i often belongs to a noisy feature, which makes a weak test.
    """
    largest = largest_field(field, rng, progress).directions
    options = np.vstack([largest, _starts(_some_rows(field, rng), field.bias, rng)])
    means, squares = field.moments(options)
    noise = np.sqrt(np.maximum(squares, 0) + _NOISE_FLOOR**2 * np.median(np.abs(squares)))
    ratios = means / np.where(noise > 0, noise, np.inf)
    best = np.abs(ratios).argmax(axis=1)
    return Found(options[best], ratios[np.arange(field.dim), best])


def _some_rows(field: SteinField, rng: np.random.Generator) -> Array:
    n = len(field.points)
    return field.points[rng.choice(n, min(n, GEOMETRY_ROWS), replace=False)].astype(np.float64)


def _starts(rows: Array, bias: bool, rng: np.random.Generator) -> Array:
    axes = np.vstack([np.eye(rows.shape[1]), -np.eye(rows.shape[1])])
    normals = np.vstack([axes, scattered_normals(rows, _STARTS, rng)])
    if not bias:
        return normals
    centred = normalised(np.column_stack([axes, -axes @ rows.mean(axis=0)]))
    return np.vstack([centred, with_random_offsets(normals, rows, rng)])
