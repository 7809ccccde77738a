"""All the columns, with the edits that were found so far undone."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..._core.types import Array
from ..comparison import Unshuffled
from ..explaining.ranks import own_scores
from ..explaining.sides import Sides, two_sided
from ..reading.variable import Variable

# A relation among fewer rows means little.
MIN_ROWS = 10
# The scans take so many rows of each sample, and so many columns. More would be slower.
SCAN_ROWS, _SCAN_COLUMNS = 6000, 128
# Each search beyond the test's own gets one part in so many of the level.
SEARCHES = 10
# Of each scan, so many proposals are checked on all rows, if they have this rough z-score.
PROPOSALS, LEAST_Z = 6, 2.5


@dataclass(frozen=True)
class Given:
    """What no edit changes. `information` and `differs` are for each of the test's variables."""

    found: Unshuffled
    sides: Sides
    information: Array
    differs: Array
    is_image: bool
    alpha: float
    scan_rows: Array
    rng: np.random.Generator
    # Scans on values that an undoing has left alone are not made again.
    memory: dict[object, Any] = field(default_factory=dict)

    @cached_property
    def variables(self) -> dict[int, Variable]:
        return {variable.column: variable for variable in self.found.variables}

    @cached_property
    def changed(self) -> set[int]:
        return {v.column for v, own in zip(self.found.variables, self.differs, strict=True) if own}


@dataclass(frozen=True)
class Table:
    """An edit is undone by setting aside what it is about: entries, whole columns, or rows.

    `values` has the columns in which entries were set aside. The columns that are `named` have a
    finding, and the `spent` ones are not scanned again. `segments` has, by column, the rows in
    which it has a finding. Rows are set aside by their weights.
    """

    given: Given
    sides: Sides
    values: Mapping[int, Array] = field(default_factory=dict)
    named: frozenset[int] = frozenset()
    spent: frozenset[int] = frozenset()
    segments: Mapping[int, Array] = field(default_factory=dict)

    def without_entries(self, column: int, values: Array) -> Self:
        return replace(self, values={**self.values, column: values}, named=self.named | {column})

    def without_rows(self, sides: Sides, named: Collection[int]) -> Self:
        return replace(self, sides=sides, named=self.named | set(named))

    @property
    def level(self) -> float:
        return self.given.alpha / SEARCHES

    @cached_property
    def variables(self) -> list[Variable]:
        """Those that the scans take: the most informative, in the user's order."""
        given = self.given
        if len(given.variables) < 2 or min(self.sides.rows) < MIN_ROWS:
            return []
        places = np.sort(np.argsort(-given.information, kind="stable")[:_SCAN_COLUMNS])
        live = (given.found.variables[j] for j in places)
        return [
            replace(v, values=self.values.get(v.column, v.values))
            for v in live
            if v.column not in self.spent
        ]

    @cached_property
    def numbers(self) -> list[Variable]:
        return [variable for variable in self.variables if variable.kind != "category"]

    @cached_property
    def scanned(self) -> Sides:
        return self.sides.take(self.given.scan_rows)

    @cached_property
    def scores(self) -> Array:
        """(scanned rows, numbers): normal scores within each sample."""
        rows, columns = self.given.scan_rows, []
        for variable in self.numbers:
            # The objects are kept beside their scores, so that their ids stay their own.
            key = "scores", id(variable.values), id(self.sides)
            if key not in self.given.memory:
                self.given.memory[key] = own_scores(variable.values[rows], self.scanned), self
            columns.append(self.given.memory[key][0])
        return as_matrix(columns, len(rows))

    def is_promising(self, z: float, tries: float) -> bool:
        """Pairs and further rows can make a rough z-score much clearer."""
        if self.sides.matched:
            return z >= LEAST_Z
        whole = len(self.given.scan_rows) == len(self.sides.weights)
        return two_sided(1.2 * z) * tries <= self.level if whole else two_sided(z) * tries <= 0.1


def spending(spent: Collection[int], named: Collection[int]) -> Callable[[Table], Table]:
    """The undoing that sets whole columns aside."""
    return lambda table: replace(table, spent=table.spent | {*spent}, named=table.named | {*named})


def as_matrix(columns: list[Array], rows: int) -> Array:
    return np.array(columns, dtype=np.float32).reshape(-1, rows).T
