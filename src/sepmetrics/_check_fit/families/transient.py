"""One stretch of draws that is far out in the model, as warm-up is.

Signs cannot show it, since a lone block is as large with either sign. So it has a p-value of its
own, and its resamples are those of a uniform p-value.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._core.types import Array
from ..._resampling.battery.family import Fitted, Shape, Statistic
from ..._resampling.battery.sums import SignedSums
from ..scored import ScoredDraws

name = "transient"
# Its p-value is far on the safe side, so whatever weight it has is lost to the others.
_WEIGHT = 0.3
# In shorter chains a stretch spans much of the draws, and the other families see it.
_MIN_LENGTH = 50
# Windows grow by this factor, while a chain holds so many of them.
_GROWTH, _MIN_WINDOWS = 4, 12
# The tail is drawn through so many independent windows. Fewer would be noisy, and more too central.
_TAIL = 20
# A stretch goes on while its windows are above this share of all.
_UNUSUAL = 0.75


def weight(shape: Shape) -> float:
    return _WEIGHT * (shape.length >= _MIN_LENGTH and not shape.on_sphere)


def size(shape: Shape) -> int:
    return 1


def fit(draws: ScoredDraws, rng: np.random.Generator) -> Fitted:
    return Transient(draws, rng)


class Stretch(NamedTuple):
    """Draws `start` to `stop` of a chain, whose highest window is at `peak`."""

    log_pvalue: float
    chain: int
    start: int
    stop: int
    peak: slice


def outwardness(draws: ScoredDraws) -> Array:
    """(chains, length, d): |s (x − median)| in each column, over its usual size.

    This is near the fall of the log density, so its tail is light even where the model's is heavy.
    """
    x = draws.field.points
    sizes = np.abs(draws.field.drift * (x - np.median(x, axis=0)))
    usual = np.quantile(sizes, _UNUSUAL, axis=0)
    return (sizes / np.where(usual > 0, usual, np.inf)).reshape(draws.chains, -1, x.shape[1])


class Transient(Fitted):
    def __init__(self, draws: ScoredDraws, rng: np.random.Generator) -> None:
        series, self._rng = outwardness(draws).max(axis=2) + 1e-300, rng
        scales = int(math.log(series.shape[1] / _MIN_WINDOWS, _GROWTH)) + 1
        found = [
            _stretch(series, _GROWTH**scale, draws.blocks.time, at_start)
            for scale in range(scales)
            for at_start in (True, False)
        ]
        self._stretch = min(found, key=lambda stretch: stretch.log_pvalue)
        self._surprise = max(-self._stretch.log_pvalue - math.log(len(found)), 0)

    def features(self, rows: Array) -> Array:
        return np.zeros((len(rows), 1))

    def statistics(self, sums: SignedSums) -> list[Statistic]:
        values = np.append(self._surprise, self._rng.exponential(size=sums.signs.shape[1] - 1))
        return [Statistic(values, lambda: self._stretch)]


def _stretch(series: Array, width: int, time: float, at_start: bool) -> Stretch:
    """The highest window, of all or of the chains' first, against a Pareto tail of the rest."""
    chains, count = len(series), series.shape[1] // width
    levels = np.log(series[:, : count * width].reshape(chains, count, width).mean(axis=2))
    tried = levels[:, :1] if at_start else levels
    chain, peak = map(int, np.unravel_index(tried.argmax(), tried.shape))
    usual = np.flatnonzero(levels[chain] <= np.quantile(levels, _UNUSUAL))
    start = int(max(usual[usual < peak], default=-1)) + 1
    stop = int(min(usual[usual > peak], default=count))
    others = np.ones(levels.shape, bool)
    # Chains that were started alike warm up together.
    others[slice(None) if at_start else chain, start:stop] = False
    rest, overlap = np.sort(levels[others]), max(1.0, time / width)
    tail, log_pvalue = int(min(_TAIL * overlap, len(rest) // 2)), 0.0
    if tail and 2 * (stop - start) <= count and levels[chain, peak] > rest[-1]:
        threshold, independent = rest[-tail - 1], tail / overlap
        excess = (levels[chain, peak] - threshold) / (rest[-tail:].mean() - threshold + 1e-12)
        # The chance that one more exponential excess is so large, given the mean of the others.
        log_pvalue = math.log(tried.size * tail / len(rest))
        log_pvalue -= independent * math.log1p(excess / independent)
    window = slice(peak * width, (peak + 1) * width)
    return Stretch(log_pvalue, chain, start * width, stop * width, window)
