"""The pooled rows as `features=` gets them: in the user's types, with the ties of `compare`."""

import datetime
from collections.abc import Hashable
from typing import Any

import narwhals as nw
import numpy as np

from ..._core.tables import (
    Column,
    is_categorical,
    is_wide_integer,
    zone_name,
)
from ..._core.ties import tie
from ..._core.types import Array
from .containers import Cells
from .pooling import pooled_numbers, pooled_seconds, pooled_zone
from .samples import Samples
from .times import in_one_unit

Sides = tuple[Cells, Cells]


def pooled_rows(samples: Samples, order: Array) -> Any:
    """A table like x, with no index to tell the samples by; or else a NumPy array."""
    if samples.tables is None:
        rows = _stacked(list(map(_entries, samples.names, samples.columns)))[order]
        return rows.reshape(len(order), *(() if samples.is_flat else samples.shape))
    first, second = samples.tables
    parts = samples.names, first.iter_columns(), second.iter_columns(), samples.columns
    columns = [
        _column(name, top, bottom.alias(top.name), sides, order).to_frame()
        for name, top, bottom, sides in zip(*parts, strict=True)
    ]
    table = nw.concat(columns, how="horizontal").to_native()
    if first.implementation.is_pandas():
        return table.set_axis(samples.native_names, axis=1)
    is_arrow = first.implementation.is_pyarrow()
    return table.rename_columns(list(samples.native_names)) if is_arrow else table


def _stacked(columns: list[Array]) -> Array:
    """NumPy would turn the numbers beside text into text."""
    kinds = {column.dtype.kind for column in columns}
    mixed = len(kinds) > 1 and not kinds <= set("biuf")
    return np.stack(columns, axis=1, dtype=object if mixed else None)


def _entries(name: Hashable, sides: Sides) -> Array:
    """Both sides in one type, so that no entry shows which side it is from."""
    own, parts = [side.kind() for side in sides], [side.entries for side in sides]
    kinds, types = set(own) - {"empty"}, [part.dtype for part in parts]
    if kinds <= {"number", "flag"}:
        numbers = pooled_numbers(sides)
        if numbers.dtype.kind != "f":
            return numbers
        tie(numbers, types)
        return numbers.astype(np.result_type(*types)) if _are(parts, "f") else numbers
    if len(kinds) > 1:
        raise _no_common_type(name, *(f"{kind} values" for kind in own))
    if _are(parts, "M") or _are(parts, "m"):
        return np.concatenate(in_one_unit(parts))
    if kinds <= {"time", "duration"}:
        return np.rint(1e6 * pooled_seconds(sides)).astype("M8[us]" if "time" in own else "m8[us]")
    if _are(parts, "U") or _are(parts, "S") or kinds == {"nested"}:
        return np.concatenate(parts)
    return np.fromiter((entry for side in sides for entry in side.objects()), dtype=object)


def _are(parts: list[Array], kind: str) -> bool:
    return all(part.dtype.kind == kind for part in parts)


def _column(name: Hashable, top: Column, bottom: Column, sides: Sides, order: Array) -> Column:
    if not _have_one_type(top, bottom):
        entries = _entries(name, sides)[order]
        timed = entries.dtype.kind == "M"
        zone = pooled_zone(sides, [side.entries for side in sides]) if timed else None
        try:
            return _rebuilt(top, bottom, entries, zone)
        # Each library has errors of its own for entries that it cannot store.
        except Exception as error:
            raise _no_common_type(name, top.dtype, bottom.dtype) from error
    whole = nw.concat([top.to_frame(), bottom.to_frame()]).get_column(top.name)
    whole = nw.maybe_reset_index(whole[order])
    if not whole.dtype.is_float():
        return whole
    tied = _entries(name, sides)[order]
    moved = np.flatnonzero((tied != whole.to_numpy()) & ~np.isnan(tied))
    return whole.scatter(moved.tolist(), tied[moved]) if len(moved) else whole


def _have_one_type(top: Column, bottom: Column) -> bool:
    if top.implementation != bottom.implementation:
        return False
    first, second = top.to_native(), bottom.to_native()
    if top.implementation.is_pyarrow():
        # Joined dictionaries would list the values of x first.
        return first.type == second.type and not is_categorical(top)
    return bool(first.dtype == second.dtype and top.dtype == bottom.dtype)


def _rebuilt(top: Column, bottom: Column, entries: Array, zone: datetime.tzinfo | None) -> Column:
    """In the library of x, as a category or in a time zone if either side is."""
    backend, values = top.implementation, entries
    if entries.dtype.kind in "mM" and np.datetime_data(entries.dtype)[0] == "s":
        # polars has no seconds.
        values = entries.astype(f"{entries.dtype.kind}8[ms]")
    listed = Cells(entries).objects() if entries.dtype == object else values
    if backend.is_pyarrow() and entries.dtype == object:
        # Arrow cannot make a column of pandas's intervals, so it gets their text.
        listed = [str(e) if type(e).__name__ == "Interval" else e for e in listed]
    # polars would guess 64 bits from the first entries.
    wide = backend.is_polars() and any(is_wide_integer(side.dtype) for side in (top, bottom))
    dtype = nw.Int128 if wide and entries.dtype == object else None
    column = nw.new_series(top.name, listed, dtype, backend=backend)
    if entries.dtype.kind == "f" and not backend.is_pandas():
        # In these libraries a gap is null, and not NaN.
        column = nw.new_series(top.name, Cells(entries).objects(), column.dtype, backend=backend)
    if zone and backend.is_pandas():
        zoned = column.to_native().dt.tz_localize("UTC").dt.tz_convert(zone)
        column = nw.from_native(zoned, series_only=True)
    elif zone:
        column = column.dt.replace_time_zone("UTC").dt.convert_time_zone(zone_name(zone))
    if is_categorical(top) or is_categorical(bottom):
        if backend.is_pandas():
            return nw.from_native(column.to_native().astype("category"), series_only=True)
        return column.cast(nw.Categorical) if column.dtype == nw.String else column
    return column.cast(top.dtype) if top.dtype == bottom.dtype == nw.Date else column


def _no_common_type(name: Hashable, x_type: Any, y_type: Any) -> ValueError:
    return ValueError(
        f"features needs x and y as one table, but column {name!r} holds {x_type} in x and "
        f"{y_type} in y: give them one type"
    )
