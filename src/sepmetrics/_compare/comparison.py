"""The battery of `compare`, run on some variables."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce

import numpy as np

from .._core.types import Array
from .._resampling.battery.battery import Battery
from .._resampling.battery.family import Family
from .._resampling.battery.profiles import Profiles, Role
from .._resampling.battery.sums import contrast_sums
from .._resampling.contrasts import Contrasts
from .families import FAMILIES, columns
from .learned.evidence import Evidence
from .pooled import Pooled, RowWitness
from .reading.variable import Variable


def rows_differ(variables: Sequence[Variable], first: Array, second: Array) -> Array:
    pairs = ((variable.values[first], variable.values[second]) for variable in variables)
    differences = ((a != b) & ~(np.isnan(a) & np.isnan(b)) for a, b in pairs)
    return reduce(np.logical_or, differences, np.zeros(first.shape, dtype=bool))


class Comparison(Battery):
    def __init__(
        self,
        pooled: Pooled,
        contrasts: Contrasts,
        rng: np.random.Generator,
        families: Sequence[Family[Pooled]] = FAMILIES,
        progress: bool = False,
    ) -> None:
        summed = partial(contrast_sums, contrasts, progress=progress)
        super().__init__(families, pooled, pooled.shape, summed, rng, progress)
        self.pooled, self.contrasts = pooled, contrasts

    @property
    def columns(self) -> Profiles:
        return self.outcomes[columns].fitted.profiles


class Unshuffled:
    """A comparison, with its rows back in the user's order. `rows` has their shuffled places.

    `variables` has all the user's rows. One that was not tested has the place of one like it.
    `pvalue` is that of the whole test, and `learned` is what its learned stage saw, if it had one.
    """

    def __init__(
        self,
        comparison: Comparison,
        rows: Array,
        variables: Sequence[Variable],
        pvalue: float | None = None,
        learned: Evidence | None = None,
    ) -> None:
        pooled, self.comparison, self.rows = comparison.pooled, comparison, rows
        self.pvalue, self.learned = pvalue or comparison.pvalue, learned
        tested = {variable.column for variable in pooled.variables}
        self.variables = [variable for variable in variables if variable.column in tested]
        self.bases, self.owners = pooled.bases, pooled.owners
        self.contrast, self.columns = comparison.contrasts.observed[rows], comparison.columns
        # A column that is fixed within every pair or group has sums of exactly 0.
        moved = comparison.outcomes[columns].sums.totals.any(axis=1)
        self.moves = np.add.reduceat(moved, self.columns.bounds[:-1]) > 0

    @cached_property
    def points(self) -> Array:
        return self.comparison.pooled.points[self.rows]

    @cached_property
    def numbers(self) -> tuple[list[Variable], Array]:
        """The numeric variables that can differ, and a standardised coordinate for each."""
        places = [
            j for j, own in enumerate(self.bases) if Role.LOCATION in own.roles and self.moves[j]
        ]
        # A number's own coordinate comes after that of its missing entries.
        coordinates = np.searchsorted(self.owners, places, side="right") - 1
        return [self.variables[j] for j in places], self.points[:, coordinates]

    def witness(self, family: Family[Pooled]) -> RowWitness:
        return self.in_order(self.comparison.witness(family))

    def in_order(self, witness: RowWitness) -> RowWitness:
        # Without a row's own label, its score does not flatter the difference.
        values = witness.values - witness.leverage * self.comparison.contrasts.observed
        return replace(witness, values=values[self.rows])
