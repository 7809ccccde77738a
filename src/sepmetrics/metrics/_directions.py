"""Random directions, for the metrics that average over them."""

import numpy as np

from .._core.types import Array
from .._core.validation import check_memory
from ..sphere._sampling import uniform_rows

MEASURES = ("uniform", "arcsine")


def draw_directions(
    remedy: str, count: int, dim: int, bias: bool, measure: str, rng: np.random.Generator
) -> Array:
    check_memory(
        f"{count:,} directions in {dim:,} columns", count * (32 * (dim + bias) + 48), remedy
    )
    if measure == "uniform":
        return uniform_rows(count, dim + bias, rng)
    angles = rng.uniform(-np.pi / 2, np.pi / 2, (count, 1))
    return np.hstack([np.cos(angles) * uniform_rows(count, dim, rng), np.sin(angles)])
