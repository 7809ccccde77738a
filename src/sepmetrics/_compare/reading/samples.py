"""The user's x and y, read once: their columns side by side, and their pairs or groups."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..._core.labelled_axes import aligned, row_labels
from ..._core.samples import check_pairs
from ..._core.tables import Table, as_table, column_order, columns_of, is_missing
from ..._core.types import Array
from ..._core.validation import check_flags
from .containers import Cells, as_cells
from .labels import group_numbers


@dataclass(frozen=True)
class Samples:
    """`columns` has each column of x beside that of y. `shape` is of one row, before flattening."""

    names: tuple[Hashable, ...]
    columns: list[tuple[Cells, Cells]]
    shape: tuple[int, ...]
    paired: bool
    # The number of each pooled row's pair or group, and the columns that held their labels.
    groups: Array | None
    group_columns: tuple[str, ...]
    # What `features=` needs to get rows in the user's own form: whether x has no axis of columns,
    # both tables with their columns in one order, and the names as the library of x keeps them.
    is_flat: bool
    tables: tuple[Table, Table] | None
    native_names: Any
    # The pandas index of each sample, unless it is only the positions.
    row_labels: tuple[Any, Any]

    @property
    def sizes(self) -> tuple[int, int]:
        x, y = self.columns[0]
        return len(x.entries), len(y.entries)


def read_samples(
    x: Any, y: Any, paired: bool = False, x_groups: Any = None, y_groups: Any = None
) -> Samples:
    check_flags(paired=paired)
    y = aligned("y", y, x)
    (x_columns, shape), (y_columns, y_shape) = as_cells("x", x), as_cells("y", y)
    x_names, y_names = _names("x", x), _names("y", y)
    n_x, n_y, groups = len(x_columns[0].entries), len(y_columns[0].entries), None
    if paired and not (x_groups is None and y_groups is None):
        raise ValueError("paired=True cannot be used with x_groups and y_groups: a pair is a group")
    if paired:
        check_pairs(x, y, n_x, n_y)
        groups = np.tile(np.arange(n_x), 2)
    elif not (x_groups is None and y_groups is None):
        groups = group_numbers(
            _labels("x", x_groups, x_names, x_columns), _labels("y", y_groups, y_names, y_columns)
        )
    order = column_order("y", y_names, x_names) or list(range(len(y_columns)))
    if len(x_columns) != len(y_columns) or (
        shape != y_shape and min(map(len, (shape, y_shape))) > 1
    ):
        raise ValueError(f"y has the wrong shape: each row is {y_shape}, and in x it is {shape}")
    first, second = as_table(x), as_table(y)
    is_pandas = first is not None and first.implementation.is_pandas()
    return Samples(
        names=x_names or y_names or tuple(range(len(x_columns))),
        columns=[(cells, y_columns[place]) for cells, place in zip(x_columns, order, strict=True)],
        shape=shape,
        paired=bool(paired),
        groups=groups,
        group_columns=tuple(name for name in (x_groups, y_groups) if isinstance(name, str)),
        is_flat=shape == (1,) and len(x.shape if hasattr(x, "shape") else np.shape(x)) == 1,
        tables=None if first is None or second is None else (first, second[:, order]),
        native_names=x.columns if is_pandas else x_names,
        row_labels=(_index(x), _index(y)),
    )


def _index(sample: Any) -> Any:
    labels = row_labels(sample)
    return None if labels is None or np.array_equal(labels, np.arange(len(labels))) else labels


def _names(side: str, sample: Any) -> tuple[Hashable, ...] | None:
    names = columns_of(sample)
    if repeated := [name for name, count in Counter(names or ()).items() if count > 1]:
        raise ValueError(f"{side} has repeated column names, {repeated}: give each its own name")
    return names


def _labels(
    side: str, groups: Any, names: tuple[Hashable, ...] | None, columns: list[Cells]
) -> Array:
    argument, n = f"{side}_groups", len(columns[0].entries)
    if groups is None:
        raise ValueError(f"{argument} must be given too: a label for each row of {side}")
    if isinstance(groups, str):
        if names is None or groups not in names:
            raise ValueError(f"{argument} is {groups!r}, which is not a column of {side}")
        labels = columns[names.index(groups)]
    else:
        found, shape = as_cells(argument, groups)
        labels, rows = found[0], len(found[0].entries)
        if rows != n or len(found) > 1:
            got = (rows, *shape) if len(found) > 1 else (rows,)
            raise ValueError(f"{argument} must have length {n}, one per row, got shape {got}")
    if labels.kind() == "nested":
        raise ValueError(f"{argument} has lists or records: give each row one plain label")
    if any(map(is_missing, labels.entries.tolist())):
        raise ValueError(f"{argument} has missing labels: every row needs a group")
    return labels.entries
