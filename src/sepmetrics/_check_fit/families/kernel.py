"""Every coordinate's field with the same fixed features: a kernel Stein discrepancy.

The other families whiten by one Gaussian and pair each field with its own line. Where a model has
many modes, a small error moves each mode in its own way, which only these cross terms add up.
"""

from dataclasses import replace

import numpy as np

from ..._core.scaling import standard_deviations, standardised
from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic
from ..._resampling.battery.sums import SignedSums
from ..scored import ScoredDraws
from ..stein_terms import SOFTNESS, FieldWitness

name = "kernel"
# The d² cross terms are what the other families lack, so the weight rises with d, up to a limit.
_WEIGHT, _WEIGHT_PER_DIM, _MAX_WEIGHT = 0.5, 0.3, 10.0
# The constant feature, beside the d columns, over √d. More would drown them in the mean's noise.
_CONSTANT = 0.28
# Frequencies of the random waves, in units of 1 / √d. Higher ones see finer detail, in few columns.
_FREQUENCIES = (1.0, 3.0)
# Waves at each frequency: so many terms in all, within these numbers. More would be slower.
_TERMS, _WAVES = 2048, (2, 48)
# Above this the columns' own d² terms would cost more than all other families.
_MAX_COLUMNS = 128


def weight(shape: Shape) -> float:
    return min(_WEIGHT + _WEIGHT_PER_DIM * shape.dim, _MAX_WEIGHT)


def size(shape: Shape) -> int:
    return shape.dim * (1 + sum(_counts(shape.dim)))


def fit(draws: ScoredDraws, rng: np.random.Generator) -> Fitted:
    return Kernel(draws, rng)


def _counts(dim: int) -> list[int]:
    return [
        dim * (dim <= _MAX_COLUMNS),
        *[int(np.clip(_TERMS // dim, *_WAVES))] * len(_FREQUENCIES),
    ]


class Kernel(Fitted):
    def __init__(self, draws: ScoredDraws, rng: np.random.Generator) -> None:
        self._field, dim = draws.field, draws.field.dim
        self._centre, gains = draws.gaussian.centre, standardised(draws.field.points)[2]
        columns, *waves = _counts(dim)
        frequencies = np.repeat(_FREQUENCIES, waves) / np.sqrt(dim)
        normals = [np.eye(dim, columns) / SOFTNESS, rng.normal(0, frequencies, (dim, sum(waves)))]
        self._normals = gains[:, None] * np.hstack(normals)
        self._phases = rng.uniform(0, 2 * np.pi, sum(waves))
        self._bounds = np.cumsum([0, 1 + columns, *waves])
        # A score that is constant has no spread to go by.
        spreads = standard_deviations(draws.field.drift)
        self._weights = 1 / np.where(spreads > 0, spreads, np.where(gains > 0, gains, 1))

    def features(self, rows: Array) -> Array:
        return self.block_sums(rows[:, None])

    def block_sums(self, blocks: Array) -> Array:
        """(blocks, d · features)."""
        x, drift = self._field.points[blocks], self._field.drift[blocks]
        t = ((x - self._centre) @ self._normals).astype(np.float32)
        soft, angles = np.split(t, [self._bounds[1] - 1], axis=2)
        soft, angles = np.tanh(soft), angles + self._phases.astype(np.float32)
        values = np.dstack(
            [np.full_like(x[..., :1], _CONSTANT * x.shape[2] ** 0.5), soft, np.cos(angles)]
        )
        slopes = np.dstack([1 - soft * soft, -np.sin(angles)])
        sums = drift.mT @ values
        sums[..., 1:] += slopes.sum(axis=1, keepdims=True) * self._normals
        if self._field.operator.on_sphere:
            sums[..., 1:] -= x.mT @ (slopes * (x @ self._normals))
        return (sums * self._weights[:, None]).reshape(len(blocks), -1)

    def statistics(self, sums: SignedSums) -> list[Statistic]:
        terms = sums.by_block.reshape(self._field.dim, -1, len(sums.signs))
        spans = zip(self._bounds[:-1], self._bounds[1:], strict=True)
        first, *waves = (self._square(terms, low, high, sums.signs) for low, high in spans)
        # A few waves cover less of the kernel the more dimensions there are.
        return [replace(first, weight=_WEIGHT_PER_DIM * self._bounds[1]), *waves]

    def _square(self, terms: Array, low: int, high: int, signs: Array) -> Statistic:
        """The squared norm of some features' signed sums, less its mean over the signs."""
        own = terms[:, low:high].reshape(-1, len(signs))
        gram = own.T @ own
        np.fill_diagonal(gram, 0)
        values = np.einsum("br,br->r", gram @ signs, signs) / (np.linalg.norm(gram) + 1e-300)

        def witness() -> FieldWitness:
            means = np.zeros(terms.shape[:2])
            means[:, low:high] = terms[:, low:high].mean(axis=2)
            tiles = np.array_split(np.arange(self._field.size), 1 + self._field.size // 256)
            misfits = np.concatenate([self.features(rows) @ means.ravel() for rows in tiles])
            return FieldWitness((means**2).sum(axis=1), misfits)

        return Statistic(values, witness)
