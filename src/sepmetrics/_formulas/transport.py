"""Transport plans on a line, and their potentials."""

import numpy as np

from .._core.namespaces import namespace
from .._core.types import Array, Tensor

# Rounding in two cumulative sums leaves specks of mass that a high power would magnify.
NEGLIGIBLE_MASS = 1e-14

# Rows of x, rows of y, and the mass that moves between them.
Plan = tuple[Array, Array, Array]


def increments(totals: Tensor) -> Tensor:
    """The inverse of a cumulative sum over the last axis."""
    return namespace(totals).concat([totals[..., :1], totals[..., 1:] - totals[..., :-1]], axis=-1)


def merged_plan(x_levels: Tensor, y_levels: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The optimal plan on a line, between sorted points with these cumulative weights.

    It has an entry for every level, some without mass. The fourth result is the order that merges
    the levels, those of x first.
    """
    xp, n_x, n_y = namespace(x_levels), x_levels.shape[-1], y_levels.shape[-1]
    # Equal shares of whole numbers stay equal in a product. A quotient could part them.
    x_levels, y_levels = x_levels * y_levels[..., -1:], y_levels * x_levels[..., -1:]
    levels = xp.concat([x_levels, y_levels], axis=-1)
    # A stable sort merges the two runs in linear time.
    of_x = xp.argsort(levels, axis=-1, stable=True) < n_x

    def rows(own: Tensor, n: int) -> Tensor:
        """How many of a side's levels come before each entry."""
        counts = own.cumsum(axis=-1)
        return (counts - xp.astype(own, counts.dtype)).clip(max=n - 1)

    x_rows, y_rows = rows(of_x, n_x), rows(~of_x, n_y)
    # Not the sort's own order: a parallel cumulative sum can swap a side's tied levels.
    order = xp.where(of_x, x_rows, n_x + y_rows)
    masses = increments(xp.take_along_axis(levels, order, axis=-1))
    return x_rows, y_rows, masses / x_levels[..., -1:], order


def monotone_plan(x_levels: Array, y_levels: Array) -> Plan:
    """The entries of `merged_plan` that move mass."""
    x_rows, y_rows, masses, _ = merged_plan(x_levels, y_levels)
    moving = np.flatnonzero(masses > NEGLIGIBLE_MASS)
    return x_rows[moving], y_rows[moving], masses[moving]


def potentials(x_path: Array, y_path: Array, x: Array, y: Array, p: float) -> tuple[Array, Array]:
    """Kantorovich's φ(x) and ψ(y), for the monotone plan that moves x_path[k] to y_path[k].

    φ(x) + ψ(y) ≤ |x − y|^p at any x and y, with equality on the plan. So E φ + E ψ is at most
    W_p^p between any two laws. Beyond the plan's ends both go on in a straight line.
    """

    def cost(shift: Array) -> Array:
        return abs(shift) ** p

    def beyond(points: Array, inside: Array) -> Array:
        ends = np.sign(shifts[[0, -1]]) * p * abs(shifts[[0, -1]]) ** (p - 1)
        return (points - inside) * np.where(points < inside, *ends)

    shifts = x_path - y_path
    costs = cost(shifts)
    phi = np.append(0, np.cumsum(cost(x_path[1:] - y_path[:-1]) - costs[:-1]))
    x_inside, y_inside = x.clip(x_path[0], x_path[-1]), y.clip(y_path[0], y_path[-1])
    i, j = np.searchsorted(x_path, x_inside, "right") - 1, np.searchsorted(y_path, y_inside)
    return (
        (phi - costs)[i] + cost(x_inside - y_path[i]) + beyond(x, x_inside),
        cost(x_path[j] - y_inside) - phi[j] - beyond(y, y_inside),
    )
