"""The columns of one sample, from any container, and the kind of values that each holds."""

import datetime
import decimal
import math
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np

from ..._core.arrays import as_masked
from ..._core.tables import Column, as_table, column_entries, is_categorical, is_missing, zone_of
from ..._core.types import Array

# The first that fits a type is its kind: NumPy's durations are integers, and so are booleans.
_KINDS: dict[str, Any] = {
    "nested": list | tuple | dict | set | np.ndarray,
    "flag": bool | np.bool_,
    "time": datetime.date | np.datetime64,
    "duration": datetime.time | datetime.timedelta | np.timedelta64,
    "number": numbers.Real | decimal.Decimal,
    "text": object,
}


@dataclass(frozen=True)
class Cells:
    """One column of one sample, with what its container knows and NumPy does not."""

    entries: Array
    categorical: bool = False
    zone: datetime.tzinfo | None = None

    def kind(self) -> str:
        if self.entries.dtype == object:
            return kind_of(entry for entry in self.entries if not _is_gap(entry))
        # The first entry nearly always spares a pass over the rest.
        if _is_gap(self.entries[0]) and (self.entries != self.entries).all():
            return "empty"
        return kind_of(self.entries[:1])

    def objects(self) -> list[Any]:
        """With None where an entry is missing, and bytes as text."""
        # tolist would turn nanoseconds into plain integers.
        entries = self.entries if self.entries.dtype.kind in "mM" else self.entries.tolist()
        return [None if is_missing(entry) else _decoded(entry) for entry in entries]


def kind_of(entries: Iterable[Any]) -> str:
    """Entries of several kinds are text, but booleans among numbers are numbers."""
    kinds = set(map(_kind_of_type, set(map(type, entries))))
    if len(kinds) <= 1:
        return min(kinds, default="empty")
    if "nested" in kinds:
        return "nested"
    return "number" if kinds == {"number", "flag"} else "text"


def _kind_of_type(own: type) -> str:
    if own.__name__ == "Period":
        return "time"
    return next(kind for kind, types in _KINDS.items() if issubclass(own, types))


def _decoded(entry: Any) -> Any:
    return entry.decode(errors="backslashreplace") if isinstance(entry, bytes) else entry


def _is_gap(entry: Any) -> bool:
    return not isinstance(entry, np.ndarray) and is_missing(entry)


def as_cells(name: str, value: Any) -> tuple[list[Cells], tuple[int, ...]]:
    """The columns, and the shape of one row before it was flattened."""
    if (table := as_table(value)) is not None:
        columns, shape = list(map(_of_column, table.iter_columns())), (table.shape[1],)
    elif isinstance(one := nw.from_native(value, series_only=True, pass_through=True), nw.Series):
        columns, shape = [_of_column(one)], (1,)
    else:
        return _of_array(name, value)
    return _checked(name, columns), shape


def _of_column(column: Column) -> Cells:
    return Cells(column_entries(column), is_categorical(column), zone_of(column))


def _of_array(name: str, value: Any) -> tuple[list[Cells], tuple[int, ...]]:
    array = as_masked(name, value)
    if array.dtype.kind in "US" and isinstance(value, list | tuple):
        # NumPy would turn the numbers in a row that has text into text too.
        array = np.ma.asanyarray(value, dtype=object)
    if array.ndim == 0:
        raise ValueError(f"{name} must have shape (n, ...), one row a point, got {value!r}")
    rows = np.asarray(array)
    if np.ma.is_masked(array):
        if rows.dtype.kind in "mM":
            rows = np.where(array.mask, np.array("NaT", rows.dtype), rows)
        else:
            known = rows if rows.dtype.kind in "iuf" else rows.astype(object)
            rows = np.where(array.mask, np.nan, known)
    rows = rows.reshape(len(array), math.prod(array.shape[1:]))
    return _checked(name, list(map(Cells, rows.T))), array.shape[1:] or (1,)


def _checked(name: str, columns: list[Cells]) -> list[Cells]:
    if not columns or not len(columns[0].entries):
        raise ValueError(f"{name} is empty: it has no {'rows' if columns else 'columns'}")
    if any(column.entries.dtype.kind == "c" for column in columns):
        raise ValueError(f"{name} must be real, but contains complex numbers")
    return columns
