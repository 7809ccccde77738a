"""A finding while it is being chosen."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.views import Panel
from ..reading.variable import Variable
from .sides import Sides


@dataclass(frozen=True, eq=False)
class Claim:
    """The fields of a `Finding`. Scores and pictures take memory, so they are made on demand.

    `way` is equal for claims that may share a finding. `undo` reweights the rows so that this
    difference is gone, and with it whatever follows from it. `aside` ends the sentence of a shared
    finding, to say which rows this claim leaves out.
    """

    kind: Kind
    variables: tuple[Variable, ...]
    pvalue: float
    size: float
    estimate: float
    interval: tuple[float, float]
    sentence: str
    scores: Callable[[], Array]
    panels: Callable[[], tuple[Panel, ...]]
    way: "Way | None" = None
    undo: Callable[[Sides], Sides] | None = None
    importance: tuple[float, ...] = ()
    weights: tuple[float, ...] = ()
    aside: str = ""

    @property
    def columns(self) -> set[int]:
        return {variable.column for variable in self.variables}

    def with_(self, **fields: Any) -> Self:
        return replace(self, **fields)

    def among(self, tries: float) -> Self:
        """With its p-value adjusted for so many claims that could have been made instead."""
        return replace(self, pvalue=min(1.0, self.pvalue * tries))


@dataclass(frozen=True)
class Way:
    """What columns must have in common to share a finding: the direction, and any detail."""

    rising: bool
    detail: str = ""
    # Whether an exact value of one sample is only nearly met in the other.
    noisy: bool = False


def share_gap(flags: Array, sides: Sides) -> tuple[float, tuple[float, float]]:
    """y's share less x's. Each sample may have missed a row or two, which widens the interval."""
    # Masses sum to 1 only up to rounding.
    gap = min(max(sides.gap(flags), -1.0), 1.0)
    low, high = sides.interval(gap, flags, math.hypot(*np.reciprocal(sides.rows)))
    return gap, (max(low, -1.0), min(high, 1.0))


def share_of(flags: Array, sides: Sides) -> tuple[float, tuple[float, float]]:
    """The same as a positive share, of the sample that has more."""
    gap, (low, high) = share_gap(flags, sides)
    return (gap, (max(low, 0.0), high)) if gap > 0 else (-gap, (max(-high, 0.0), -low))
