"""W_p between two samples on each of m lines, with shapes that no value decides."""

from typing import NamedTuple

from .._core.namespaces import namespace
from .._core.types import Tensor
from .._formulas.transport import NEGLIGIBLE_MASS, increments, merged_plan
from ._frameworks import argsort, stop_gradient, take
from ._gradients import power_mean
from ._inputs import Sample


class _Plan(NamedTuple):
    """All (..., m, ·). The orders sort x, sort y, and merge their cumulative weights.

    Where rank goes to rank, the masses are equal and nothing is merged: both are None.
    """

    shifts: Tensor
    masses: Tensor | None
    x_order: Tensor
    y_order: Tensor
    merging_order: Tensor | None


def centred(x: Sample, y: Sample) -> tuple[Sample, Sample]:
    """A common shift changes no distance, and far from 0 the projections would lose digits."""
    centre = stop_gradient(x.mean(x.points) + y.mean(y.points)) / 2
    return x._replace(points=x.points - centre), y._replace(points=y.points - centre)


def line_distances(x: Sample, y: Sample, normals: Tensor, p: float) -> Tensor:
    """(..., m)."""
    plan = _plan(x, y, normals)
    return power_mean(abs(plan.shifts), plan.masses, p)


def line_gradients(x: Sample, y: Sample, normals: Tensor, p: float) -> Tensor:
    """(..., m, d): each distance's gradient in its normal."""
    xp, plan, n_x = namespace(normals), _plan(x, y, normals), x.points.shape[-2]
    distances = power_mean(abs(plan.shifts), plan.masses, p)
    ratios = plan.shifts / xp.where(distances == 0, 1.0, distances)[..., None]
    powers = xp.where(ratios == 0, 0.0, xp.copysign(abs(ratios) ** (p - 1), ratios))
    if plan.masses is None:
        x_slopes = y_slopes = powers / n_x
    else:
        totals = xp.where(plan.masses > 0, plan.masses * powers, 0.0).cumsum(axis=-1)
        # A row's entries in the plan are consecutive, and end where its own level was merged in.
        totals = _unsorted(totals, plan.merging_order)
        x_slopes, y_slopes = increments(totals[..., :n_x]), increments(totals[..., n_x:])
    x_part = _unsorted(x_slopes, plan.x_order) @ x.points
    return x_part - _unsorted(y_slopes, plan.y_order) @ y.points


def _plan(x: Sample, y: Sample, normals: Tensor) -> _Plan:
    xp, weighted = namespace(normals), x.weighted or y.weighted

    def in_order(sample: Sample) -> tuple[Tensor, Tensor]:
        lines = normals @ sample.points.mT
        order = argsort(lines)
        return take(lines, order), order

    (x_lines, x_order), (y_lines, y_order) = in_order(x), in_order(y)
    if not weighted and x_lines.shape == y_lines.shape:
        return _Plan(x_lines - y_lines, None, x_order, y_order, None)

    x_weights, y_weights = x.weights[..., None, :], y.weights[..., None, :]
    if weighted:
        x_weights, y_weights = take(x_weights, x_order), take(y_weights, y_order)
    else:
        # One plan, between ranks, serves every line. Ones add up without rounding.
        x_weights, y_weights = xp.ones_like(x_weights), xp.ones_like(y_weights)
    x_levels, y_levels = x_weights.cumsum(axis=-1), y_weights.cumsum(axis=-1)
    x_rows, y_rows, masses, merging_order = merged_plan(
        x_levels / x_levels[..., -1:], y_levels / y_levels[..., -1:]
    )
    # A parallel cumulative sum can leave a speck of mass on a row that has no weight.
    specks = (take(x_weights, x_rows) == 0) | (take(y_weights, y_rows) == 0)
    masses = masses - xp.where(specks | (masses <= NEGLIGIBLE_MASS), stop_gradient(masses), 0.0)
    shifts = take(x_lines, x_rows) - take(y_lines, y_rows)
    return _Plan(shifts, masses, x_order, y_order, merging_order)


def _unsorted(values: Tensor, order: Tensor) -> Tensor:
    return take(values, argsort(order))
