"""The values that a finding's picture shows."""

from collections.abc import Sequence

import numpy as np

from ..._core.scaling import clipped
from ..._core.types import Array
from ..._reports.report import Summary
from ..._reports.sentences import called
from ..._reports.views import Scatter, View
from ..reading.variable import Variable
from . import wording
from .sides import Sides

# More points a side would hide one another.
_POINTS = 1000


def by_side(values: Array, sides: Sides) -> dict[str, Array]:
    pairs = zip(sides.split(values), sides.split(sides.weights), strict=True)
    return dict(zip("xy", (own[weights > 0] for own, weights in pairs), strict=True))


def histogram(
    variable: Variable, sides: Sides, marks: Sequence[float] = (), summary: Summary | None = None
) -> View:
    """A summary that is a centre is drawn too."""
    if variable.kind == "category":
        return View(called(variable.name), by_side(variable.values, sides), variable.levels)
    label, values, origin, unit = _axis(variable)
    view = View(label, by_side(values, sides), marks=tuple((m - origin) / unit for m in marks))
    if summary is None or summary.statistic not in ("median", "mean"):
        return view
    return view._replace(
        centres=(summary.statistic, (summary.x - origin) / unit, (summary.y - origin) / unit)
    )


def flag_shares(label: str, flags: Array, state: str, sides: Sides) -> View:
    return View(label, by_side(flags * 1.0, sides), ("", state))


def scatter(
    pair: Sequence[Variable], sides: Sides, marked: Array | None = None, diagonal: bool = False
) -> Scatter:
    (first, a, *_), (second, b, *_) = map(_axis, pair)
    points = np.column_stack([a, b])

    def thinned(rows: Array) -> Array:
        return rows[:: 1 + len(rows) // _POINTS]

    samples = {name: thinned(rows) for name, rows in by_side(points, sides).items()}
    ringed = None if marked is None else thinned(points[marked])
    return Scatter((first, second), samples, ringed, diagonal)


def _axis(variable: Variable) -> tuple[str, Array, float, float]:
    """The label, the values on it, and their origin and unit."""
    label, values = called(variable.name), clipped(variable.values)
    if variable.kind not in ("time", "duration") or np.isnan(values).all():
        return label, values, 0.0, 1.0
    low, high = np.nanmin(values), np.nanmax(values)
    unit, origin = wording.duration_unit((high - low) / 4), 0.0
    label = f"{label}, in {unit}"
    if variable.kind == "time":
        origin = wording.cut_between(variable, low, low - (high - low) / 4 - 1e-6)
        label += f" after {wording.value(variable, origin)}"
    return label, (values - origin) / wording.DURATIONS[unit], origin, wording.DURATIONS[unit]
