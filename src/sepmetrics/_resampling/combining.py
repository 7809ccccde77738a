"""Many statistics as one. Every step treats the columns alike, so a permutation level is exact."""

from collections.abc import Sequence

import numpy as np
from scipy.special import logsumexp

from .._core.types import Array
from .pvalues import observed_pvalue, rank_pvalues

# The tail is drawn through these quantiles. Higher ones follow it better, but are noisier.
_TAIL_QUANTILES = (0.85, 0.98)


def minus_log_p(values: Array, reference: Array | None = None) -> Array:
    """By rank. Ranks would all tie at the floor, so the upper tail is made exponential."""
    reference = values if reference is None else reference
    scores = -np.log(rank_pvalues(values, reference))
    anchors = np.quantile(reference, _TAIL_QUANTILES, method="lower")
    low, high = -np.log(rank_pvalues(anchors, reference))
    if high == low:
        return scores
    extended = low + (high - low) * (values - anchors[0]) / (anchors[1] - anchors[0])
    return np.where(scores > low, extended, scores)


def log_mean_exp(scores: Array, weights: Array | None = None) -> Array:
    """Over the first axis: a soft maximum."""
    top = scores.max(axis=0)
    return top + np.log(np.average(np.exp(scores - top), axis=0, weights=weights))


class Combination:
    """Of statistics by family, each with a value for every resample, under prior weights."""

    def __init__(
        self,
        statistics: Sequence[Sequence[Array]],
        weights: Sequence[float],
        inner: Sequence[Sequence[float]],
    ) -> None:
        """`weights` are those of the families, and `inner` those of their statistics."""
        self._inner = [np.divide(own, sum(own)) for own in inner]
        self._statistics, self._log_weights = statistics, np.log(np.divide(weights, sum(weights)))
        # For each family, (statistics, resamples).
        self.within = [np.array([minus_log_p(values) for values in own]) for own in statistics]
        # (families, resamples): each family's −log p, plus its log prior weight.
        self._pooled = list(map(log_mean_exp, self.within, self._inner))
        self.families = np.array([minus_log_p(own) for own in self._pooled])
        self.families += self._log_weights[:, None]
        self.overall: Array = logsumexp(self.families, axis=0)
        self.pvalue = observed_pvalue(self.overall)

    def adjusted_pvalues(self, family: int, values: Array) -> Array:
        """For values of a family's first statistic, against the best family in each resample."""
        alone = minus_log_p(values, self._statistics[family][0]) + np.log(self._inner[family][0])
        best = self.families.max(axis=0)
        best[0] = np.inf
        return rank_pvalues(
            minus_log_p(alone, self._pooled[family]) + self._log_weights[family], best
        )
