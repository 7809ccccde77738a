"""A confidence interval for W_p, averaged over some lines.

W_p^p is convex in the two laws, so on samples it is too high on average. Potentials that are fitted
on one half of the rows, and averaged over the other half, are too low on average. The interval runs
from below the second estimate to above the first, with room for rows that a sample missed.
"""

import math
from collections.abc import Callable

import numpy as np

from ..._core.samples import Sample, TwoSamples
from ..._core.threads import spans, thread_map
from ..._core.types import Array
from ..._formulas.transport import potentials
from ..._sums.line_transport import even_plan, line_plan
from .._control_variates import Mean
from .mean import RowMean, check_rows, sum_of_means, unseen_rows

# With no difference the two halves' estimates are correlated, which their variances do not show.
_CROSS_FIT_INFLATION = 1.5
_BATCH_LINES = 16
# A radius with this many rows beyond it counts as reached. More is safer, and widens W_p for p > 1.
_TAIL_ROWS = 5


def transport_interval(
    samples: TwoSamples,
    seen: TwoSamples,
    normals: Array,
    p: float,
    unit: float,
    plug_in: Mean,
    average: Callable[[Array], Mean],
    level: float,
    rng: np.random.Generator,
) -> tuple[float, float]:
    """`plug_in` is the `average` over the lines of (W_p / unit)^p.

    `seen` is the samples together with any rows that the lines were fitted on.
    """
    check_rows(samples.x.weights, samples.y.weights)
    unseen = _unseen_distance(samples, seen, normals, p, unit * plug_in.value ** (1 / p), level)
    if unseen == math.inf:
        return 0.0, math.inf
    x_order = rng.permutation(len(samples.x))
    y_order = x_order if samples.paired else rng.permutation(len(samples.y))
    halves = [samples.take(x_order[half::2], y_order[half::2]) for half in (0, 1)]
    with np.errstate(over="ignore", invalid="ignore"):
        (first, first_rows), (second, second_rows) = (
            _held_out(fit, held, normals / unit, p) for fit, held in (halves, halves[::-1])
        )
        _, variance, cumulant, freedom = np.add(first_rows, second_rows).tolist()
    if not math.isfinite(cumulant):
        raise ValueError(f"confidence_level cannot be met at p={p:g}: one row decides the distance")
    dual, rows = average((first + second) / 2), RowMean(0.0, variance / 4, cumulant / 8, freedom)
    below = rows.margins(level, (_CROSS_FIT_INFLATION - 1) * rows.variance + dual.error**2)[0]
    above = rows.margins(level, plug_in.error**2)[1]
    # In the larger of the two units no power overflows.
    larger = max(unit if plug_in.value + above else 0.0, unseen) or unit
    shrink, missed = min(unit / larger, 1) ** p, (unseen / larger) ** p
    low = shrink * min(dual.value, plug_in.value) - math.hypot(shrink * below, missed)
    high = shrink * plug_in.value + math.hypot(shrink * above, missed)
    return larger * max(low, 0) ** (1 / p), larger * high ** (1 / p)


def _unseen_distance(
    samples: TwoSamples, seen: TwoSamples, normals: Array, p: float, distance: float, level: float
) -> float:
    """The p-th root of what unseen rows could add to W_p^p, or take from it."""
    # At most d lines, on which a row's norm is the root mean square of all its projections.
    lines = np.transpose(np.linalg.qr(normals, mode="r")) / math.sqrt(len(normals))
    if samples.paired and (shifts := (seen.x.points - seen.y.points) @ lines).any():
        sides = [Sample((samples.x.points - samples.y.points) @ lines, samples.x.weights)]
        everything = np.vstack([shifts, np.zeros_like(shifts[:1])])
    else:
        # Offsets from a row are exactly 0 for its equals, which those from a rounded mean are not.
        origin = samples.x.points[0]
        sides = [Sample((s.points - origin) @ lines, s.weights) for s in (samples.x, samples.y)]
        everything = np.vstack([(s.points - origin) @ lines for s in (seen.x, seen.y)])
    candidates, reached = [], math.inf
    for side in sides:
        centre = side.weights @ side.points
        radii, extent = _radii(side.points - centre), _radii(everything - centre).max()
        candidates += unseen_rows(radii, side.weights, float(extent), level, p)
        reached = min(reached, np.sort(radii)[-min(_TAIL_ROWS, len(radii))])
    if not any(radius for _, radius in candidates):
        return math.inf
    if samples.paired and not shifts.any():
        # No pair has moved, so a missed one may go from one end of the rows to the other, at once.
        end = everything[_radii(everything - everything.mean(axis=0)).argmax()]
        width, reached = float(_radii(everything - end).max()), 0.0
        candidates = [rows._replace(radius=max(rows.radius, width)) for rows in candidates]
    # The mass moves by its radius, at the price of the longest move that the plan then makes.
    return max(
        float((mass * radius) ** (1 / p) * (max(radius - reached, 0) + distance) ** (1 - 1 / p))
        for mass, radius in candidates
    )


def _radii(offsets: Array) -> Array:
    """The rows' norms, in a unit in which no square overflows."""
    peak = float(np.abs(offsets).max()) or 1.0
    return peak * np.linalg.norm(offsets / peak, axis=1)


def _held_out(fit: TwoSamples, held: TwoSamples, normals: Array, p: float) -> tuple[Array, RowMean]:
    """E φ + E ψ on each line; and the same over all lines, as a mean over the rows."""
    even = even_plan(fit)

    def batch(lines: slice) -> tuple[list[float], Array, Array]:
        values, x_sums, y_sums = [], np.zeros(len(held.x)), np.zeros(len(held.y))
        projections = (normals[lines] @ s.points.T for s in (fit.x, fit.y, held.x, held.y))
        with np.errstate(over="ignore", invalid="ignore"):
            for x, y, held_x, held_y in zip(*projections, strict=True):
                x_rows, y_rows, _ = line_plan(fit, even, x, y)
                phi, psi = potentials(x[x_rows], y[y_rows], held_x, held_y, p)
                values.append(held.x.weights @ phi + held.y.weights @ psi)
                x_sums += phi / len(normals)
                y_sums += psi / len(normals)
        return values, x_sums, y_sums

    values, x_means, y_means = [], np.zeros(len(held.x)), np.zeros(len(held.y))
    for own, x_sums, y_sums in thread_map(batch, spans(len(normals), _BATCH_LINES)):
        values += own
        x_means, y_means = x_means + x_sums, y_means + y_sums
    return np.array(values), sum_of_means(held, x_means, y_means)
