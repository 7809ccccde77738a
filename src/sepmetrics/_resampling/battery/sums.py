"""Summing a family's features against permuted labels, or against signs."""

import functools
import operator
from dataclasses import dataclass

import numpy as np

from ..._core.threads import spans, thread_map
from ..._core.types import Array
from ..contrasts import Contrasts, Tile
from .family import Fitted, Sums

# Features are centred on the mean of so many rows, so that float32 keeps their differences.
_OFFSET_ROWS = 64
# Rows in a tile of blocks: more use BLAS better, and fewer stay in cache.
_TILE_ROWS = 1024
# The Edgeworth expansion fails far out, where a misfit is plain anyway.
_MAX_SKEW_CORRECTION = 0.08


def contrast_sums(contrasts: Contrasts, fitted: Fitted, progress: bool = False) -> Sums:
    return Sums(np.vstack([_totals(contrasts, part, progress) for part in fitted.parts()]))


def _totals(contrasts: Contrasts, fitted: Fitted, progress: bool) -> Array:
    offset = fitted.features(np.arange(min(_OFFSET_ROWS, len(contrasts.observed)))).mean(axis=0)

    def of(tile: Tile) -> Array:
        count, length = tile.rows.shape
        sums = np.tile(-length * offset, (count, 1))
        for blocks in spans(count, max(1, _TILE_ROWS // length)):
            for stretch in spans(length, _TILE_ROWS):
                sums[blocks] += fitted.block_sums(tile.rows[blocks, stretch])
        units = sums if tile.combine is None else tile.combine @ sums
        return units.T @ contrasts.multipliers[tile.units]

    zeros = np.zeros((len(offset), contrasts.multipliers.shape[1]), dtype=np.float32)
    return functools.reduce(operator.iadd, thread_map(of, contrasts.tiles, progress), zeros)


@dataclass(frozen=True)
class BlockSigns:
    """(blocks, length) rows, and float32 (blocks, 1 + count) signs."""

    rows: Array
    signs: Array


class SignedSums(Sums):
    """Of terms whose true mean is 0. `by_block` is (features, blocks)."""

    def __init__(self, blocks: BlockSigns, fitted: Fitted) -> None:
        tiles = spans(len(blocks.rows), max(1, _TILE_ROWS // blocks.rows.shape[1]))
        rows, self.signs = [blocks.rows[tile] for tile in tiles], blocks.signs
        parts = [np.vstack(list(thread_map(part.block_sums, rows))) for part in fitted.parts()]
        self.by_block = np.hstack(parts, dtype=np.float64).T
        totals = _unit_rows(self.by_block).astype(np.float32) @ blocks.signs
        # Signs make the terms symmetric, while the observed ones are skewed. A mean that lies
        # opposite to the long tail is then too extreme, since that tail is missing from its error
        # as well. The first term of the Edgeworth expansion takes that back.
        skew = (_unit_rows(self.by_block - self.by_block.mean(axis=1, keepdims=True)) ** 3).sum(1)
        totals[:, 0] *= 1 - np.clip(-skew * totals[:, 0] / 3, 0, _MAX_SKEW_CORRECTION)
        super().__init__(totals)

    @functools.cached_property
    def t_scores(self) -> Array:
        """Unlike the z-scores, these go on growing with a misfit."""
        sums = self.by_block
        errors = sums.std(axis=1, ddof=1) / np.sqrt(sums.shape[1])
        return sums.mean(axis=1) / (errors + 1e-6 * np.abs(sums).max(axis=1) + 1e-300)


def _unit_rows(rows: Array) -> Array:
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(norms > 0, norms, np.inf)
