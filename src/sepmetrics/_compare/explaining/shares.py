"""The parts of any edit that is about the share of some rows."""

import math

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import called, percentage_points
from ..reading.variable import Variable
from . import panels
from .edit import Edit, Way
from .information import flag_information
from .laws import Law, size_of
from .sides import Sides, two_sided
from .summaries import quoted_shares, summary_of

# Shares are of all the rows, unless missing entries change their gap by this much.
_DISTORTED = 0.25


def share_gap(flags: Array, sides: Sides) -> tuple[float, tuple[float, float]]:
    """y's share less x's. Each sample may have missed a row or two, which widens the interval."""
    # Masses sum to 1 only up to rounding.
    gap = min(max(sides.gap(flags), -1.0), 1.0)
    low, high = sides.interval(gap, flags, math.hypot(*np.reciprocal(sides.rows)))
    return gap, (max(low, -1.0), min(high, 1.0))


def excess_share(flags: Array, sides: Sides) -> tuple[float, tuple[float, float]]:
    """The same as a positive share, of the sample that has more."""
    gap, (low, high) = share_gap(flags, sides)
    return (gap, (max(low, 0.0), high)) if gap > 0 else (-gap, (max(-high, 0.0), -low))


def flag_size(flags: Array, sides: Sides) -> float:
    x, y = (Law(np.array([0.0, 1.0]), np.array([1 - p, p]), 1) for p in sides.means(flags))
    return size_of(x.where(x.masses > 1e-12), y.where(y.masses > 1e-12))


def shown_rows(variable: Variable, flags: Array, sides: Sides) -> tuple[Sides, str]:
    """The rows among which the share of some values is given, and the words that say so."""
    present = sides.where(~np.isnan(variable.values))
    if abs(sides.gap(flags) - present.gap(flags)) <= _DISTORTED * abs(present.gap(flags)):
        return sides, ""
    return present, ", missing entries aside"


def share_edit(kind: Kind, variable: Variable, flags: Array, state: str, sides: Sides) -> Edit:
    """The variable is in that state where the flags are set."""
    known = sides if kind is Kind.MISSING else sides.within(~np.isnan(variable.values))
    shown, aside = (sides, "") if kind is Kind.MISSING else shown_rows(variable, flags, sides)
    (gap, interval), summary = share_gap(flags, shown), summary_of("share", flags, shown)
    name = called(variable.name)
    sentence = f"{name} is {state} in {quoted_shares(summary)}{aside}"
    if abs(gap - (summary.y - summary.x)) > _DISTORTED * abs(gap):
        way = "more" if gap > 0 else "less"
        sentence += f"; among like rows it is {way} common in y, by {percentage_points(gap)}"
    return Edit(
        kind=kind,
        variables=(variable,),
        pvalue=two_sided(known.z(flags)),
        information=flag_information(flags, known) * known.share_of(sides),
        size=flag_size(flags, known),
        estimate=gap,
        interval=interval,
        sentence=sentence,
        summary=summary,
        scores=lambda: flags * math.copysign(1, gap),
        panels=lambda: (panels.flag_shares(name, flags, state, shown),),
        way=Way(gap > 0, state),
        aside=aside,
    )
