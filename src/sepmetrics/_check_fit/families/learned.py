"""Stein terms along lines that half of the blocks suggest, summed over the other half."""

import numpy as np

from ..._core.samples import Sample
from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape
from ..._search.geometry import usable
from ..._search.pursuit import pursuit_normals
from ..line_terms import LineTerms
from ..scored import ScoredDraws
from ..stein_terms import ROLES, SOFTNESS, Lines

name = "learned"
_WEIGHT = 1.5
# In fewer dimensions the random lines leave no gap, and with fewer blocks a half shows nothing.
_MIN_DIM, _MIN_BLOCKS = 4, 24
# Lines: one of the mean, two of the spread, and so many along which the draws are least Gaussian.
_PURSUED = 2
# Lines are learned on at most so many draws. More would find fainter ones, and take longer.
_MAX_ROWS = 8192


def weight(shape: Shape) -> float:
    return _WEIGHT * (shape.dim >= _MIN_DIM and shape.blocks >= _MIN_BLOCKS)


def size(shape: Shape) -> int:
    return len(ROLES) * (3 + _PURSUED)


def fit(draws: ScoredDraws, rng: np.random.Generator) -> Fitted:
    blocks, gaussian = np.concatenate(draws.blocks.rows), draws.gaussian
    # Halves in time, so that only one pair of neighbouring blocks lies across the split.
    seen = blocks[: len(blocks) // 2].ravel()
    t, a, _ = draws.axes.coordinates(seen[:: 1 + len(seen) // _MAX_ROWS])
    soft = np.tanh(t / SOFTNESS)
    products = a.T @ soft / len(t) + np.diag((1 - soft * soft).mean(axis=0) / SOFTNESS)
    spreads = np.linalg.eigh(products + products.T)[1].T[[0, -1]]
    pursued = pursuit_normals(Sample.even(t), rng)[:_PURSUED]
    turn = usable(np.vstack([a.mean(axis=0), spreads, pursued])).T
    lines = Lines.of(draws.field, gaussian.centre, gaussian.factor @ turn, gaussian.whiten @ turn)
    return HeldOut(lines, np.isin(np.arange(draws.field.size), blocks[len(blocks) // 2 :]))


class HeldOut(LineTerms):
    def __init__(self, lines: Lines, unseen: Array) -> None:
        super().__init__(lines)
        self.unseen = unseen

    def parts(self) -> list[Fitted]:
        return [self]

    def block_sums(self, blocks: Array) -> Array:
        return super().block_sums(blocks) * self.unseen[blocks[:, :1]]
