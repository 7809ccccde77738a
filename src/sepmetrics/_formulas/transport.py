"""Transport plans on a line, and the cost of a plan."""

import numpy as np

from .._core.types import Array

# Rounding in two cumulative sums leaves specks of mass that a high power would magnify.
NEGLIGIBLE_MASS = 1e-14

# Rows of x, rows of y, and the mass that moves between them.
Plan = tuple[Array, Array, Array]


def monotone_plan(x_levels: Array, y_levels: Array) -> Plan:
    """The optimal plan on a line, between sorted points with these cumulative masses."""
    levels = np.concatenate([x_levels, y_levels])
    # A stable sort merges the two runs in linear time.
    order = np.argsort(levels, kind="stable")
    masses = np.diff(levels[order], prepend=0) / x_levels[-1]
    moving = np.flatnonzero(masses > NEGLIGIBLE_MASS)
    source = order[moving]
    # Of the levels before this one, its own index counts those from its own side.
    x_rows = np.where(source < len(x_levels), source, moving - (source - len(x_levels)))
    y_rows = moving - x_rows
    return x_rows.clip(max=len(x_levels) - 1), y_rows.clip(max=len(y_levels) - 1), masses[moving]


def power_mean(lengths: Array, masses: Array, p: float) -> float:
    """(Σ mass · length^p)^(1/p), scaled so that no power overflows."""
    if p == 1:
        return float(np.dot(lengths, masses))
    longest = float(lengths.max()) or 1.0
    return longest * float(np.dot(np.divide(lengths, longest, dtype=float) ** p, masses)) ** (1 / p)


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
