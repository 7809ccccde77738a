"""Reading other libraries' containers, without importing those libraries."""

import datetime
import re
from typing import Any

import narwhals as nw
import numpy as np

from .types import Array, Columns

Table = nw.DataFrame[Any]
Column = nw.Series[Any]


def as_table(value: Any) -> Table | None:
    """A pandas, polars or Arrow table, whose names are in `columns_of`; None for anything else."""
    if nw.dependencies.is_pandas_dataframe(value):
        # pandas allows repeated names, and names that are not text.
        value = value.set_axis(list(map(str, range(value.shape[1]))), axis=1)
    elif nw.dependencies.is_pyarrow_table(value):
        value = value.rename_columns(list(map(str, range(value.num_columns))))
    table = nw.from_native(value, eager_only=True, pass_through=True)
    return table if isinstance(table, nw.DataFrame) else None


def columns_of(value: Any) -> Columns:
    """The names of a table's columns, or the labels of an xarray's second dimension."""
    if is_lazy(value):
        return None
    if hasattr(type(value), "column_names"):
        return tuple(value.column_names)
    if hasattr(value, "columns"):
        return tuple(value.columns)
    if hasattr(value, "indexes") and len(value.dims) == 2:
        labels = value.indexes.get(list(value.dims)[1])
        return None if labels is None else tuple(labels)
    return None


def is_lazy(value: Any) -> bool:
    return hasattr(type(value), "collect")


def is_wide_integer(dtype: Any) -> bool:
    """Polars has 128-bit integers, and NumPy has none."""
    return "Int128" in str(dtype)


def column_order(name: str, own: Columns, wanted: Columns) -> list[int] | None:
    """Where each wanted column is among one's own, or None if nothing has to move."""
    if own is None or wanted is None or own == wanted:
        return None
    places = {label: place for place, label in enumerate(own)}
    if not len(own) == len(wanted) == len(places) or set(own) != set(wanted):
        raise ValueError(
            f"{name} must have the same column names as x, each once: "
            f"got {list(own)}, x has {list(wanted)}"
        )
    return [places[label] for label in wanted]


def without_framework(value: Any) -> Any:
    """A PyTorch, JAX or polars array in a form that NumPy can read. NumPy has no bfloat16."""
    dtype = str(getattr(value, "dtype", ""))
    if is_wide_integer(dtype):
        return np.array(value.to_list(), dtype=object)
    short = "bfloat16" in dtype
    if hasattr(value, "requires_grad"):
        value = value.detach().cpu()
        return (value.double() if short else value).numpy()
    return np.asarray(value, dtype=np.float64) if short else value


def is_categorical(column: Column) -> bool:
    return isinstance(column.dtype, nw.Categorical | nw.Enum)


def column_entries(column: Column) -> Array:
    """As NumPy values. A category gives its levels, in their own type."""
    if _is_pandas_extension(column):
        return _extension_entries(column.to_native())
    if column.implementation.is_pandas() and hasattr(column.to_native().dtype, "tz"):
        return column.to_native().dt.tz_convert(None).to_numpy()
    native = column.dtype.is_numeric() and not is_wide_integer(column.dtype)
    if native or isinstance(column.dtype, nw.Datetime | nw.Duration):
        return column.to_numpy()
    if is_categorical(column) and column.implementation.is_pandas():
        # Python's own types would hide the precision of the levels.
        levels = np.asarray(column.to_native())
        if levels.dtype.kind in "mM" or levels.dtype in (np.float32, np.float16):
            return levels
    entries = column.to_list()
    return np.fromiter(entries, dtype=object, count=len(entries))


def _is_pandas_extension(column: Column) -> bool:
    """Arrow keeps pandas's intervals as records, and its periods as counts."""
    if not column.implementation.is_pyarrow():
        return False
    own = column.to_native().type
    own = own.value_type if is_categorical(column) else own
    return str(getattr(own, "extension_name", "")).startswith("pandas.")


def _extension_entries(chunks: Any) -> Array:
    parts = [np.empty(0, dtype=object)]
    for chunk in chunks.chunks:
        own = chunk.dictionary_decode() if hasattr(chunk, "dictionary") else chunk
        parts.append(np.asarray(own.type.to_pandas_dtype().__from_arrow__(own), dtype=object))
    return np.concatenate(parts)


def zone_of(column: Column) -> datetime.tzinfo | None:
    if column.implementation.is_pandas() and hasattr(dtype := column.to_native().dtype, "tz"):
        # narwhals does not know a time in one of dateutil's zones for a time.
        return dtype.tz
    if isinstance(column.dtype, nw.Datetime) and column.dtype.time_zone:
        return next((moment.tzinfo for moment in column.drop_nulls()[:1].to_list()), None)
    return None


def zone_name(zone: datetime.tzinfo | None) -> str:
    """The same in every library, and one that Arrow and polars take."""
    # dateutil names a zone by its file.
    if file := re.fullmatch(r"tzfile\('(.*zoneinfo/)?(.*)'\)", str(zone)):
        return file[2]
    offset = None if zone is None else zone.utcoffset(None)
    if offset is None or hasattr(zone, "key") or str(zone).startswith("Etc/"):
        return str(zone)
    return str(datetime.timezone(offset)).removeprefix("UTC") or "UTC"


def as_text(entry: Any) -> str:
    """A gap can turn one sample's integers into floats, which must not make them other values."""
    return str(int(entry) if isinstance(entry, float) and entry.is_integer() else entry)


def is_missing(entry: Any) -> bool:
    """None, or pandas's NA; or NaN or NaT, which differ from themselves."""
    return entry is None or type(entry).__name__ == "NAType" or bool(entry != entry)
