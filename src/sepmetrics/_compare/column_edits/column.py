"""One column, with the edits that were found so far undone."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..._core.types import Array
from ..explaining import wording
from ..explaining.information import law_information
from ..explaining.laws import Law, finite, laws_of, size_of
from ..explaining.sides import Sides
from ..reading.variable import Variable
from .affine import AffineFit
from .grids import Grid
from .spikes import sentinels

# With a smaller share of a sample's rows, equal laws would say little.
_ENOUGH_LEFT = 0.25
# After a fitted line, a value is known to so many widths over √rows.
_SLACK = 6.0
# Exact values, and stretches outside the other's range, that one column may have.
_MAX_EVENTS = 3


@dataclass(frozen=True)
class Column:
    """`whole` has all the rows, and `sides` those that are not missing and were not set aside.

    `values` are finite, and are rounded alike once a `grid` is found. `apart` has the values that
    are compared only by their shares, and `aside` says in words what was set aside. An edit needs a
    p-value of `level`. `least_unit` sizes a column that is constant in a sample.
    """

    variable: Variable
    whole: Sides
    sides: Sides
    values: Array
    level: float
    least_unit: float
    apart: tuple[float, ...] = ()
    aside: tuple[str, ...] = ()
    grid: Grid | None = None
    events: int = 0
    has_line: bool = False

    @classmethod
    def of(cls, variable: Variable, sides: Sides, level: float, least_unit: float) -> Self:
        """No edit moves an infinite entry, and a sentinel would inflate every deviation."""
        values = variable.values
        column = cls(
            variable, sides, sides.within(~np.isnan(values)), finite(values), level, least_unit
        )
        if not column.is_measured:
            return column
        for find in (lambda _: values[np.isinf(values)], lambda own: sentinels(*own.laws)):
            if apart := np.unique(find(column)).tolist():
                names = [wording.value(variable, value) for value in apart]
                rest = column.sides.within(~np.isin(values, apart))
                column = replace(
                    column, sides=rest, apart=(*column.apart, *apart), aside=(*column.aside, *names)
                )
        return column

    @cached_property
    def laws(self) -> tuple[Law, Law]:
        return laws_of(self.values, self.sides)

    @cached_property
    def has_levels(self) -> bool:
        """A number with two values is a flag, but two constants are more plainly a shift."""
        if self.variable.kind == "category" or not min(self.sides.rows):
            return bool(min(self.sides.rows))
        x, y = self.laws
        few = len(x.values) + len(y.values) in (3, 4) and not self.events + len(self.apart)
        return few and self.grid is None and len(np.union1d(x.values, y.values)) == 2

    @property
    def is_measured(self) -> bool:
        return bool(min(self.sides.rows)) and not self.has_levels

    @property
    def takes_events(self) -> bool:
        return self.is_measured and self.events < _MAX_EVENTS

    @property
    def size(self) -> float:
        return size_of(*self.laws, self.least_unit)

    @cached_property
    def information(self) -> float:
        """What is left to account for."""
        return law_information(*self.laws) * self.sides.share_of(self.whole)

    @cached_property
    def fit(self) -> AffineFit:
        return self.fitted(*self.laws)

    def fitted(self, x: Law, y: Law) -> AffineFit:
        noise, sides = 1.0, self.sides
        if sides.units is not None:
            error = sides.error(np.where(sides.in_y, y.cdf(self.values), x.cdf(self.values)))
            noise = max(12 * error**2 / (1 / sides.rows[0] + 1 / sides.rows[1]), 1e-6)
        return AffineFit(x, y, noise, self.variable.kind != "time")

    def slack(self, width: float) -> float:
        return _SLACK * width / math.sqrt(min(law.rows for law in self.laws))

    def is_equal_between(self, kept: tuple[Array, Array]) -> bool:
        """Whether the laws are equal on those of their values, though no line makes them equal."""
        rest = [law.where(own) for law, own in zip(self.laws, kept, strict=True)]
        enough = all(
            own.rows > _ENOUGH_LEFT * law.rows for own, law in zip(rest, self.laws, strict=True)
        )
        return enough and not self.fit.exact and self.fitted(*rest).equal

    def without(self, rows: Array, state: str) -> Self:
        sides = self.sides.within(~rows)
        return replace(self, sides=sides, aside=(*self.aside, state), events=self.events + 1)

    def with_value(self, rows: Array, value: float) -> Self:
        return replace(self, values=np.where(rows, value, self.values), events=self.events + 1)
