"""Resampled labels as contrasts: multipliers of mean 0 and norm 1 that are positive on y.

A unit is what a permutation moves: a block of rows, a whole group, or a block less the first of
its pair or group. Taking that difference before any sum makes what is equal cancel exactly.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from .._core.threads import spans
from .._core.types import Array
from .bins import Blocks
from .nulls import permutations, permutations_within

# A tile is one task. Fewer rows or blocks would use BLAS worse, and more would delay Ctrl-C.
_TILE_ROWS, _TILE_SINGLES, _TILE_BLOCKS = 16_384, 1024, 256


class Tile(NamedTuple):
    """(blocks, length) rows. Each block is a unit, unless `combine` maps the blocks to units."""

    rows: Array
    units: slice
    combine: csr_array | None = None


@dataclass(frozen=True)
class Contrasts:
    """Float32 `multipliers`, (units, 1 + count). `observed` is their column 0, for each row."""

    tiles: list[Tile]
    multipliers: Array
    observed: Array

    def first(self, count: int) -> Self:
        return replace(self, multipliers=self.multipliers[:, : 1 + count])

    def thinned(self, share: float) -> Self:
        """With only that share of each block's rows, or at least one."""
        lengths = (max(1, round(share * tile.rows.shape[1])) for tile in self.tiles)
        tiles = [t._replace(rows=t.rows[:, :n]) for t, n in zip(self.tiles, lengths, strict=True)]
        return replace(self, tiles=tiles)


class _Part(NamedTuple):
    """Before scaling. `terms` has each block, the one subtracted from it or −1, and its unit."""

    terms: Array | None
    multipliers: Array
    squared_norms: Array | float
    observed: Array


def contrasts_of(
    in_x: Array,
    parts: Sequence[Blocks],
    differ: Callable[[Array, Array], Array],
    count: int,
    rng: np.random.Generator,
) -> Contrasts:
    """`differ` tells whether two rows differ at all."""
    tiles, multipliers = list[Tile](), [np.zeros((0, 1 + count), dtype=np.float32)]
    squared_norms, observed = np.zeros(1 + count), np.zeros(len(in_x), dtype=np.float32)
    for blocks in filter(lambda blocks: blocks.rows.size, parts):
        labels, length = in_x[blocks.rows[:, 0]], blocks.rows.shape[1]
        if blocks.groups is None:
            part = _free(labels, count, rng)
        elif blocks.whole:
            part = _whole(labels, blocks.groups, count, rng)
        else:
            part = _within(labels, blocks.groups, blocks.rows, differ, count, rng)
        tiles += _tiles(blocks.rows, part.terms, sum(map(len, multipliers)))
        multipliers.append(part.multipliers)
        squared_norms += length * part.squared_norms
        observed[blocks.rows] = part.observed[:, None]
    norms = np.sqrt(np.where(squared_norms > 0, squared_norms, 1)).astype(np.float32)
    stacked = multipliers[1] if len(multipliers) == 2 else np.vstack(multipliers)
    stacked /= norms
    return Contrasts(tiles, stacked, observed / norms[0])


def _free(in_x: Array, count: int, rng: np.random.Generator) -> _Part:
    share = in_x.mean()
    multipliers = np.subtract(share, permutations(in_x, count, rng), dtype=np.float32)
    return _Part(None, multipliers, len(in_x) * share * (1 - share), share - in_x)


def _whole(in_x: Array, groups: Array, count: int, rng: np.random.Generator) -> _Part:
    """Groups that lie on one side change sides whole."""
    _, firsts, groups, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    labels, blocks = permutations(in_x[firsts], count, rng), np.argsort(groups, kind="stable")
    means = np.einsum("i,ij->j", sizes, labels) / len(blocks)
    terms = np.array([blocks, np.full(len(blocks), -1), groups[blocks]])
    multipliers = np.subtract(means, labels, dtype=np.float32)
    return _Part(terms, multipliers, len(blocks) * means * (1 - means), means[0] - in_x)


def _within(
    in_x: Array,
    groups: Array,
    rows: Array,
    differ: Callable[[Array, Array], Array],
    count: int,
    rng: np.random.Generator,
) -> _Part:
    """Groups that lie on both sides are permuted within themselves."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    by_group, starts = np.argsort(groups, kind="stable"), sizes.cumsum() - sizes
    shares, terms, parts = np.bincount(groups, in_x) / sizes, [], list[Array]()
    for size in np.unique(sizes):
        members = by_group[starts[sizes == size, None] + np.arange(size)]
        firsts = np.broadcast_to(members[:, :1], members.shape)
        moved = differ(rows[members], rows[members[:, :1]]).any(axis=-1)
        blocks, labels = members[moved], permutations_within(in_x[members], count, rng)[moved]
        terms.append([blocks, firsts[moved], sum(map(len, parts)) + np.arange(len(blocks))])
        parts.append(np.subtract(shares[groups[blocks], None], labels, dtype=np.float32))
    observed = shares[groups] - in_x
    return _Part(np.hstack(terms), np.vstack(parts), observed @ observed, observed)


def _tiles(rows: Array, terms: Array | None, start: int) -> list[Tile]:
    length = rows.shape[1]
    size = _TILE_SINGLES if length == 1 else int(np.clip(_TILE_ROWS // length, 1, _TILE_BLOCKS))
    if terms is None:
        own = spans(len(rows), size)
        return [Tile(rows[span], slice(start + span.start, start + span.stop)) for span in own]
    return [_tile(rows, terms[:, span], start) for span in spans(terms.shape[1], size)]


def _tile(rows: Array, terms: Array, start: int) -> Tile:
    blocks, subtracted, units = terms
    less = subtracted >= 0
    needed, places = np.unique(np.append(blocks, subtracted[less]), return_inverse=True)
    signs = np.repeat(np.array([1, -1], dtype=np.float32), [len(blocks), less.sum()])
    combine = csr_array((signs, (np.append(units, units[less]) - units[0], places)))
    return Tile(rows[needed], slice(start + units[0], start + units[-1] + 1), combine)
