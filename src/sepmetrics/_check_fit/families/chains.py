"""Whether the chains agree in each parameter's mean and spread."""

from typing import NamedTuple

import numpy as np

from ..._core.scaling import bounded
from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic
from ..._resampling.battery.sums import SignedSums
from ..._resampling.combining import log_mean_exp
from ..scored import ScoredDraws

name = "chains"
_WEIGHT = 1.0
# Disagreements are multiplied by this before their soft maximum. More favours a single parameter.
_SHARPNESS = 2
# A chain that lies apart is also far from the centre, so a mean counts so many times a spread.
_MEAN_PLAINNESS = 2


def weight(shape: Shape) -> float:
    return _WEIGHT * (shape.chains > 1)


def size(shape: Shape) -> int:
    return 2 * shape.columns * shape.chains


def fit(draws: ScoredDraws, rng: np.random.Generator) -> Fitted:
    return Chains(draws.natural, draws.chains)


class ChainWitness(NamedTuple):
    """`strengths` has a number for each parameter."""

    chain: int
    column: int
    in_mean: bool
    strengths: Array


class Chains(Fitted):
    def __init__(self, points: Array, chains: int) -> None:
        self._bounded = bounded(points - np.median(points, axis=0), axis=0)
        self._chains, self._dim = chains, points.shape[1]

    def features(self, rows: Array) -> Array:
        return np.hstack([self._bounded[rows], self._bounded[rows] ** 2])

    def statistics(self, sums: SignedSums) -> list[Statistic]:
        """The sum over the chains of a chain's squared total, per unit of noise."""
        centred = sums.by_block - sums.by_block.mean(axis=1, keepdims=True)
        by_chain = centred.reshape(len(centred), self._chains, -1)
        signs = sums.signs.reshape(self._chains, by_chain.shape[2], -1)
        totals = by_chain.transpose(1, 0, 2) @ signs
        disagreements = (totals**2).sum(axis=0) / ((centred**2).sum(axis=1)[:, None] + 1e-300)
        return [
            Statistic(log_mean_exp(_SHARPNESS * disagreements), lambda: self._witness(by_chain))
        ]

    def _witness(self, by_chain: Array) -> ChainWitness:
        means, noise = by_chain.mean(axis=2), by_chain.std(axis=2).mean(axis=1) + 1e-9
        gaps = np.abs(means - np.median(means, axis=1, keepdims=True)) / noise[:, None]
        gaps[: self._dim] *= _MEAN_PLAINNESS
        feature, chain = map(int, np.unravel_index(gaps.argmax(), gaps.shape))
        strengths = (gaps[:, chain] ** 2).reshape(2, self._dim).max(axis=0)
        return ChainWitness(chain, feature % self._dim, feature < self._dim, strengths)
