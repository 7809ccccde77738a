"""Checks of single arguments. Every failure is a ValueError that names the argument."""

import math
import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._types import Array, Columns, Seed, Vectorised

MEMORY_LIMIT = 4 * 2**30
# Wide enough for unit rows that were normalised in float32.
_SPHERE_TOLERANCE = 1e-5


def as_real(name: str, value: Any, minimum: float = -math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ValueError(f"{name} must be a finite number, got {value!r}")
    if value < minimum:
        raise ValueError(f"{name} must be at least {minimum:g}, got {value!r}")
    return float(value)


def as_integer(name: str, value: Any, minimum: int) -> int:
    if not as_real(name, value, minimum).is_integer():
        raise ValueError(f"{name} must be an integer, got {value!r}")
    return int(value)


def as_holdout(value: Any) -> float:
    if not 0 <= as_real("holdout", value) < 1:
        raise ValueError(f"holdout must be a fraction in [0, 1), got {value!r}")
    return float(value)


def check_flags(**flags: Any) -> None:
    for name, value in flags.items():
        if value not in (True, False):
            raise ValueError(f"{name} must be True or False, got {value!r}")


def check_choice(name: str, value: Any, choices: Sequence[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, got {value!r}")


def check_memory(what: str, n_bytes: float, cheaper: str) -> None:
    if n_bytes > MEMORY_LIMIT:
        raise ValueError(
            f"{what} would need {n_bytes / 2**30:,.1f} GiB of memory, above the limit of "
            f"{MEMORY_LIMIT // 2**30} GiB: {cheaper}"
        )


def check_result(values: Array) -> Array:
    if not np.isfinite(values).all():
        raise ValueError(
            "activation is not finite on these rows: it returned NaN or inf, or the rows are so "
            "large that it overflowed"
        )
    return values


def as_rng(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError) as error:
        raise ValueError(f"rng must be a seed or a NumPy Generator: {error}") from error


def as_array(name: str, value: Any) -> Array:
    """A finite real array of any shape: float32 if it came as such, else float64."""
    if hasattr(value, "toarray"):
        raise ValueError(f"{name} is a sparse matrix: pass {name}.toarray()")
    try:
        masked = np.ma.asanyarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from error
    if np.ma.is_masked(masked):
        raise ValueError(f"{name} has masked entries: drop or fill them")
    array = np.asarray(masked)
    kinds = set(map(type, array.flat)) if array.dtype == object else {array.dtype.type}
    if any(issubclass(kind, str | bytes) for kind in kinds):
        raise ValueError(f"{name} must be numeric, but contains text")
    if any(issubclass(kind, complex | np.complexfloating) for kind in kinds):
        raise ValueError(f"{name} must be real, but contains complex numbers")
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{name} must be numeric, got dtype {array.dtype}")
    try:
        array = np.asarray(array, np.float32 if np.float32 in kinds else np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} has missing or non-numeric entries: {error}") from error
    # min and max see every NaN and inf without a temporary of the array's size.
    if array.size and not (np.isfinite(array.min()) and np.isfinite(array.max())):
        cause = "NaN (missing values)" if np.isnan(array.min()) else "inf"
        raise ValueError(f"{name} must be finite, but contains {cause}")
    return array


def columns_of(value: Any) -> Columns:
    return tuple(value.columns) if hasattr(value, "columns") else None


def as_points(name: str, value: Any, columns: Columns = None, dim: int | None = None) -> Array:
    """An (n, d) array. Named columns are put in the order of `columns`."""
    points = as_array(name, value)
    if points.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (n, d) or (n,), got {points.shape}")
    if points.size == 0:
        raise ValueError(f"{name} is empty: it has no {'columns' if len(points) else 'rows'}")
    points = points.reshape(len(points), -1)
    own = columns_of(value)
    if columns is not None and own is not None and own != columns:
        if len(own) != len(columns) or set(own) != set(columns) or len(set(own)) < len(own):
            raise ValueError(
                f"{name} must have the same column names as x, each once: "
                f"got {list(own)}, x has {list(columns)}"
            )
        points = points.take([own.index(column) for column in columns], axis=1)
    if dim is not None and points.shape[1] != dim:
        raise ValueError(
            f"{name} has the wrong width: its shape is {points.shape}, expected {dim} columns"
        )
    return points


def check_on_sphere(name: str, points: Array) -> None:
    if points.shape[1] < 2:
        raise ValueError(f"{name} must have at least 2 columns to lie on a sphere")
    norms = np.sqrt(np.einsum("ij,ij->i", points, points))
    worst = np.argmax(np.abs(norms - 1))
    if abs(norms[worst] - 1) > _SPHERE_TOLERANCE:
        raise ValueError(
            f"{name} must lie on the unit sphere, but row {worst} has norm {norms[worst]:.6g}"
        )


def as_unit_rows(name: str, rows: Array) -> Array:
    largest = np.abs(rows).max(axis=-1, keepdims=True)
    if not largest.all():
        raise ValueError(f"{name} contains a zero vector, which has no direction")
    rows = rows.astype(np.float64) / largest
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def as_axis(axis: Any, dim: int) -> Array:
    """A read-only unit (dim,) vector; the last coordinate axis by default."""
    vector = np.eye(1, dim, dim - 1)[0] if axis is None else as_array("axis", axis)
    if vector.shape != (dim,):
        raise ValueError(f"axis must have shape ({dim},), got {vector.shape}")
    vector = as_unit_rows("axis", vector)
    vector.flags.writeable = False
    return vector


def as_directions(directions: Any, dim: int, bias: bool) -> Array:
    rows = np.atleast_2d(as_array("directions", directions))
    if rows.ndim != 2 or rows.shape[1] != dim + bias or not len(rows):
        layout = f"{dim} columns and the bias" if bias else "no bias column"
        raise ValueError(
            f"directions must have shape (m, {dim + bias}), m >= 1 ({layout}), got {rows.shape}"
        )
    return as_unit_rows("directions", rows)


def checked_call(name: str, function: Vectorised, inputs: Array, shape: tuple[int, ...]) -> Array:
    """The finite float64 values, of the given shape, of a function that the user supplied."""
    if not callable(function):
        raise ValueError(f"{name} must be callable, got {function!r}")
    values = as_array(f"the value of {name}", function(inputs.copy()))
    if values.shape != shape:
        raise ValueError(
            f"{name} must be vectorised: it returned shape {values.shape}, expected {shape}"
        )
    return values.astype(np.float64, copy=False)
