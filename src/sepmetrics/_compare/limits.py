"""Refusing work that is past the limit of memory."""

import math
from collections.abc import Sequence
from typing import Any

from .._core.arrays import shape_of
from .._core.labelled_axes import aligned
from .._core.validation import check_memory
from .._resampling.battery.battery import sums_kept
from .._resampling.battery.family import Family, Shape
from .families import FAMILIES
from .pooled import Pooled


def check_shapes(x: Any, y: Any, n_resamples: int) -> None:
    """Before any entry is read."""
    x_shape, y_shape = shape_of(x), shape_of(aligned("y", y, x))
    rows, dim = sum(x_shape[:1] + y_shape[:1]), math.prod(x_shape[1:])
    if rows and dim:
        check_memory(f"{rows:,} rows of {dim:,} columns", 4 * rows * dim, "subsample")
        check_sums(FAMILIES, rows, dim, n_resamples)


def check_sums(families: Sequence[Family[Pooled]], rows: int, dim: int, n_resamples: int) -> None:
    check_memory(
        f"n_resamples = {n_resamples:,} on {rows:,} rows of {dim:,} columns",
        4 * (n_resamples + 1) * sums_kept(families, Shape(rows, dim, dim)),
        "lower n_resamples, or take fewer columns",
    )
