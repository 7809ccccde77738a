"""The pooled rows as the families see them, and what a family can say that it saw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from .._core.threads import Task, Value, spans, thread_map
from .._core.types import Array
from .._resampling.battery.family import Shape
from .._resampling.battery.profiles import Role
from .cloud import Cloud
from .encoding import Basis, basis_of, common_unit, coordinates_of, degree_for
from .reading.variable import Variable

# Rows whose features are held at once: more use BLAS better, and fewer stay in cache.
_TILE_ROWS = 1024
_THREADED_ROWS = 8192


def map_columns(
    function: Callable[[Task], Value], columns: Sequence[Task], rows: int, progress: bool = False
) -> list[Value]:
    """A short column is mostly Python's work, which threads would only slow."""
    long = rows >= _THREADED_ROWS
    return list(thread_map(function, columns, progress) if long else map(function, columns))


class Pooled:
    """The bases and coordinates of variables that vary, with the rows in random order.

    So not even rounding, which depends on a row's place, can favour the observed labels. The
    `variables` themselves keep the user's order. `owners` has the variable of each coordinate.
    """

    def __init__(
        self, variables: Sequence[Variable], bases: Sequence[Basis], points: Array, owners: Array
    ) -> None:
        self.variables, self.bases, self.points, self.owners = variables, bases, points, owners
        self.shape = Shape(len(points), len(variables), points.shape[1])

    @classmethod
    def of(cls, variables: Sequence[Variable], order: Array, progress: bool = False) -> Self | None:
        """None if nothing varies."""

        unit = common_unit(variables)

        def encoded(variable: Variable) -> tuple[Basis, list[Array]]:
            variable = variable.take(order)
            basis = basis_of(variable, degree_for(len(variables)))
            return basis, coordinates_of(variable, basis, unit)

        found = map_columns(encoded, variables, len(order), progress)
        if not (varying := [j for j, (basis, _) in enumerate(found) if basis.roles]):
            return None
        owners = np.repeat(np.arange(len(varying)), [len(found[j][1]) for j in varying])
        columns = [coordinate for j in varying for coordinate in found[j][1]]
        points = np.empty((len(order), len(columns)), dtype=np.float32)
        for tile in spans(len(order), _THREADED_ROWS):
            points[tile] = np.array([column[tile] for column in columns]).T
        return cls([variables[j] for j in varying], [found[j][0] for j in varying], points, owners)

    def only(self, places: Sequence[int]) -> "Pooled":
        kept = np.isin(self.owners, places)
        variables, bases = [self.variables[j] for j in places], [self.bases[j] for j in places]
        points = self.points.compress(kept, axis=1)
        return Pooled(variables, bases, points, np.searchsorted(places, self.owners[kept]))

    @cached_property
    def numbers(self) -> Array:
        """The coordinate of each variable that has a location."""
        places = [j for j, basis in enumerate(self.bases) if Role.LOCATION in basis.roles]
        return np.searchsorted(self.owners, places, side="right") - 1

    @cached_property
    def cloud(self) -> Cloud:
        return Cloud.of(self.points)

    def by_tile(self, function: Callable[[Array], Array]) -> list[Array]:
        """A function of row numbers, on all rows in order."""
        tiles = [np.arange(span.start, span.stop) for span in spans(self.shape.rows, _TILE_ROWS)]
        return list(thread_map(function, tiles))


@dataclass(frozen=True)
class RowWitness:
    """A score for each pooled row, which may be known to depend on some `coordinates` alone.

    A row's own label adds `leverage` times its contrast to its score.
    """

    values: Array
    coordinates: tuple[int, ...] = ()
    leverage: Array | float = 0.0


class Projection(RowWitness):
    """The scores are linear in the coordinates."""


@dataclass(frozen=True)
class OwnFeature(RowWitness):
    """The scores are a feature that the user gave."""

    name: str = ""


@dataclass(frozen=True)
class Subgroup(RowWitness):
    """The scores are those of the first coordinate, where two others each meet a condition.

    `last_holds` has the rows that meet the last one.
    """

    last_holds: Array = field(kw_only=True)


@dataclass(frozen=True)
class Residual(RowWitness):
    """The scores are what the others leave of coordinate `column`, in the first so many `rows`."""

    column: int = 0
    rows: int = 0


class Unpredictability(RowWitness):
    """The scores say how poorly the other rows predict each one."""
