"""W_p between two samples on each of m lines, with shapes that no value decides."""

from typing import NamedTuple

from .._core.namespaces import namespace
from .._core.types import Tensor
from .._formulas.transport import NEGLIGIBLE_MASS, increments, merged_plan
from ._frameworks import argsort, device_of, stop_gradient, take, widest_float
from ._gradients import guarded_power_mean
from ._inputs import Batch


class _Line(NamedTuple):
    """All (..., m, n): a sample's sorted projections, any given weights, and their order."""

    values: Tensor
    weights: Tensor | None
    order: Tensor


class _Plan(NamedTuple):
    """All (..., m, n_x + n_y): ranks of x and y, and the mass that moves between them.

    The order merges the two samples' cumulative weights.
    """

    x_ranks: Tensor
    y_ranks: Tensor
    masses: Tensor
    merging_order: Tensor


def line_distances(x: Batch, y: Batch, normals: Tensor, p: float) -> Tensor:
    """(..., m)."""
    xp, x_line, y_line = namespace(normals), _sorted(x, normals), _sorted(y, normals)
    plan = _plan(x_line, y_line)
    if plan is None or x_line.weights is None or y_line.weights is None:
        masses = None if plan is None else plan.masses
        return guarded_power_mean(abs(_shifts(x_line, y_line, plan)), masses, p)

    # At the ends of a line the plan can pair two weightless rows, but weight given to either would
    # go to the other sample's nearest row with weight. So an entry (i, j) costs c(i, j′) + c(i′, j)
    # − c(i′, j′), for those nearest rows. That changes only the gradient in a weight of 0.
    x_inner = _within_support(plan.x_ranks, x_line.weights)
    y_inner = _within_support(plan.y_ranks, y_line.weights)
    x_values, y_values = take(x_line.values, x_inner), take(y_line.values, y_inner)
    shifts = [
        take(x_line.values, plan.x_ranks) - y_values,
        x_values - take(y_line.values, plan.y_ranks),
        x_values - y_values,
    ]
    fixed = stop_gradient(plan.masses)
    masses = xp.concat([plan.masses, plan.masses - fixed, fixed - plan.masses], axis=-1)
    return guarded_power_mean(abs(xp.concat(shifts, axis=-1)), masses, p)


def line_gradients(x: Batch, y: Batch, normals: Tensor, p: float) -> Tensor:
    """(..., m, d): each distance's gradient in its normal."""
    xp, n_x = namespace(normals), x.points.shape[-2]
    x_line, y_line = _sorted(x, normals), _sorted(y, normals)
    plan = _plan(x_line, y_line)
    shifts = _shifts(x_line, y_line, plan)
    distances = guarded_power_mean(abs(shifts), None if plan is None else plan.masses, p)
    ratios = shifts / xp.where(distances == 0, 1.0, distances)[..., None]
    powers = xp.where(ratios == 0, 0.0, xp.copysign(abs(ratios) ** (p - 1), ratios))
    if plan is None:
        x_slopes = y_slopes = powers / n_x
    else:
        totals = xp.where(plan.masses > 0, plan.masses * powers, 0.0).cumsum(axis=-1)
        # A row's entries in the plan are consecutive, and end where its own level was merged in.
        totals = _unsorted(totals, plan.merging_order)
        x_slopes, y_slopes = increments(totals[..., :n_x]), increments(totals[..., n_x:])
    x_part = _unsorted(x_slopes, x_line.order) @ x.points
    return x_part - _unsorted(y_slopes, y_line.order) @ y.points


def _sorted(sample: Batch, normals: Tensor) -> _Line:
    values = normals @ sample.points.mT
    order, given = argsort(values), sample.given_weights
    weights = None if given is None else take(given[..., None, :], order)
    return _Line(take(values, order), weights, order)


def _plan(x: _Line, y: _Line) -> _Plan | None:
    """None where rank goes to rank, with equal masses."""
    xp, even = namespace(x.values), x.weights is None and y.weights is None
    if even and x.values.shape == y.values.shape:
        return None

    def weights_of(line: _Line) -> Tensor:
        if line.weights is not None:
            return line.weights
        # Ones add up without rounding. Without any weights, one plan serves every line.
        like = line.values[..., :1, :] if even else line.values
        return xp.ones_like(like, dtype=widest_float(like))

    x_weights, y_weights = weights_of(x), weights_of(y)
    x_ranks, y_ranks, masses, merging_order = merged_plan(
        x_weights.cumsum(axis=-1), y_weights.cumsum(axis=-1)
    )
    # A parallel cumulative sum can leave a speck of mass on a row that has no weight.
    specks = (take(x_weights, x_ranks) == 0) | (take(y_weights, y_ranks) == 0)
    masses = masses - xp.where(specks | (masses <= NEGLIGIBLE_MASS), stop_gradient(masses), 0.0)
    return _Plan(x_ranks, y_ranks, xp.astype(masses, x.values.dtype, copy=False), merging_order)


def _shifts(x: _Line, y: _Line, plan: _Plan | None) -> Tensor:
    if plan is None:
        return x.values - y.values
    return take(x.values, plan.x_ranks) - take(y.values, plan.y_ranks)


def _within_support(ranks: Tensor, weights: Tensor) -> Tensor:
    """Clipped to the first and the last rank that has weight."""
    xp, n = namespace(ranks), weights.shape[-1]
    index = xp.arange(n, device=device_of(ranks))
    first = xp.min(xp.where(weights > 0, index, n - 1), axis=-1, keepdims=True)
    last = xp.max(xp.where(weights > 0, index, 0), axis=-1, keepdims=True)
    return xp.minimum(xp.maximum(ranks, first), last)


def _unsorted(values: Tensor, order: Tensor) -> Tensor:
    return take(values, argsort(order))
