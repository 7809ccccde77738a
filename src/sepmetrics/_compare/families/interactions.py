"""Products of degree 3 and 4 in the coordinates: a b², a² b² and a b c, as many kinds as fit."""

import itertools
import math

import numpy as np

from ..._core.threads import spans
from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic, Sums
from ..._resampling.battery.pooling import largest, soft_maximum
from ..pooled import Pooled, RowWitness
from .moments import products

name = "interactions"
# Changes that show in no second moment are rare.
_WEIGHT = 0.7
# More would reach higher dimensions, at a cost that would pass that of all other families.
_MAX_PRODUCTS = 2600
# So many rows centre the factors well enough.
_CENTRE_ROWS = 65_536


def weight(shape: Shape) -> float:
    return _WEIGHT * (0 < 3 * math.comb(shape.dim, 2) <= _MAX_PRODUCTS)


def size(shape: Shape) -> int:
    return _MAX_PRODUCTS


def fit(pooled: Pooled, rng: np.random.Generator) -> Fitted:
    return Interactions(pooled.points)


class Interactions(Fitted):
    def __init__(self, points: Array) -> None:
        self._dim = dim = points.shape[1]
        self._points, self._means = points, _bounded(points[:_CENTRE_ROWS]).mean(axis=0)
        pairs, one = list(itertools.combinations(range(dim), 2)), 2 * dim
        terms = [(a, dim + b, one) for pair in pairs for a, b in (pair, pair[::-1])]
        terms += [(dim + a, dim + b, one) for a, b in pairs]
        if len(terms) + math.comb(dim, 3) <= _MAX_PRODUCTS:
            terms += itertools.combinations(range(dim), 3)
        self._terms = np.array(terms)

    def features(self, rows: Array) -> Array:
        return products(self._factors(self._points[rows]), *self._terms.T)

    def _factors(self, points: Array) -> Array:
        return np.hstack([_bounded(points) - self._means, np.ones_like(points[:, :1])])

    def statistics(self, sums: Sums) -> list[Statistic]:
        def witness() -> RowWitness:
            term = self._terms[largest(sums.z)]
            coordinates = tuple(int(one) % self._dim for one in term if one < 2 * self._dim)
            tiles = spans(len(self._points), _CENTRE_ROWS)
            parts = [self._factors(self._points[tile])[:, term].prod(axis=1) for tile in tiles]
            return RowWitness(np.concatenate(parts), coordinates)

        return [Statistic(soft_maximum(sums.z), witness)]


def _bounded(points: Array) -> Array:
    """Bounded factors keep a product from resting on a few rows."""
    bounded = np.tanh(points)
    return np.hstack([bounded, bounded**2])
