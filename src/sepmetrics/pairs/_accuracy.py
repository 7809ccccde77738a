"""Six digits or an error: panels for a density, peaks of a function, and the check on both."""

from collections.abc import Callable

import numpy as np

from .._core.types import Array
from ..sphere._quadrature import panel_rule

# Each try multiplies every grid and every rule by one of these.
_FINENESS = (1.0, 1.4, 2.0, 2.8, 4.0)
_AGREEMENT = 4e-7
_NODES = 20
# The error of one panel, as a share of the whole mass.
_PANEL_ERROR = 1e-13
_MAX_ROUNDS, _MAX_CELLS, _MAX_PANELS = 60, 2**14, 400
_CLIMBED_PEAKS, _CLOSER_ROUNDS = 3, 4


class InexactError(ValueError):
    """The value cannot be given to six digits."""


def settled(what: str, compute: Callable[[float], float], rounding: float) -> float:
    """`compute(fineness)`, once two tries agree. A value within `rounding` of 0 is 0."""
    value = compute(_FINENESS[0])
    for fineness in _FINENESS[1:]:
        previous, value = value, compute(fineness)
        if max(previous, value) <= rounding:
            return 0.0
        if abs(value - previous) <= _AGREEMENT * value:
            return value
        if abs(value - previous) <= rounding / 100:
            break
    lost = abs(value - previous) <= rounding
    cause = (
        "it is too small beside rounding" if lost else "the laws or the activation are too rough"
    )
    raise InexactError(
        f"{what} is about {value:.3g}, but cannot be computed to six digits, since {cause}"
    )


def panels(name: str, densities: Callable[[Array], Array], edges: Array) -> Array:
    """Edges of a few panels, on each of which Gauss's rule integrates all the `densities`.

    Cells are halved until that changes nothing, and then joined while it stays so. A kink or a jump
    thus ends up at an edge. Cells without mass are dropped from both ends.
    """

    def masses(starts: Array, stops: Array) -> Array:
        places, weights = panel_rule(starts, stops, _NODES)
        with np.errstate(over="ignore", invalid="ignore"):
            return (densities(places) * weights).sum(axis=-1)

    for _ in range(_MAX_ROUNDS):
        starts, stops, middles = edges[:-1], edges[1:], (edges[:-1] + edges[1:]) / 2
        fine = masses(starts, middles) + masses(middles, stops)
        if not np.isfinite(totals := fine.sum(axis=1, keepdims=True)).all():
            break
        unsettled = (np.abs(masses(starts, stops) - fine) > _PANEL_ERROR * totals).any(axis=0)
        if not unsettled.any():
            if len(joined := _joined(masses, edges, fine / totals, totals)) <= _MAX_PANELS:
                return joined
            break
        if len(edges := np.union1d(edges, middles[unsettled])) > _MAX_CELLS:
            break
    raise InexactError(
        f"{name} cannot be integrated to six digits: a density is unbounded, too concentrated or "
        "too rough"
    )


def _joined(
    masses: Callable[[Array, Array], Array], edges: Array, shares: Array, totals: Array
) -> Array:
    first, last = np.flatnonzero(shares.max(axis=0) > 1e-7 * _PANEL_ERROR)[[0, -1]]
    kept = [first]
    while (start := kept[-1]) <= last and len(kept) <= _MAX_PANELS:
        stops = edges[start + 1 : last + 2]
        sums = shares[:, start : last + 1].cumsum(axis=1)
        errors = np.abs(masses(np.full_like(stops, edges[start]), stops) / totals - sums).max(
            axis=0
        )
        kept.append(start + max(1, int(np.argmax(np.append(errors, 1) > 2 * _PANEL_ERROR))))
    return edges[kept]


def turning_points(values: Array, rounding: float = 0.0) -> Array:
    """The indices of the inner maxima and minima that stand out from rounding."""
    steps = np.diff(values)
    clear = np.maximum(np.abs(steps[:-1]), np.abs(steps[1:])) > rounding
    return 1 + np.flatnonzero(clear & (np.sign(steps[:-1]) != np.sign(steps[1:])))


def closer_where_flat(
    function: Callable[[Array], Array], places: Array, rounding: float
) -> tuple[Array, Array]:
    """A grid and the values on it, with more places where the slope comes nearest to 0.

    Two turning points can hide there within one cell.
    """
    values = function(places)
    for _ in range(_CLOSER_ROUNDS):
        steps, widths = np.abs(np.diff(values)), np.diff(places)
        slopes, changes = np.r_[np.inf, steps / widths, np.inf], np.pad(steps, 1)
        flat = slopes[1:-1] < np.minimum(slopes[:-2], slopes[2:])
        flat &= np.maximum(changes[:-2], changes[2:]) > rounding
        if not len(cells := np.flatnonzero(np.convolve(flat, np.ones(3), "same"))):
            break
        middles = places[cells] + widths[cells] / 2
        places = np.insert(places, cells + 1, middles)
        values = np.insert(values, cells + 1, function(middles))
    return places, values


def climbed(
    function: Callable[[Array], Array], places: Array, values: Array, turns: Array, rounds: int
) -> tuple[Array, Array]:
    """The places and values of these turning points, refined by successive parabolas.

    SciPy's optimisers take one bracket at a time, and here one call of `function` serves them all.
    """
    x, y = (own[turns[:, None] + [-1, 0, 1]] for own in (places, values))
    signs, each = np.sign(y @ [-1, 2, -1])[:, None], np.arange(len(turns))[:, None]
    for _ in range(rounds if len(turns) else 0):
        (left, right), (rise, fall) = np.diff(x).T, (signs * (y[:, 1:2] - y[:, ::2])).T
        bend = 2 * (rise * right + fall * left)
        shift = (rise * right**2 - fall * left**2) / np.where(bend > 0, bend, np.inf)
        # A step of no length would learn nothing.
        least = 1e-3 * np.where(right > left, right, -left)
        shift = np.where(np.abs(shift) < np.abs(least), least, shift)
        trials = x[:, 1:2] + shift[:, None] * [1, 1.9]
        x, y = np.hstack([x, trials]), np.hstack([y, function(trials.ravel()).reshape(-1, 2)])
        order = x.argsort(axis=1)
        x, y = x[each, order], y[each, order]
        around = (signs * y)[:, 1:4].argmax(axis=1)[:, None] + [0, 1, 2]
        x, y = x[each, around], y[each, around]
    return x[:, 1], y[:, 1]


def largest(function: Callable[[Array], Array], places: Array, rounds: int) -> float:
    """max |f|, from the highest few peaks on a grid."""
    sizes = np.abs(function(places))
    turns = turning_points(sizes, 1e-9 * sizes.max())
    peaks = turns[(sizes[turns] >= sizes[turns - 1]) & (sizes[turns] > sizes.max() / 2)]
    peaks = peaks[np.argsort(-sizes[peaks])[:_CLIMBED_PEAKS]]
    heights = climbed(lambda own: np.abs(function(own)), places, sizes, peaks, rounds)[1]
    return float(heights.max(initial=sizes.max()))
