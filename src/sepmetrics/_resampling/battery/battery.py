"""Every family that applies, run against the same resamples and combined into one test."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..._core.threads import tracked
from ..._core.types import Array
from ..combining import Combination
from ..pvalues import observed_pvalue, rank_pvalues
from .family import Family, Fitted, Shape, Statistic


class Outcome(NamedTuple):
    fitted: Any
    sums: Any
    statistics: list[Statistic]


def sums_kept(families: Sequence[Family[Any]], shape: Shape) -> int:
    """For one resample."""
    return sum(family.size(shape) for family in families if family.weight(shape))


class Battery:
    def __init__(
        self,
        families: Sequence[Family[Any]],
        data: Any,
        shape: Shape,
        summed: Callable[[Fitted], Any],
        rng: np.random.Generator,
        progress: bool = False,
    ) -> None:
        self.outcomes: dict[Family[Any], Outcome] = {}
        for family in tracked([family for family in families if family.weight(shape)], progress):
            fitted = family.fit(data, rng)
            sums = summed(fitted)
            self.outcomes[family] = Outcome(fitted, sums, fitted.statistics(sums))
        self._families = list(self.outcomes)
        self._combination = Combination(
            [[one.values for one in outcome.statistics] for outcome in self.outcomes.values()],
            [family.weight(shape) for family in self._families],
            [[one.weight for one in outcome.statistics] for outcome in self.outcomes.values()],
        )
        # The combined statistic in each resample, the observed one first.
        self.statistics, self.pvalue = self._combination.overall, self._combination.pvalue

    def by_strength(self) -> list[Family[Any]]:
        order = np.argsort(-self._combination.families[:, 0], kind="stable")
        return [self._families[index] for index in order]

    def own_pvalue(self, family: Family[Any]) -> float:
        """Not adjusted for the other families."""
        return observed_pvalue(self._combination.families[self._families.index(family)])

    def family_pvalue(self, family: Family[Any]) -> float:
        """Against the best that any family finds in a resample."""
        scores = self._combination.families
        return float(rank_pvalues(scores[self._families.index(family), :1], scores.max(axis=0))[0])

    def witness(self, family: Family[Any]) -> Any:
        """That of the family's strongest statistic."""
        strongest = self._combination.within[self._families.index(family)][:, 0].argmax()
        return self.outcomes[family].statistics[strongest].witness()

    def adjusted_pvalues(self, family: Family[Any], values: Array) -> Array:
        """For values of the family's first statistic, allowing for everything that was tried."""
        return self._combination.adjusted_pvalues(self._families.index(family), values)
