"""Plain summaries of the rows as they were given, which a reader can recompute with pandas."""

import math
from collections.abc import Callable

import numpy as np

from ..._core.types import Array
from ..._reports.report import Summary
from ..._reports.sentences import percents
from ..reading.variable import Variable
from . import wording
from .sides import Sides

# The share of a sample at its median from which the mean is quoted.
_TIED = 0.15


def _deviation(values: Array) -> float:
    """In units of the largest value, no square overflows."""
    unit = np.abs(values).max() or 1.0
    return float(unit * np.std(values / unit, ddof=1)) if len(values) > 1 else math.nan


_STATISTICS: dict[str, Callable[[Array], float]] = {
    "median": np.median,
    "mean": np.mean,
    "share": np.mean,
    "sd": _deviation,
    "iqr": lambda values: np.ptp(np.quantile(values, [0.25, 0.75])),
}
NAMES = {
    "median": "median",
    "mean": "mean",
    "sd": "standard deviation",
    "iqr": "interquartile range",
}


def summary_of(statistic: str, values: Array, sides: Sides) -> Summary:
    """Without weights. Missing values are skipped."""
    parts = (own[~np.isnan(own)] for own in sides.spoken_of(values * 1.0))
    with np.errstate(invalid="ignore", over="ignore"):
        x, y = (float(_STATISTICS[statistic](own)) if len(own) else math.nan for own in parts)
    return Summary(statistic, x, y)


def centre_of(values: Array, sides: Sides) -> Summary:
    """The medians; or the means, where so many rows tie at a median that it hides the change."""
    median = summary_of("median", values, sides)
    tied = min(
        np.mean(own == middle)
        for own, middle in zip(sides.spoken_of(values), median[1:], strict=True)
    )
    mean = summary_of("mean", values, sides) if median.x == median.y or tied > _TIED else median
    # One sentinel or far entry can turn a mean round.
    return mean if (mean.y - mean.x) * (median.y - median.x) >= 0 else median


def quoted(variable: Variable, summary: Summary, subject: str = "its {}") -> str:
    x, y = wording.summaries(variable, summary)
    return f"{subject.replace('{}', NAMES[summary.statistic], 1)} is {y} in y, against {x} in x"


def quoted_shares(summary: Summary) -> str:
    x, y = percents(summary.x, summary.y)
    return f"{y} of y, against {x} of x"


def in_one_side(summary: Summary) -> str:
    own, other = "yx" if summary.y > summary.x else "xy"
    if min(summary.x, summary.y) > 0:
        return f"in {quoted_shares(summary)}"
    return f"in {percents(max(summary.x, summary.y))[0]} of {own}, and never in {other}"


def column_summary(variable: Variable, sides: Sides) -> tuple[str, str, str]:
    """For a table of the columns: what is summarised, and its value in x and in y."""
    missing = summary_of("share", np.isnan(variable.values), sides)
    if max(missing.x, missing.y) < 1 and variable.kind != "category":
        centre = centre_of(variable.values, sides)
        x, y = wording.summaries(variable, centre)
    elif max(missing.x, missing.y) < 1:
        cells = sides.spoken_of(np.nan_to_num(variable.values + 1).astype(np.intp))
        shares = np.array(
            [np.bincount(c, minlength=len(variable.levels) + 1) / len(c) for c in cells]
        )
        level = int(np.ptp(shares[:, 1:], axis=0).argmax())
        x, y = percents(*shares[:, 1 + level])
    else:
        x, y = percents(missing.x, missing.y)
        return "share missing", x, y
    if missing.x or missing.y:
        x, y = (
            f"{own} ({gap} missing)"
            for own, gap in zip((x, y), percents(*missing[1:]), strict=True)
        )
    if variable.kind == "category":
        return f"share of {wording.value(variable, level)}", x, y
    return centre.statistic, x, y
