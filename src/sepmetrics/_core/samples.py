"""Validated, weighted samples, and their random splits."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from .arrays import as_array, as_masked, as_points
from .labelled_axes import aligned, check_same_order
from .precision import working_precision
from .tables import as_table, column_entries, column_order, columns_of
from .threads import TILE_SIZE, spans
from .ties import tie, tie_zeros
from .types import Array, Columns
from .validation import check_flags

FOLDS = 3


@dataclass(frozen=True)
class Sample:
    """(n, d) points with positive weights that sum to 1."""

    points: Array
    weights: Array

    @classmethod
    def even(cls, points: Array) -> Self:
        return cls(points, np.full(len(points), 1 / len(points)))

    def __len__(self) -> int:
        return len(self.points)

    def take(self, rows: Array) -> Self:
        weights = self.weights[rows]
        return type(self)(self.points[rows], weights / weights.sum())

    def tiles(self) -> list[slice]:
        return spans(len(self), max(1024, TILE_SIZE // self.points.shape[1]))

    def mean(self) -> Array:
        return np.sum([self.weights[rows] @ self.points[rows] for rows in self.tiles()], axis=0)


@dataclass(frozen=True)
class TwoSamples:
    x: Sample
    y: Sample
    paired: bool = False
    columns: Columns = None

    @property
    def dim(self) -> int:
        return self.x.points.shape[1]

    @property
    def size(self) -> int:
        return len(self.x) + len(self.y)

    def pooled(self) -> Array:
        return np.vstack([self.x.points, self.y.points])

    def with_points(self, x: Array, y: Array) -> Self:
        return replace(self, x=replace(self.x, points=x), y=replace(self.y, points=y))

    def project(self, normals: Array) -> Self:
        basis = normals.T.astype(self.x.points.dtype)
        return self.with_points(self.x.points @ basis, self.y.points @ basis)

    def take(self, x_rows: Array, y_rows: Array) -> Self:
        return replace(self, x=self.x.take(x_rows), y=self.y.take(y_rows))

    def draw_rows(self, count: int, rng: np.random.Generator) -> Array:
        """Up to `count` distinct rows of each sample, pooled, as float64."""
        parts = [
            sample.points[rng.choice(len(sample), min(count, len(sample)), replace=False)]
            for sample in (self.x, self.y)
        ]
        return np.vstack(parts, dtype=np.float64)

    def split(self, holdout: float, rng: np.random.Generator) -> tuple[Self, Self]:
        """The fitting part and the held-out part. Coupled rows stay together."""
        x_fit, x_held = split_rows("x", len(self.x), holdout, rng)
        y_fit, y_held = (
            (x_fit, x_held) if self.paired else split_rows("y", len(self.y), holdout, rng)
        )
        return self.take(x_fit, y_fit), self.take(x_held, y_held)

    def folds(self) -> Iterator[tuple[Self, Self]]:
        """Training and validation parts of rows that are already shuffled."""
        for x_held, y_held in zip(fold_masks(len(self.x)), fold_masks(len(self.y)), strict=True):
            yield self.take(~x_held, ~y_held), self.take(x_held, y_held)


def fold_masks(n: int) -> list[Array]:
    return [np.arange(n) % FOLDS == fold for fold in range(FOLDS)]


def split_rows(name: str, n: int, holdout: float, rng: np.random.Generator) -> tuple[Array, Array]:
    held = round(holdout * n)
    if held < 1 or n - held < FOLDS:
        raise ValueError(
            f"{name} is too small to split: holdout={holdout} of {n} rows leaves {n - held} to fit "
            f"and {held} held out, where at least {FOLDS} and 1 are needed"
        )
    order = rng.permutation(n)
    return order[held:], order[:held]


def as_two_samples(
    x: Any, y: Any, x_weights: Any = None, y_weights: Any = None, paired: bool = False
) -> TwoSamples:
    check_flags(paired=paired)
    columns, y = columns_of(x), aligned("y", y, x)
    given = x, y
    x = as_points("x", x)
    x, y = working_precision(x, as_points("y", y, columns, x.shape[1]))
    x_weights = _as_weights("x_weights", x_weights, len(x))
    y_weights = _as_weights("y_weights", y_weights, len(y))
    if paired:
        check_pairs(*given, len(x), len(y))
    if paired and not np.allclose(x_weights, y_weights, rtol=1e-6, atol=0):
        raise ValueError("paired=True needs x_weights equal to y_weights: a pair has one weight")
    samples = Sample(x, x_weights), Sample(y, y_weights)
    first, second = (s if s.weights.all() else s.take(s.weights > 0) for s in samples)
    return TwoSamples(first, second, bool(paired), columns)


def with_ties(samples: TwoSamples, x: Any, y: Any) -> TwoSamples:
    """With values made equal that are so at the coarser precision of x and y, as given."""
    y = aligned("y", y, x)
    x_types, y_types = _column_types("x", x, samples.dim), _column_types("y", y, samples.dim)
    order = column_order("y", columns_of(y), samples.columns) or range(samples.dim)
    pooled = np.vstack([samples.x.points, samples.y.points], dtype=np.float64)
    for values, x_type, place in zip(pooled.T, x_types, order, strict=True):
        tie(values, (x_type, y_types[place]))
    tie_zeros(list(pooled.T))
    return samples.with_points(*np.split(pooled, [len(samples.x)]))


def _column_types(name: str, value: Any, dim: int) -> list[np.dtype[Any]]:
    if (table := as_table(value)) is None:
        return [as_masked(name, value).dtype] * dim
    return [column_entries(column).dtype for column in table[:1].iter_columns()]


def check_pairs(x: Any, y: Any, n_x: int, n_y: int) -> None:
    if n_x != n_y:
        raise ValueError(f"paired=True needs as many rows in x as in y, got {n_x} and {n_y}")
    check_same_order(x, y)


def _as_weights(name: str, value: Any, n: int) -> Array:
    if value is None:
        return np.full(n, 1 / n)
    weights = as_array(name, value).astype(np.float64)
    if weights.shape not in ((n,), (n, 1)):
        raise ValueError(f"{name} must have length {n}, one per row, got shape {weights.shape}")
    if weights.min() < 0:
        raise ValueError(f"{name} must not be negative, got {weights.min():g}")
    if weights.max() == 0:
        raise ValueError(f"{name} must not be all zero")
    weights = weights.ravel() / weights.max()
    return weights / weights.sum()
