"""Checks of array arguments. Every failure is a ValueError that names the argument."""

import contextlib
import math
import reprlib
from collections.abc import Hashable
from typing import Any

import narwhals as nw
import numpy as np

from .tables import (
    Column,
    Table,
    as_table,
    column_entries,
    column_order,
    columns_of,
    is_lazy,
    is_wide_integer,
    without_framework,
)
from .types import Array, Columns, Vectorised
from .validation import check_memory

# Wide enough for unit rows that were normalised in float32.
_SPHERE_TOLERANCE = 1e-5


def as_masked(name: str, value: Any) -> np.ma.MaskedArray[Any, Any]:
    if hasattr(value, "toarray"):
        raise ValueError(f"{name} is a sparse matrix: pass {name}.toarray()")
    if is_lazy(value):
        raise ValueError(f"{name} is a lazy table: pass {name}.collect()")
    if hasattr(type(value), "data_vars"):
        raise ValueError(
            f"{name} is an xarray Dataset: pass one of its variables, or {name}.to_dataframe()"
        )
    if isinstance(value, np.ndarray) and value.dtype.names:
        raise ValueError(f"{name} is a structured array: pass pandas.DataFrame({name})")
    try:
        return np.ma.asanyarray(without_framework(value))
    except ValueError as error:
        raise ValueError(f"{name} is not a rectangular array: {error}") from error


def as_array(name: str, value: Any) -> Array:
    """A finite real array of any shape: float32 if it came as such, else float64."""
    if (table := as_table(value)) is not None:
        return _table_entries(name, table, columns_of(value) or ())
    masked = as_masked(name, value)
    if np.ma.is_masked(masked):
        raise ValueError(f"{name} has masked entries: drop or fill them")
    array = np.asarray(masked)
    if array.dtype not in (np.float32, np.float64):
        _check_copy(name, array.shape, 8)
    kinds = set(map(type, array.flat)) if array.dtype == object else {array.dtype.type}
    if any(issubclass(kind, str | bytes) for kind in kinds):
        text = next((entry for entry in array.flat if isinstance(entry, str | bytes)), "")
        shown = reprlib.repr(text.item() if isinstance(text, np.generic) else text)
        raise ValueError(f"{name} must be numeric, but contains text, such as {shown}")
    if any(issubclass(kind, complex | np.complexfloating) for kind in kinds):
        raise ValueError(f"{name} must be real, but contains complex numbers")
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{name} must be numeric, got dtype {array.dtype}")
    try:
        array = np.asarray(array, np.float32 if kinds == {np.float32} else np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} has missing or non-numeric entries: {error}") from error
    # min and max see every NaN and inf without a temporary of the array's size.
    if array.size and not (np.isfinite(array.min()) and np.isfinite(array.max())):
        cause = "NaN (missing values)" if np.isnan(array.min()) else "inf"
        raise ValueError(f"{name} must be finite, but contains {cause}")
    return array


def _check_copy(name: str, shape: tuple[int, ...], itemsize: int) -> None:
    check_memory(f"{name}, of shape {shape}, as floats", itemsize * math.prod(shape), "subsample")


def shape_of(value: Any) -> tuple[int, ...]:
    """Without converting the value. Nested lists go by their first entries."""
    if isinstance(value, list | tuple):
        return (len(value), *(shape_of(value[0]) if value else ()))
    return tuple(getattr(value, "shape", ()))


def _table_entries(name: str, table: Table, names: tuple[Hashable, ...]) -> Array:
    """One column at a time unless all is well, so that the column at fault is named."""
    dtypes = table.schema.values()
    _check_copy(name, table.shape, 4 if all(dtype == nw.Float32 for dtype in dtypes) else 8)
    if all(dtype.is_numeric() and not is_wide_integer(dtype) for dtype in dtypes) and names:
        with contextlib.suppress(ValueError):
            return as_array(name, table.to_numpy())
    try:
        columns = [
            as_array(f"{name} column {label!r}", _column_entries(column))
            for label, column in zip(names, table.iter_columns(), strict=True)
        ]
    except ValueError as error:
        raise ValueError(
            f"{error}. sepmetrics.compare takes tables with text, dates and missing values"
        ) from error
    return np.column_stack(columns) if columns else np.zeros((len(table), 0))


def _column_entries(column: Column) -> Any:
    if column.dtype.is_temporal():
        return np.zeros(0, "datetime64[s]")
    return column_entries(column) if is_wide_integer(column.dtype) else column.to_numpy()


def as_points(name: str, value: Any, columns: Columns = None, dim: int | None = None) -> Array:
    """An (n, d) array. Named columns are put in the order of `columns`."""
    points = as_array(name, value)
    if points.ndim not in (1, 2):
        raise ValueError(f"{name} must have shape (n, d) or (n,), got {points.shape}")
    if points.size == 0:
        raise ValueError(f"{name} is empty: it has no {'columns' if len(points) else 'rows'}")
    points = points.reshape(len(points), -1)
    if (order := column_order(name, columns_of(value), columns)) is not None:
        points = points.take(order, axis=1)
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
            f"{name} must lie on the unit sphere, but row {worst} has norm {norms[worst]:.6g}: "
            "to compare directions, normalise each row by its length"
        )


def as_unit_rows(name: str, rows: Array) -> Array:
    largest = np.abs(rows).max(axis=-1, keepdims=True)
    if not largest.all():
        raise ValueError(f"{name} contains a zero vector, which has no direction")
    rows = rows.astype(np.float64) / largest
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def as_axis(axis: Any, dim: int) -> Array:
    """A read-only unit (dim,) vector; the last coordinate axis by default."""
    check_memory(f"dim = {dim:,}", 32 * dim, "lower dim")
    vector = np.eye(1, dim, dim - 1)[0] if axis is None else as_array("axis", axis)
    if vector.shape != (dim,):
        raise ValueError(f"axis must have shape ({dim},), got {vector.shape}")
    vector = as_unit_rows("axis", vector)
    vector.flags.writeable = False
    return vector


def as_direction_entries(directions: Any, columns: Columns) -> Array:
    """With named columns in the order of x's. One further column, of any name, is the bias."""
    rows, own = np.atleast_2d(as_array("directions", directions)), columns_of(directions)
    # pandas numbers the columns that it was given no names for.
    if columns is None or own is None or (own == tuple(range(len(own))) and 0 not in columns):
        return rows
    known = set(columns)
    bias = [label for label in own if label not in known][: len(own) == len(columns) + 1]
    order = column_order("directions", own, (*columns, *bias))
    return rows if order is None else rows.take(order, axis=1)


def as_directions(directions: Any, dim: int, bias: bool, columns: Columns) -> Array:
    rows = as_direction_entries(directions, columns)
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
    try:
        with np.errstate(all="ignore"):
            returned = function(inputs.copy())
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must be vectorised, but failed on an array of shape {inputs.shape}: {error}"
        ) from error
    values = as_array(f"the value of {name}", returned)
    if values.shape != shape:
        raise ValueError(
            f"{name} must be vectorised: it returned shape {values.shape}, expected {shape}"
        )
    return values.astype(np.float64, copy=False)
