"""Labelled axes: an xarray's dimensions and their labels, and a pandas index."""

from typing import Any

from .tables import column_order


def aligned(name: str, value: Any, x: Any, same_rows: bool = False) -> Any:
    """An xarray with its dimensions and labels in the order of x's; anything else as it is.

    With `same_rows`, the value has an entry for each of x's, so its rows are put in order too.
    """
    if not (_is_data_array(value) and _is_data_array(x) and x.ndim):
        return value
    value = _transposed(name, value, x)
    for dim in x.dims:
        if dim not in x.indexes or dim not in value.indexes:
            continue
        own, wanted = value.indexes[dim], x.indexes[dim]
        if dim == x.dims[0] and not (same_rows and _is_reordered(own, wanted)):
            continue
        if x.ndim > 2 and set(own) != set(wanted):
            raise ValueError(
                f"{name} must have the labels of x along {dim!r}: pass {name}.values to match "
                "them by position"
            )
        if (order := column_order(name, tuple(own), tuple(wanted))) is not None:
            value = value.isel({dim: order})
    return value


def _transposed(name: str, value: Any, x: Any) -> Any:
    if value.ndim != x.ndim:
        return value
    own = [dim for dim in value.dims if dim not in x.dims]
    # One dimension, often that of the rows, may go by another name.
    if len(own) <= 1:
        return value.transpose(*(dim if dim in value.dims else own[0] for dim in x.dims))
    if any(dim in x.dims and dim != x.dims[axis] for axis, dim in enumerate(value.dims)):
        raise ValueError(f"{name} must have the dimensions of x, {x.dims}, got {value.dims}")
    return value


def check_same_order(x: Any, y: Any) -> None:
    """Either the index or the position could be what pairs the rows, so neither is assumed."""
    first, second = row_labels(x), row_labels(y)
    if first is not None and second is not None and _is_reordered(second, first):
        raise ValueError(
            "paired=True pairs rows by position, but y has the index of x in another order: pass "
            "y.loc[x.index] to pair them by index, or y.reset_index(drop=True) to pair them by "
            "position; for xarray, y.reindex_like(x) or y.values"
        )


def _is_data_array(value: Any) -> bool:
    # Asked of the type, since a table has an attribute for each of its columns.
    return hasattr(type(value), "indexes") and hasattr(type(value), "ndim")


def row_labels(value: Any) -> Any:
    if _is_data_array(value):
        return value.indexes.get(value.dims[0])
    return value.index if hasattr(type(value), "iloc") else None


def _is_reordered(own: Any, wanted: Any) -> bool:
    if own.nlevels != wanted.nlevels or own.equals(wanted):
        return False
    # Equal labels in two types are not equal to pandas.
    return bool(own.isin(wanted).all() and wanted.isin(own).all()) and list(own) != list(wanted)
