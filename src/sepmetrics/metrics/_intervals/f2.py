"""A confidence interval for F2, from the means of the features over random blocks of rows.

In feature space the gap is δ + ε, with noise ε of covariance Σ. The unbiased F2² has variance
4 δᵀ Σ δ + 2 ‖Σ‖², whose second term takes over near 0, where it is also skewed. The interval holds
each F2² under whose own variance the estimate would not be extreme. The outermost rows
stand in for those that a sample missed, and widen it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.linalg import block_diag

from ..._core.activations import Activation, sigma
from ..._core.samples import Sample
from ..._core.threads import spans, thread_map
from ..._core.types import Array
from ..._formulas.kernel import polar
from ..._sums.kernels import KernelTile, bilinear_forms
from ..._sums.stein_field import SteinField
from .._control_variates import Mean
from .mean import check_rows, t_quantile, tail_growth, unseen_mass

_BLOCKS = 32
# Outermost rows of each sample. More try more directions for unseen rows, and each costs a block.
_OUTER_ROWS = 4
_CHUNK_SIZE = 2**22


@dataclass(frozen=True)
class Blocks:
    """For each sample its weights, the rows in each of its blocks, and its outermost rows.

    `growths` is how much further out an unseen row may lie, and is None if all rows are equal.
    `coupled` says that unseen rows come as pairs, like those that are seen to differ.
    """

    weights: list[Array]
    members: list[list[Array]]
    paired: bool
    outer: list[Array]
    growths: list[float] | None
    coupled: bool

    @classmethod
    def draw(cls, samples: Sequence[Sample], paired: bool, rng: np.random.Generator) -> Self:
        """The points only rank the rows, so anything that grows as their features do will serve."""
        weights, points = [s.weights for s in samples], [s.points for s in samples]
        check_rows(*weights)
        members = [np.array_split(rng.permutation(len(w)), min(len(w), _BLOCKS)) for w in weights]
        coupled = paired and not np.array_equal(points[0], points[1])
        outer, growths = [], []
        for rows, w in zip(
            [points[0] - points[1]] * 2 if coupled else points, weights, strict=True
        ):
            offsets = rows - w @ rows
            radii = np.linalg.norm(offsets / (np.abs(offsets).max() or 1.0), axis=1)
            outer.append(np.unique(np.argsort([radii, w * radii])[:, -_OUTER_ROWS:]))
            growths.append(tail_growth(w * radii))
        varies = any(np.any(rows != points[0][0]) for rows in points)
        members = members[:1] * 2 if paired else members
        return cls(weights, members, paired, outer, growths if varies else None, coupled)

    @classmethod
    def of_field(cls, field: SteinField, rng: np.random.Generator) -> Self:
        norms = polar(field.points.astype(np.float64), field.operator.bias)[1]
        activation = field.operator.activation
        if isinstance(activation, Activation):
            sizes = norms**activation.alpha
        else:
            sizes = np.abs(sigma(activation, np.stack([norms, -norms]))).max(axis=0)
        terms = field.drift * sizes[:, None]
        return cls.draw([Sample.even(np.hstack([field.points, terms]))], False, rng)

    def _groups(self) -> list[tuple[int, Array]]:
        """(sample, rows) for each row of a Gram matrix: the blocks, then each outer row alone."""
        blocks = [(side, rows) for side, members in enumerate(self.members) for rows in members]
        return blocks + [
            (side, row) for side, rows in enumerate(self.outer) for row in rows[:, None]
        ]

    def kernel_gram(self, tile: KernelTile, progress: bool) -> Array:
        """The inner products of all the blocks' means, from the kernel of the pooled rows."""
        groups = self._groups()
        vectors = np.zeros((sum(map(len, self.weights)), len(groups)))
        for column, (side, rows) in zip(vectors.T, groups, strict=True):
            weights = self.weights[side][rows]
            column[side * len(self.weights[0]) + rows] = weights / weights.sum()
        return bilinear_forms(tile, vectors, progress)

    def feature_gram(
        self, means: Callable[[int, Array, Array], Array], thetas: Array, outputs: int = 1
    ) -> Array:
        """The same from `means(sample, rows, thetas)`, which gives `outputs` for each direction."""
        blocks = self._groups()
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
        if self.growths is None or not gram.any():
            return 0.0, math.inf
        gap, noise, freedom = self._combinations()
        unseen = self._unseen(gap, self.growths, level)
        squares, products = (
            np.sum(unseen @ gram * unseen, axis=1),
            unseen @ gram[:, : len(gap)] @ gap,
        )
        gram = gram[: len(gap), : len(gap)]
        plug_in, covariance = max(gap @ gram @ gap, 0), noise @ gram @ noise.T
        shift, direction_error = correction or (0.0, 0.0)
        estimate = plug_in - np.trace(covariance) + shift
        # ‖Σ‖², and the noise's variance along δ. The estimated δ has a noise of its own.
        square = max(np.sum(covariance**2) - np.sum(covariance.diagonal() ** 2), 0)
        along = np.sum((noise @ gram @ gap) ** 2)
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
        low = limit(estimate - skew, -1) if estimate - skew > t * math.sqrt(floor) else 0.0
        high, value = limit(max(estimate, 0), 1), math.sqrt(max(estimate, 0))
        # Unseen rows shorten δ by their part against it, and lengthen it by all the rest.
        ahead = products / (math.sqrt(plug_in) or 1.0)
        longest = math.sqrt(max(np.max(value**2 + 2 * value * ahead + squares), value**2))
        below, above = (
            math.hypot(t * math.sqrt(rate), reach) for reach in (min(*ahead, 0), longest - value)
        )
        return max(min(low, value - below), 0.0), max(high, value + above)

    def _unseen(self, gap: Array, growths: list[float], level: float) -> Array:
        """What unseen rows like each outer row would add to δ, as combinations of the groups."""
        sides = np.array([side for side, _ in self._groups()])
        masses = np.append(np.abs(gap), np.zeros(len(sides) - len(gap)))
        rows, moves = np.eye(len(sides))[len(gap) :], []
        for side, (weights, outer) in enumerate(zip(self.weights, self.outer, strict=True)):
            own = sides[len(gap) :] == side
            offsets = (1, -1)[side] * (rows - masses * (sides == side))
            shares = growths[side] * np.array([unseen_mass(w, level) for w in weights[outer]])
            typical = unseen_mass(float(weights @ weights), level)
            if self.coupled:
                pairs = np.maximum(shares, typical)[:, None] * (rows[own] - rows[~own])
                return np.vstack([pairs, -pairs])
            moves += [shares[:, None] * offsets[own], typical * offsets]
        return np.vstack(moves)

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
