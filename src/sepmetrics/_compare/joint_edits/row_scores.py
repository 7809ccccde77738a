"""How typical of y each row is, by a ridge regression on bumps that never saw the row's label."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve

from ..._core.threads import spans
from ..._core.types import Array
from ..._search.whitening import PrincipalAxes
from ..cloud import bumps, squared_distances
from ..explaining.sides import Sides

# The score is fitted on so many rows of each sample, along so many principal axes.
FIT_ROWS, _AXES = 2000, 30
# Bumps are centred on so many rows, and this quantile of the squared distances is their width.
_BUMPS, _WIDTH_QUANTILE = 400, 0.05
_FOLDS = 5
# In units of a bump's mean square. A stronger one would blur a small region.
_RIDGE = 0.1
_TILE_ROWS = 4096


def row_scores(
    points: Array, sides: Sides, rows: Array, rng: np.random.Generator
) -> tuple[Array, Callable[[], Array]]:
    """From about −1 to 1: those of the fitted `rows`, and on demand those of all the rows.

    A pair or a group is held out as one.
    """
    some, fitted = sides.take(rows), points[rows]
    axes = np.eye(points.shape[1], dtype=np.float32)
    if len(axes) > _AXES:
        axes = PrincipalAxes.of_rows(fitted - fitted.mean(axis=0), 1e-7).axes[-_AXES:].T
    centres = rng.permutation(fitted)[: min(_BUMPS, len(rows) // 2)] @ axes
    squares = squared_distances(centres, centres)
    width = (
        np.quantile(squares[squares > 1e-5 * squares.max()], _WIDTH_QUANTILE)
        if squares.any()
        else 1
    )

    def features(own: Array) -> Array:
        return bumps(squared_distances(own @ axes, centres) / np.float32(width))

    roots = np.sqrt(np.concatenate(some.masses) / 2).astype(np.float32)
    design, labels = features(fitted), np.where(some.in_y, roots, -roots)
    weighted = design * roots[:, None]
    units = np.unique(some.unit_numbers, return_inverse=True)[1]
    folds = rng.permutation(units.max() + 1)[units] % _FOLDS
    parts = [
        (own.T @ own, own.T @ labels[folds == k])
        for k in range(_FOLDS)
        for own in [weighted[folds == k]]
    ]
    gram, moments = (np.sum(own, axis=0, dtype=np.float64) for own in zip(*parts, strict=True))
    gram += _RIDGE * np.diag(gram).mean() * np.eye(len(centres))
    slopes = np.array([solve(gram - g, moments - m, assume_a="pos") for g, m in parts], np.float32)
    held_out = np.einsum("ij,ij->i", design, slopes[folds]).astype(np.float64)

    def of_all() -> Array:
        scores = np.empty(len(points))
        if len(rows) < len(points):
            for tile in spans(len(points), _TILE_ROWS):
                scores[tile] = features(points[tile]) @ slopes.mean(axis=0)
        scores[rows] = held_out
        return scores

    return held_out, of_all
