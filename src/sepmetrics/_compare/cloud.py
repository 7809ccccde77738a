"""The geometry of the pooled rows, which the joint families share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .._core.types import Array
from .._search.whitening import PrincipalAxes

# Scales and directions come from so many rows. More would be steadier, and slower.
_SUBSAMPLE_ROWS = 4096
# Up to this dimension a covariance takes rows up to so many entries, since they cost little.
_CHEAP_DIM, _COVARIANCE_SIZE = 512, 2**22
# Bumps are centred on so many rows. More resolve finer detail, at a cubic cost.
LANDMARKS = 384
# At most so many axes are whitened, of which some are the least: a broken constraint shows there.
MAX_RANK, _MINOR_AXES = 128, 32
# Whitening as many axes as there are rows would put all rows equally far apart.
_ROWS_PER_AXIS = 3
# A variance under this share of the largest is float32 rounding.
_ROUNDING = 1e-7


@dataclass(frozen=True)
class Cloud:
    """Centred float32 `points`, and the map that whitens them along their principal axes.

    `subsample` numbers some rows, which set scales and directions. Every row is then summed.
    """

    points: Array
    whiten: Array
    subsample: Array

    @classmethod
    def of(cls, points: Array) -> Self:
        """The points are in random order."""
        (n, dim), subsample = points.shape, np.arange(min(len(points), _SUBSAMPLE_ROWS))
        # If nearly all rows are equal, the subsample still needs one that is not.
        if not np.ptp(points[subsample], axis=0).any():
            subsample[0] = np.abs(points).max(axis=1).argmax()
        rows = points[subsample]
        if dim <= _CHEAP_DIM:
            rows = np.vstack([rows, points[len(rows) : _COVARIANCE_SIZE // dim]])
        whiten = PrincipalAxes.of_rows(rows.astype(np.float64), _ROUNDING).whitening[:, ::-1]
        rank = max(1, min(MAX_RANK, n // _ROWS_PER_AXIS))
        if whiten.shape[1] > rank:
            minor = min(_MINOR_AXES, rank // 4) if dim < len(subsample) / 2 else 0
            whiten = whiten[:, np.r_[: rank - minor, -minor:0]]
        whiten = whiten.astype(np.float32)
        return cls(points, whiten, subsample)

    def white(self, rows: Array | slice = slice(None)) -> Array:
        return self.points[rows] @ self.whiten

    def along(self, direction: Array) -> Array:
        """The projections of all whitened rows."""
        return self.points @ (self.whiten @ direction).astype(np.float32)

    @cached_property
    def landmarks(self) -> Array:
        return self.points[self.subsample[:LANDMARKS]]

    @cached_property
    def sorted_distances(self) -> Array:
        """(landmarks, subsample): squared distances, each row sorted."""
        return np.sort(squared_distances(self.landmarks, self.points[self.subsample]), axis=1)


def squared_distances(first: Array, second: Array) -> Array:
    squares = first @ (-2 * second.T)
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return np.abs(squares, out=squares)


# Subnormal numbers would slow the products that follow many times over, so a bump ends here.
_MAX_EXPONENT = 20


def bumps(exponents: Array) -> Array:
    """exp(−exponents), in their place."""
    np.negative(np.minimum(exponents, _MAX_EXPONENT, out=exponents), out=exponents)
    return np.exp(exponents, out=exponents)
