"""The total variation that a witness reaches on rows that it was not fitted to.

For any set A, ν(A) − μ(A) is at most the total variation. Boosted trees choose the set, and each
row is scored by trees that saw neither it nor its copies, pair, group or block.
"""

import math
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._core.threads import thread_limit
from .._core.types import Array
from .._reports.report import Distance
from .explaining.sides import Sides
from .families.residuals import linear_residuals

# The most rows of a sample, and entries in all. More let the trees see more, and take longer.
_ROWS, _ENTRIES = 50_000, 5_000_000
# A small sample gets more folds, since it can spare fewer rows and each fit costs less.
_FOLDS, _FEW_FOLDS, _MANY_ENTRIES = 5, 3, 50_000
# From so many rows, one fit on two thirds of them leaves enough to score, if each sample has so
# many groups or blocks there: the error comes from their spread.
_ONE_FIT, _ONE_FIT_UNITS = 40_000, 20
_MIN_ROWS = 10
# The trees get so many coordinates: those that differ most in the rows that they are fitted to.
_COORDINATES = 100
# A coordinate's residual is added if the others leave under this share of its variance.
_LEFT = 0.5
_TREES = {"max_iter": 45, "learning_rate": 0.17, "l2_regularization": 3.0}
# Trees have a leaf, and columns a bin, for so many rows.
_ROWS_PER_LEAF_AND_BIN = np.array([200, 100])
# Each fold is fitted on the others, which correlates their errors.
_CROSS_FIT_INFLATION = 1.25


class Estimate(NamedTuple):
    """A distance that is not clipped. Its error is the sum of a term for each row of x, and of the
    rest, which has that `variance`."""

    value: float
    real_terms: Array
    variance: float


class HeldOutDistance:
    """It is fitted when it is first read, since the trees take about as long as the test.

    `places` has, for each row of `sides`, its place in `points`. `copies` has for each the first
    row that must share its fold.
    """

    def __init__(
        self,
        points: Array,
        places: Array,
        sides: Sides,
        rng: np.random.Generator,
        copies: Array | None = None,
    ) -> None:
        if copies is not None:
            sides = replace(sides, units=sides.unit_numbers[copies])
        self._rows = rows = sides.sample(
            min(_ROWS, max(_ENTRIES // (2 * points.shape[1]), 500)), rng
        )
        self._points, self._sides, self._n_x = points[places[rows]], sides.take(rows), sides.n_x
        self._seed = int(rng.integers(2**31))

    @property
    def value(self) -> float:
        return self._result.value

    @property
    def interval(self) -> tuple[float, float]:
        return self._result.interval

    @cached_property
    def estimate(self) -> Estimate:
        """The terms of a set of copies are summed, at one of its rows of x if it has any."""
        terms = np.zeros(self._n_x)
        if self._scored is None:
            return Estimate(0.0, terms, math.inf)
        sides, inside = self._scored
        x, y = (
            _CROSS_FIT_INFLATION * masses * (own - masses @ own)
            for masses, own in zip(sides.masses, sides.split(inside), strict=True)
        )
        _, firsts, units = np.unique(sides.unit_numbers, return_index=True, return_inverse=True)
        x, y = sides.split(np.bincount(firsts[units], np.append(x, -y), len(units)))
        terms[self._rows[: sides.n_x]] = x
        return Estimate(sides.gap(inside), terms, y @ y + _granularity(sides) ** 2)

    @cached_property
    def _result(self) -> Distance:
        if self._scored is None:
            return Distance(0.0, (0.0, 1.0))
        sides, inside = self._scored
        gap = sides.gap(inside)
        low, high = sides.interval(0.0, _CROSS_FIT_INFLATION * inside, _granularity(sides))
        value, low, high = np.clip([gap, gap + low, max(gap, 0) + high], 0, 1).tolist()
        return Distance(value, (low, high))

    @cached_property
    def _scored(self) -> tuple[Sides, Array] | None:
        """The rows that were scored, and whether each is in the set. None if they are too few."""
        sides, points, rng = self._sides, self._points, np.random.default_rng(self._seed)
        folds = _folds(sides, _FOLDS if points.size <= _MANY_ENTRIES else _FEW_FOLDS, rng)
        masses, inside = np.concatenate(sides.masses), np.zeros(len(points))
        if min(sides.rows) < _MIN_ROWS:
            return None
        points = _with_residuals(points)
        one_fit = len(points) >= _ONE_FIT and _fewer_units(sides, folds == 0) >= _ONE_FIT_UNITS
        scored = np.unique(folds)[: 1 if one_fit else None]
        for fold in scored:
            fitted = sides.within(folds != fold)
            if not min(fitted.rows):
                return None
            held = (folds == fold) & (masses > 0)
            inside[held] = _witness(points, fitted, held, self._seed) if held.any() else 0
        return sides.within(np.isin(folds, scored)), inside


def _granularity(sides: Sides) -> float:
    """An error for shares of 0 or 1, whose spread shows none."""
    return 2 * math.hypot(*np.reciprocal(sides.rows))


def _folds(sides: Sides, count: int, rng: np.random.Generator) -> Array:
    """Each sample's units are dealt out evenly, so that every fold has the same mix."""
    _, firsts, units = np.unique(sides.unit_numbers, return_index=True, return_inverse=True)
    order = np.argsort(sides.in_y[firsts] + rng.random(len(firsts)))
    return (np.argsort(order) % count)[units]


def _fewer_units(sides: Sides, rows: Array) -> int:
    """Among these rows, in the sample that has fewer."""
    units, kept = sides.split(sides.unit_numbers), sides.split(rows & (sides.weights > 0))
    return min(len(np.unique(own[k])) for own, k in zip(units, kept, strict=True))


def _with_residuals(points: Array) -> Array:
    """Trees are slow to learn an oblique relation, and these need no labels."""
    if not 1 < points.shape[1] <= min(_COORDINATES, len(points) / 10):
        return points
    residuals = linear_residuals(points)
    return np.hstack([points, residuals[:, residuals.var(axis=0) < _LEFT * points.var(axis=0)]])


def _witness(points: Array, fitted: Sides, held: Array, seed: int) -> Array:
    # Imported here so that `import sepmetrics` does not load scikit-learn.
    from sklearn.ensemble import HistGradientBoostingClassifier

    (x, y), kept = fitted.masses, fitted.weights > 0
    contrast = np.append(-x, y).astype(np.float32)
    if points.shape[1] > _COORDINATES:
        gaps = (contrast @ points) ** 2 + (contrast @ np.abs(points)) ** 2
        points = points[:, np.sort(np.argsort(-gaps, kind="stable")[:_COORDINATES])]
    leaf = int(np.clip(min(fitted.rows) / 5, 2, 20))
    leaves, bins = np.clip(kept.sum() // _ROWS_PER_LEAF_AND_BIN, (12, 63), (31, 255)).tolist()
    trees = HistGradientBoostingClassifier(
        **_TREES,
        max_leaf_nodes=leaves,
        min_samples_leaf=leaf,
        max_bins=bins,
        early_stopping=False,
        random_state=seed,
    )
    weights = np.abs(contrast[kept]) * kept.sum() / 2
    even = np.ptp(weights) < 0.01
    with thread_limit():
        trees.fit(points[kept], fitted.in_y[kept], None if even else weights)
        return trees.decision_function(points[held]) > 0
