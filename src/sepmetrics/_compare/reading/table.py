"""Two samples of any kind, read as pooled variables: numbers, dates and categories, with gaps."""

import numbers
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._core.ties import tie_zeros
from ..._core.types import Array
from ..._reports.sentences import named
from .pooling import HOW_TO_CONVERT, PooledColumn
from .samples import Samples
from .variable import Variable


@dataclass(frozen=True)
class PooledTable:
    variables: list[Variable]
    columns: tuple[Hashable, ...]
    left_out: dict[Hashable, str]
    n_x: int
    n_y: int
    # Of one row, before it was flattened.
    shape: tuple[int, ...]
    # Sentences on how columns were read.
    notes: tuple[str, ...] = ()
    # The places of the columns that may differ.
    given: frozenset[int] = frozenset()
    # The columns in which a difference could go unseen: those in `left_out` that are neither
    # identifiers nor groups, and categories that are compared only by their few common values.
    uncompared: tuple[Hashable, ...] = ()
    # As in `Samples`.
    row_labels: tuple[Any, Any] = (None, None)

    @property
    def has_names(self) -> bool:
        return self.columns != tuple(range(len(self.columns)))

    @property
    def is_image(self) -> bool:
        return sum(length > 1 for length in self.shape) > 1

    @property
    def in_y(self) -> Array:
        return np.arange(self.n_x + self.n_y) >= self.n_x

    @property
    def identities(self) -> list[Array]:
        """For each variable, numbers that are equal only where its entries are."""
        return [v.values if v.codes is None else v.codes for v in self.variables]

    def take(self, rows: Array) -> Self:
        """The pooled `rows` must be in order."""
        n_x, variables = int((rows < self.n_x).sum()), [v.take(rows) for v in self.variables]
        return replace(self, variables=variables, n_x=n_x, n_y=len(rows) - n_x)

    def with_note(self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))


def as_pooled_table(samples: Samples, categorical: Any = (), given: Any = None) -> PooledTable:
    names = samples.names
    declared = _places("categorical", categorical, names)
    variables, left_out, notes, uncompared = [], {}, [], []
    for column, sides in enumerate(samples.columns):
        name = names[column]
        pooled = PooledColumn(column, name, sides, column in declared, alone=len(names) == 1)
        variable = "the groups" if name in samples.group_columns else pooled.read()
        if isinstance(variable, str):
            left_out[name] = variable
        else:
            variables.append(variable)
        notes += pooled.notes
        uncompared += [name] * pooled.uncompared
    measured = [variable for variable in variables if variable.kind == "number"]
    if dead := [measured[j].name for j in tie_zeros([variable.values for variable in measured])]:
        notes.append(f"The entries of {named(dead)} are 0 up to rounding, and count as 0.")
    # The advice comes once, after the notes that it is for.
    advice = [HOW_TO_CONVERT] if HOW_TO_CONVERT in notes else []
    notes = [note for note in notes if note != HOW_TO_CONVERT] + advice
    if not variables:
        reasons = "; ".join(f"{name!r} is {reason}" for name, reason in left_out.items())
        raise ValueError(
            ". ".join([f"x and y have no column that can be compared: {reasons}", *advice])
        )
    n_x, n_y = samples.sizes
    return PooledTable(
        variables,
        names,
        left_out,
        n_x,
        n_y,
        samples.shape,
        tuple(notes),
        _places("given", () if given is None else given, names),
        tuple(uncompared),
        samples.row_labels,
    )


def _places(argument: str, keys: Any, names: tuple[Hashable, ...]) -> frozenset[int]:
    """A number is a position, unless it is a column's name."""
    places = {name: place for place, name in enumerate(names)}
    several = isinstance(keys, Iterable) and not isinstance(keys, str)
    if not several or (isinstance(keys, tuple) and keys in list(names)):
        keys = [keys]

    def place(key: Any) -> int:
        # True equals 1, so a mask would silently name the first two columns.
        if isinstance(key, Hashable) and type(key).__name__ != "bool":
            if key in places:
                return places[key]
            if isinstance(key, numbers.Integral) and 0 <= int(key) < len(names):
                return int(key)
        raise ValueError(
            f"{argument} has {key!r}, which is neither the name of a column nor a number from 0 "
            f"to {len(names) - 1}"
        )

    return frozenset(map(place, keys))
