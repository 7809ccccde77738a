"""A confidence interval for F2, from the means of the features over random blocks of rows.

In feature space the gap is δ + ε, with noise ε of covariance Σ. The unbiased F2² has variance
4 δᵀ Σ δ + 2 ‖Σ‖², whose second term takes over near 0, where it is also skewed. The interval holds
each F2² under whose own variance the estimate would not be extreme.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.linalg import block_diag

from .._core.threads import spans, thread_map
from .._core.types import Array
from .._sums.kernels import KernelTile, bilinear_forms
from .control_variates import Mean
from .intervals import check_rows, t_quantile

_BLOCKS = 32
_CHUNK_SIZE = 2**22


@dataclass(frozen=True)
class Blocks:
    """For each sample its weights, and the rows in each of its blocks."""

    weights: list[Array]
    members: list[list[Array]]
    paired: bool

    @classmethod
    def draw(cls, weights: list[Array], paired: bool, rng: np.random.Generator) -> Self:
        check_rows(*weights)
        members = [np.array_split(rng.permutation(len(w)), min(len(w), _BLOCKS)) for w in weights]
        return cls(weights, members[:1] * 2 if paired else members, paired)

    def kernel_gram(self, tile: KernelTile, progress: bool) -> Array:
        """The inner products of all the blocks' means, from the kernel of the pooled rows."""
        vectors = np.zeros((sum(map(len, self.weights)), sum(map(len, self.members))))
        start, columns = 0, iter(vectors.T)
        for weights, members in zip(self.weights, self.members, strict=True):
            for rows in members:
                next(columns)[start + rows] = weights[rows] / weights[rows].sum()
            start += len(weights)
        return bilinear_forms(tile, vectors, progress)

    def feature_gram(
        self, means: Callable[[int, Array, Array], Array], thetas: Array, outputs: int = 1
    ) -> Array:
        """The same from `means(sample, rows, thetas)`, which gives `outputs` for each direction."""
        blocks = [(side, rows) for side, members in enumerate(self.members) for rows in members]
        gram = np.zeros((len(blocks), len(blocks)))
        for chunk in spans(len(thetas), max(1, _CHUNK_SIZE // (len(blocks) * outputs))):
            table = np.array(list(thread_map(partial(_flat, means, thetas[chunk]), blocks)))
            # Between two samples a common offset cancels, and it would cost digits.
            table -= table[0] * (len(self.members) - 1)
            gram += table @ table.T
        return gram / len(thetas)

    def interval(
        self, gram: Array, level: float, correction: Mean | None = None
    ) -> tuple[float, float]:
        """`correction` is what to add to the mean over the directions, and the error of the sum."""
        gap, noise, freedom = self._combinations()
        plug_in, covariance = max(gap @ gram @ gap, 0), noise @ gram @ noise.T
        shift, direction_error = correction or (0.0, 0.0)
        estimate = plug_in - np.trace(covariance) + shift
        # ‖Σ‖², and the noise's variance along δ. The estimated δ has a noise of its own.
        square = max(np.sum(covariance**2) - np.sum(covariance.diagonal() ** 2), 0)
        along = np.sum((noise @ gram @ gap) ** 2)
        if not plug_in + square:
            return 0.0, 0.0
        rate = max(
            along / (plug_in or 1.0),
            (along - square) / (max(estimate, math.sqrt(2 * square)) or 1.0),
        )
        t, floor = t_quantile(level, freedom), 2 * square + direction_error**2

        def limit(centre: float, side: int) -> float:
            """The root of (centre − v)² = t² (4 rate v + floor)."""
            reach = t * math.sqrt(4 * rate * (centre + t * t * rate) + floor)
            return math.sqrt(max(centre + 2 * t * t * rate + side * reach, 0))

        # Near 0 the noise is like a centred χ² of one degree, whose upper tail is this much longer.
        skew = (t * t - 1) / 3 * 2 * math.sqrt(square)
        high = limit(max(estimate, 0), 1)
        return (limit(estimate - skew, -1) if estimate - skew > t * math.sqrt(floor) else 0.0), high

    def _combinations(self) -> tuple[Array, Array, float]:
        """δ and each block's share of ε, as combinations of the blocks' means; and the freedom."""
        gaps, noises, freedoms = [], [], []
        for sign, weights, members in zip((1, -1), self.weights, self.members, strict=False):
            masses, squares = np.array(
                [(weights[r].sum(), weights[r] @ weights[r]) for r in members]
            ).T
            gaps.append(sign * masses)
            centring = np.eye(len(masses)) - masses
            noises.append(sign * masses[:, None] * centring / math.sqrt(1 - masses @ masses))
            freedoms.append(squares.sum() ** 2 / (squares @ squares) - 1)
        noise = np.hstack(noises) if self.paired else block_diag(*noises)
        return np.concatenate(gaps), noise, min(freedoms)


def _flat(
    means: Callable[[int, Array, Array], Array], thetas: Array, block: tuple[int, Array]
) -> Array:
    return means(*block, thetas).ravel()
