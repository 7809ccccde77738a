"""The share of a model's rows that copy a training row.

To an honest model, training rows and held-out rows are alike. So the k rows that are clearly
nearest to one of its own are all training rows with the chance π^k, where π is their share. The
excess over that chance is matched with the excess of the training rows themselves, plus some noise.
"""

import math
from typing import NamedTuple

import numpy as np

from .._compare.reading.table import PooledTable
from .._core.threads import thread_limit
from .._core.types import Array
from .._resampling.equal_rows import row_keys

# A neighbour is clearly nearest if it is within so many times the least distance. Noise shows as a
# lower excess at the large factors. At 1, any model that was fitted closely would have an excess.
_FACTORS = np.array([16, 8, 4, 2, 1.4, 1.15])
# The lengths of noise that are tried, in median distances between neighbouring rows.
_NOISES = np.array([0, *2.0 ** np.arange(-5, 0.25, 0.5)])
_NEIGHBOURS = 32
# So many rows of a model give its share to about 0.02.
_ROWS = 3000
_PERMUTATIONS = 200
# Distances that differ by less than this, in standard deviations, are equal.
_TIE = 1e-5
# A share is clear at so many standard errors, which allows for trying several noises.
_CLEAR = 3.0
# It is also clear if this much more of a model than of the real rows equals some training row. A
# model that repeats only a few rows has too large an error for the first rule.
_VERBATIM = 0.5
# A model has seen real if this much more of it than of real itself equals another row of real.
_SEEN = 0.1


class Copied(NamedTuple):
    share: float
    error: float
    clear: bool = False
    verbatim: bool = False


class Copies:
    def __init__(self, train: Array, real: Array, rng: np.random.Generator) -> None:
        from sklearn.neighbors import NearestNeighbors

        # In random order, so that neither set wins a tie at the last neighbour.
        order, self._rng = rng.permutation(len(train) + len(real)), rng
        self._in_train, self._share = order < len(train), len(train) / len(order)
        self._index = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, len(order)), algorithm="brute")
        self._index.fit(pooled := np.vstack([train, real])[order])
        self._real_in_train = self._equal_to_train(*self._neighbours(real))
        # What a model of nothing but copies would show. It is less where real rows repeat.
        some = self._subsample(train)
        distances, places = self._nearest(some)
        self._twins = self._next_to_train(distances[:, 1:], places[:, 1:])
        self._of_copies = self._noisy_excesses(some, distances, places, pooled)
        self._known = (self._of_copies[0] > 0).all()
        # If train differs from real, every model of train is nearer to it, copying or not.
        self.drifted = bool(self._known) and self._is_drifted(distances, places)

    def of(self, rows: Array) -> Copied:
        if not self._known:
            return Copied(math.nan, math.inf)
        neighbours = self._neighbours(rows)
        if not self.drifted:
            share, error = self._share_and_error(*neighbours)
            verbatim = self._equal_to_train(*neighbours) - self._real_in_train >= _VERBATIM
            return Copied(share, error, verbatim or share > _CLEAR * error, verbatim)
        # The closest copies still count, beyond those that a fresh training row would seem to be.
        near, rest = self._next_to_train(*neighbours), max(1 - self._twins, _TIE)
        share = (near - self._twins) / rest
        error = math.sqrt(2 * near * (1 - near) / len(neighbours[0])) / rest
        clear = share > _CLEAR * error
        return Copied(share, error, True, True) if clear else Copied(math.nan, math.inf)

    def _next_to_train(self, distances: Array, places: Array) -> float:
        """The share of rows that are far nearer to a training row and its copies than to others."""
        near = distances <= _FACTORS[0] * distances[:, :1] + _TIE
        one_row = np.where(near, distances, 0).max(axis=1) <= distances[:, 0] + _TIE
        return float(np.mean(one_row & (near & self._in_train[places]).any(axis=1)))

    def _is_drifted(self, distances: Array, places: Array) -> bool:
        """Whether training rows, each without itself and its repeats, look like copies."""
        others = np.where(distances > _TIE, distances, np.inf)
        has_others, order = np.isfinite(others[:, -1]), others.argsort(axis=1, kind="stable")
        if not has_others.any():
            return False
        share, error = self._share_and_error(
            *(np.take_along_axis(own, order, axis=1)[has_others] for own in (others, places))
        )
        return share > _CLEAR * error

    def _share_and_error(self, distances: Array, places: Array) -> tuple[float, float]:
        counts = _counts(distances)
        labellings = (self._rng.permutation(self._in_train) for _ in range(_PERMUTATIONS))
        null = np.cov([self._excess(labels[places], counts) for labels in labellings], rowvar=False)
        # Generalised least squares for each noise. No excess is known better than to one row.
        weights = np.linalg.solve(null + np.eye(len(null)) / len(places) ** 2, self._of_copies.T).T
        precisions = np.sum(weights * self._of_copies, axis=1)
        shares = weights @ self._excess(self._in_train[places], counts) / precisions
        z = shares * np.sqrt(precisions)
        # Heavy noise leaves so little excess that chance alone would give a large share.
        best = np.where((z > _CLEAR) | (precisions >= precisions[0] / 2), z, -np.inf).argmax()
        return float(np.clip(shares[best], 0, 1)), float(precisions[best] ** -0.5)

    def _noisy_excesses(self, rows: Array, distances: Array, places: Array, pooled: Array) -> Array:
        """(noises, factors). A row with noise is held against the neighbours that it had."""
        spacing = np.median(distances[np.arange(len(rows)), (distances > _TIE).argmax(axis=1)])
        noise = self._rng.normal(0, spacing / math.sqrt(rows.shape[1]), rows.shape)
        products = np.transpose([np.sum(noise * (rows - pooled[own]), axis=1) for own in places.T])
        lengths, excesses = np.sum(noise**2, axis=1, keepdims=True), []
        for scale in _NOISES:
            squares = (distances**2 + 2 * scale * products + scale**2 * lengths).clip(0)
            in_train = np.take_along_axis(self._in_train[places], squares.argsort(axis=1), axis=1)
            excesses.append(self._excess(in_train, _counts(np.sqrt(np.sort(squares, axis=1)))))
        return np.array(excesses)

    def _subsample(self, rows: Array) -> Array:
        return rows[self._rng.permutation(len(rows))[:_ROWS]]

    def _neighbours(self, rows: Array) -> tuple[Array, Array]:
        return self._nearest(self._subsample(rows))

    def _nearest(self, rows: Array) -> tuple[Array, Array]:
        with thread_limit():
            return self._index.kneighbors(rows)

    def _equal_to_train(self, distances: Array, places: Array) -> float:
        return float(np.mean((self._in_train[places] & (distances <= _TIE)).any(axis=1)))

    def _excess(self, in_train: Array, counts: Array) -> Array:
        """For each factor, how much more often than by chance the nearest are all training rows."""
        leading = np.where(in_train.all(axis=1), in_train.shape[1], in_train.argmin(axis=1))
        return np.mean((counts <= leading) - self._share**counts, axis=1)


def share_in_real(table: PooledTable) -> float:
    """The share of a model's rows that are rows of real, or 0 if chance accounts for it.

    A fresh row meets a row of real about as often as a row of real meets another.
    """
    real, model = np.split(row_keys(table.identities, table.n_x + table.n_y), [table.n_x])
    counts = np.unique(real, return_counts=True)[1]
    share, chance = float(np.isin(model, real).mean()), counts[counts > 1].sum() / len(real)
    error = math.sqrt(chance * (1 - chance) * (2 / len(real) + 1 / len(model)))
    return share if share - chance >= _SEEN + _CLEAR * error else 0.0


def _counts(distances: Array) -> Array:
    """(factors, rows): how many neighbours are clearly nearest."""
    return np.sum(distances <= _FACTORS[:, None, None] * distances[:, :1] + _TIE, axis=2)
