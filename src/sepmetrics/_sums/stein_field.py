"""The Stein field G(θ): the mean over rows of the Stein operator applied to one feature."""

import functools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._core.activations import derivative, preactivations
from .._core.samples import fold_masks, split_rows
from .._core.threads import spans
from .._core.types import Array
from .._formulas.estimates import u_statistic
from .._formulas.kernel import polar
from .._formulas.stein import Part, SteinOperator, squared_parts
from .._formulas.stein_kernel import stein_kernel
from .activation import activate
from .compiled import tile_suits, tile_sums
from .features import feature_sums
from .kernels import KernelTile


@dataclass(frozen=True)
class SteinField:
    """(n, d) points, and the operator's drift at each."""

    operator: SteinOperator
    points: Array
    drift: Array

    @property
    def dim(self) -> int:
        return self.points.shape[1]

    @property
    def size(self) -> int:
        return len(self.points)

    def take(self, rows: Array | slice) -> Self:
        return replace(self, points=self.points[rows], drift=self.drift[rows])

    def split(self, holdout: float, rng: np.random.Generator) -> tuple[Self, Self]:
        fit, held = split_rows("x", self.size, holdout, rng)
        return self.take(fit), self.take(held)

    def folds(self) -> Iterator[tuple[Self, Self]]:
        return ((self.take(~held), self.take(held)) for held in fold_masks(self.size))

    def means(self, directions: Array, progress: bool = False) -> Array:
        """G, with shape (d, m)."""
        activation, by_parts = self.operator.activation, self.operator.by_parts
        projected = by_parts and self.operator.on_sphere
        if projected or not tile_suits(self.points, directions, activation):
            return self._mean_of(_summed, directions, progress)
        # Otherwise each part of the operator is a weighted sum of features.
        sums = tile_sums(self.points, self.drift, directions, activation, progress)
        if by_parts:
            ones = np.ones((self.size, 1), self.points.dtype)
            slopes = tile_sums(self.points, ones, directions, derivative(activation))
            sums += slopes * directions[:, : self.dim].T
        return sums / self.size

    def moments(self, directions: Array, progress: bool = False) -> tuple[Array, Array]:
        """G, and the mean square of a row's term in it, each (d, m)."""

        def both(parts: list[Part]) -> Array:
            return np.stack([_summed(parts), _summed(squared_parts(parts))])

        means, squares = self._mean_of(both, directions, progress)
        return means, squares

    def unbiased_squares(self, directions: Array, progress: bool = False) -> Array:
        """The U-statistic of ‖G‖² for each direction."""
        (means, squares), n = self.moments(directions, progress), self.size
        plug_in = np.einsum("ij,ij->j", means, means)
        return u_statistic(plug_in, squares.sum(axis=0) / n, np.full(n, 1 / n))

    def row_terms(self, directions: Array, weights: Array) -> Array:
        """Each row's term for the test field whose coordinate i is weights[i] times feature i."""
        coordinates = np.arange(self.dim)

        def terms(rows: slice) -> Array:
            z = preactivations(self.points[rows], directions)
            return own_terms(self._parts(rows, directions, z), coordinates) @ weights

        return np.concatenate([terms(rows) for rows in spans(self.size, 1024)])

    def kernel_tiles(self, thetas: Array | None = None) -> KernelTile:
        """The closed form; or the mean over `thetas`, which take the coordinates in turn."""
        if thetas is not None:
            coordinates = np.arange(len(thetas)) % self.dim

            def terms(rows: slice) -> Array:
                z = preactivations(self.points[rows], thetas)
                return own_terms(self._parts(rows, thetas, z), coordinates)

            return lambda rows, columns: terms(rows) @ terms(columns).T * (self.dim / len(thetas))
        x = polar(self.points.astype(np.float64, copy=False), self.operator.bias)
        drift = self.drift.astype(np.float64, copy=False)
        return lambda rows, columns: stein_kernel(
            self.operator, x.take(rows), drift[rows], x.take(columns), drift[columns]
        )

    def _mean_of(
        self, reduce: Callable[[list[Part]], Array], directions: Array, progress: bool
    ) -> Array:
        thetas = directions.astype(self.points.dtype)

        def tile(rows: slice, columns: slice, z: Array) -> Array:
            return reduce(self._parts(rows, thetas[columns], z))

        return feature_sums([self.points], directions, tile, progress) / self.size

    def _parts(self, rows: slice, thetas: Array, z: Array) -> list[Part]:
        activation, by_parts = self.operator.activation, self.operator.by_parts
        slope = activate(derivative(activation), z.copy()) if by_parts else None
        # Only the derivative's part on the sphere reads z again.
        value = activate(activation, z.copy() if by_parts and self.operator.on_sphere else z)
        return self.operator.parts(self.points[rows], self.drift[rows], thetas, z, value, slope)


def own_terms(parts: list[Part], coordinates: Array) -> Array:
    """(rows, m): for each direction, the terms in its own coordinate."""
    shape, each = (parts[0].by_row.shape[1], len(coordinates)), np.arange(len(coordinates))

    def terms(part: Part) -> Array:
        by_row = part.by_row if part.by_row.shape[1] == 1 else part.by_row.take(coordinates, axis=1)
        product = by_row * part.feature
        product *= np.broadcast_to(part.by_direction, shape)[coordinates, each]
        return product

    return functools.reduce(np.add, map(terms, parts))


def _summed(parts: Iterable[Part]) -> Array:
    """(d, m): the sum over rows."""
    return functools.reduce(np.add, map(Part.summed, parts))
