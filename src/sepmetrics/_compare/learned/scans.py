"""Scans of all pairs, triples and segments of the coordinates, by products of their ranks.

Only the observed labels are scored, so millions of products cost little. The most promising get an
exact self-normalised z-score, and Bonferroni's bound allows for all that were not looked at.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..._core.threads import spans, thread_map
from ..._core.types import Array
from ..._resampling.swaps import Swaps, log_tail_bound, self_normalised
from ..pooled import Pooled, RowWitness, Subgroup
from .evidence import Evidence

# A scan takes as many rows as so many multiplications allow, and is left out if that is too few.
_BUDGET, _MIN_ROWS, _MAX_ROWS = 3e9, 2000, 40_000
# So many products are scored exactly.
_CANDIDATES = 32
# Ranks are rounded to so many levels, which a table turns into any function of them.
_LEVELS = 256
# Triples have a second cosine up to so many coordinates, and pairs their finer waves.
_TWO_COSINES, _FINE_WAVES = 32, 100
# The prior weight of a segment with two quartiles; halves have the rest.
_QUARTILES = 0.75
_TILE_ROWS = 4096


class Ranks:
    """`codes` is (rows, coordinates): the level of each row of the swaps, among all of them."""

    def __init__(self, pooled: Pooled, swaps: Swaps) -> None:
        self.swaps, self._pooled = swaps.first(_MAX_ROWS), pooled
        self.owners, self.dim = pooled.owners, pooled.shape.dim
        points = pooled.points[self.swaps.rows]
        self._sorted = np.sort(pooled.points[pooled.cloud.subsample].T, axis=1)
        self.codes = np.column_stack([self._codes(j, points[:, j]) for j in range(self.dim)])

    def _codes(self, coordinate: int, values: Array) -> Array:
        """Tied values get the level in their middle."""
        own = self._sorted[coordinate]
        distinct, counts = np.unique(own[:: max(1, len(own) // (4 * _LEVELS))], return_counts=True)
        levels = _LEVELS * (counts.cumsum() - counts / 2) / counts.sum()
        return levels.astype(np.uint8)[np.searchsorted(distinct[:-1], values)]

    def of_all_rows(self, coordinate: int) -> Array:
        return self._codes(coordinate, self._pooled.points[:, coordinate])

    def standardised(self, functions: Array) -> Array:
        """(coordinates, levels, k) from (levels, k), with mean 0 and variance 1 on the rows."""
        masses = np.array([np.bincount(own, minlength=_LEVELS) for own in self.codes.T]) / len(
            self.codes
        )
        centred = functions - (masses @ functions)[:, None]
        variances = np.einsum("jl,jlk->jk", masses, centred**2)[:, None]
        return (centred / np.sqrt(np.where(variances > 1e-4, variances, np.inf))).astype(np.float32)

    def tiles(self, cost: float) -> Iterator[tuple[Array, Array]]:
        """Codes and weights of the rows that a scan of that cost for each row can afford."""
        count = len(self.swaps.first(_BUDGET / cost).rows)
        return ((self.codes[s], self.swaps.weights[s]) for s in spans(count, _TILE_ROWS))


class Factor(NamedTuple):
    """A function of one coordinate's level."""

    coordinate: int
    table: Array


_MIDDLES = (np.arange(_LEVELS) + 0.5) / _LEVELS


def pair_cost(dim: int) -> float:
    return (dim * (9 if dim <= _FINE_WAVES else 3)) ** 2


def triple_cost(dim: int) -> float:
    return (dim * (2 if dim <= _TWO_COSINES else 1)) ** 3 / 3 if dim > 2 else math.inf


def segment_cost(dim: int) -> float:
    return 3 * dim**3 if dim > 2 else math.inf


def affordable(cost: float) -> bool:
    return cost * _MIN_ROWS <= _BUDGET


def pairs(ranks: Ranks) -> Evidence:
    """Cosines up to the sixth, and sines of up to three periods, which fit an even checkerboard."""
    angles = np.pi * _MIDDLES[:, None]
    functions = np.hstack([np.cos(angles * np.arange(1, 7)), np.sin(angles * [2, 4, 6])])
    tables = ranks.standardised(functions if ranks.dim <= _FINE_WAVES else functions[:, :3])
    size, owners = tables.shape[2], np.repeat(ranks.owners, tables.shape[2])
    sums = np.zeros((len(owners), len(owners)), dtype=np.float32)
    for codes, weights in ranks.tiles(pair_cost(ranks.dim)):
        rows = _features(tables, codes)
        sums += (rows.T * weights) @ rows
    allowed = owners[:, None] < owners
    chosen = [
        [Factor(f // size, tables[f // size, :, f % size]) for f in pair]
        for pair in _largest(sums * allowed)
    ]
    return _best(ranks, chosen, [math.log(max(allowed.sum(), 1))] * len(chosen), RowWitness)


def triples(ranks: Ranks) -> Evidence:
    size = 2 if ranks.dim <= _TWO_COSINES else 1
    tables = ranks.standardised(np.cos(np.pi * _MIDDLES[:, None] * np.arange(1, size + 1)))
    owners, count = np.repeat(ranks.owners, size), size * ranks.dim
    sums = np.zeros((count, count, count), dtype=np.float32)
    for codes, weights in ranks.tiles(triple_cost(ranks.dim)):
        rows = np.ascontiguousarray(_features(tables, codes).T)

        def add(first: int, rows: Array = rows, weights: Array = weights) -> None:
            later = rows[first + 1 :]
            sums[first, first + 1 :, first + 1 :] += (later * (rows[first] * weights)) @ later.T

        list(thread_map(add, range(count - 2)))
    allowed = (owners[:, None, None] < owners[:, None]) & (owners[:, None] < owners)
    chosen = [
        [Factor(f // size, tables[f // size, :, f % size]) for f in own]
        for own in _largest(sums * allowed)
    ]
    return _best(ranks, chosen, [math.log(max(allowed.sum(), 1))] * len(chosen), RowWitness)


def segments(ranks: Ranks) -> Evidence:
    """One coordinate's normal score, where two others are in an outer quartile or a half."""
    ends = np.column_stack([_MIDDLES < 0.25, _MIDDLES > 0.75, _MIDDLES < 0.5, _MIDDLES > 0.5])
    flags, dim = np.broadcast_to(ends.astype(np.float32), (ranks.dim, *ends.shape)), ranks.dim
    scores, owners = ranks.standardised(ndtri(_MIDDLES)[:, None]), np.repeat(ranks.owners, 4)
    sums, counts = np.zeros((4 * dim, 4 * dim, dim), dtype=np.float32), np.ones((4 * dim, 4 * dim))
    for codes, weights in ranks.tiles(segment_cost(dim)):
        inside, rows = _features(flags, codes), _features(scores, codes) * weights[:, None]
        counts += inside.T @ inside

        def add(first: int, inside: Array = inside, rows: Array = rows) -> None:
            own, later = np.flatnonzero(inside[:, first]), first // 4 * 4 + 4
            sums[first, later:] += inside[own, later:].T @ rows[own]

        list(thread_map(add, range(4 * dim - 4)))
    allowed = (owners[:, None] < owners)[..., None] & (owners[:, None] != ranks.owners)
    allowed &= (owners[:, None] != ranks.owners)[:, None]
    narrow = np.outer(*[np.arange(4 * dim) % 4 < 2] * 2)
    numbers = [max(allowed[own].sum(), 1) for own in (narrow, ~narrow)]
    costs = np.log(np.where(narrow, numbers[0] / _QUARTILES, numbers[1] / (1 - _QUARTILES)))
    found = _largest(sums * allowed / np.sqrt(counts, dtype=np.float32)[..., None])
    chosen = [
        [Factor(c, scores[c, :, 0]), *(Factor(f // 4, flags[0, :, f % 4]) for f in (a, b))]
        for a, b, c in found
    ]
    return _best(ranks, chosen, [costs[a, b] for a, b, _ in found], Subgroup)


def _features(tables: Array, codes: Array) -> Array:
    flat = tables.reshape(-1, tables.shape[2])
    return flat.take(codes + _LEVELS * np.arange(codes.shape[1]), axis=0).reshape(len(codes), -1)


def _largest(sums: Array) -> list[list[int]]:
    sizes = np.abs(sums).ravel()
    top = np.argpartition(sizes, -min(_CANDIDATES, len(sizes)))[-_CANDIDATES:]
    return np.transpose(np.unravel_index(top[sizes[top] > 0], sums.shape)).tolist()


def _best(
    ranks: Ranks, chosen: list[list[Factor]], log_costs: list[float], kind: type[RowWitness]
) -> Evidence:
    """`log_costs` are −log of each product's share of the level."""
    if not chosen:
        return Evidence(0.0, lambda: RowWitness(np.zeros(0)))
    products = [math.prod(f.table[ranks.codes[:, f.coordinate]] for f in own) for own in chosen]
    z = self_normalised(ranks.swaps.differences(np.column_stack(products)))
    log_pvalues = log_tail_bound(z) + log_costs
    factors = chosen[int(log_pvalues.argmin())]

    def witness() -> RowWitness:
        parts = [factor.table[ranks.of_all_rows(factor.coordinate)] for factor in factors]
        coordinates = tuple(factor.coordinate for factor in factors)
        if kind is Subgroup:
            return Subgroup(np.prod(parts, axis=0), coordinates, last_holds=parts[2] > 0)
        return RowWitness(np.prod(parts, axis=0), coordinates)

    return Evidence(float(log_pvalues.min()), witness)
