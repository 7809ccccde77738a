"""Means over one coordinate t of a uniform point, worked in logarithms so that none underflows."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, roots_legendre, xlog1py

from .._core.types import Array
from ._legendre import log_density_constant, log_polynomial, polynomial, roots

# Rounding hides this fraction of E|f|.
RESOLUTION = 1e-13
_FIRST_CELLS = 1024
_MAX_CELLS = 2**14
_MAX_ROUNDS = 60
# Lobatto's rule on [0, 1]. It has a node at each end, so no jump can hide beside one.
_NODES = (np.r_[-1, roots(6, 5), 1] + 1) / 2
_WEIGHTS = 1 / (56 * polynomial(7, 3, 2 * _NODES - 1) ** 2)


class Mean(NamedTuple):
    """E f and its error, both as fractions of E|f|, and log E|f|."""

    share: float
    error: float
    log_size: float


def adaptive_mean(signed_log: Callable[[Array], tuple[Array, Array]], dim: int) -> Mean:
    """E f(t), from the sign of f and log |f|. A cell is halved until its halves agree with it.

    Every tolerance is relative to E|f|, since a value of f counts only as far as mass lies there.
    """
    places = np.stack([_NODES, _NODES / 2, (1 + _NODES) / 2])

    def terms(cells: Array) -> Array:
        """(2, cells, 3, nodes): signs and logs, for each whole cell and for its halves."""
        starts, widths = cells.T[..., None, None]
        t = np.sin(starts + widths * places)
        signs, logs = (part.reshape(t.shape) for part in signed_log(t.ravel()))
        return np.stack([signs, logs + xlog1py(dim / 2 - 1, -t * t) + np.log(widths)])

    # Cells of latitude, in which the weight cos^(d−2) is bounded even on the circle.
    bulk = min(math.pi / 2, 8 / math.sqrt(dim)) * np.linspace(-1, 1, 65)
    edges = np.union1d(math.pi / 2 * np.linspace(-1, 1, _FIRST_CELLS + 1), bulk)
    cells = np.column_stack([edges[:-1], np.diff(edges)])
    known = terms(cells)
    for _ in range(_MAX_ROUNDS):
        if (peak := known[1].max()) == -np.inf:
            return Mean(0.0, 0.0, -math.inf)
        values = known[0] * np.exp(known[1] - peak) * _WEIGHTS
        parts, size = values[:, 1:].sum(axis=(1, 2)) / 2, np.abs(values[:, 1:]).sum() / 2
        errors = np.abs(parts - values[:, 0].sum(axis=1))
        unsettled = errors > RESOLUTION / _FIRST_CELLS * size
        if errors.sum() <= RESOLUTION * size or len(cells) > _MAX_CELLS or not unsettled.any():
            break
        left = cells[unsettled] * [1, 0.5]
        halves = np.vstack([left, left + left[:, 1:] * [1, 0]])
        cells = np.vstack([cells[~unsettled], halves])
        known = np.concatenate([known[:, ~unsettled], terms(halves)], axis=1)
    log_size = peak + math.log(size) + log_density_constant(dim)
    return Mean(float(parts.sum() / size), float(errors.sum() / size), float(log_size))


gauss_rule = functools.cache(roots_legendre)


@functools.cache
def _unit_rule(nodes: int) -> tuple[Array, Array]:
    points, weights = gauss_rule(nodes)
    angles = (points + 1) * math.pi / 4
    weights = weights * np.sin(2 * angles)
    return np.sin(angles) ** 2, weights / weights.sum()


def panel_rule(starts: Array, stops: Array, nodes: int) -> tuple[Array, Array]:
    """Nodes and weights on each panel, along a new last axis.

    It is Gauss's rule after the change of variable sin², which smooths a root at either end.
    """
    points, weights = _unit_rule(nodes)
    widths = (stops - starts)[..., None]
    return starts[..., None] + widths * points, widths * weights


def cosine_rule(edges: Array, power: int, nodes: int) -> tuple[Array, Array]:
    """Angles between the edges, and their probabilities under the density ∝ cos^power."""
    angles, weights = (part.ravel() for part in panel_rule(edges[:-1], edges[1:], nodes))
    weights = weights * np.exp(xlog1py(power / 2, -(np.sin(angles) ** 2)))
    return angles, weights / weights.sum()


def latitude_reach(power: int, deviations: float = 12) -> float:
    """An angle past which cos^power is under exp(−deviations² / 2)."""
    return min(math.pi / 2, deviations / math.sqrt(max(power, 1)))


def log_mean_squares(degree: int, dim: int) -> tuple[float, float]:
    """log E L² and log E‖∇L‖², by a Gauss rule that is exact for them. It makes no use of N."""
    t = roots(degree + 1, dim)
    log_sines = np.log1p(-t * t)
    # The weights are proportional to 1 / ((1 − t²) P′²), for the P whose roots are the nodes.
    log_weights = -log_sines - 2 * log_polynomial(degree, dim + 2, t)[1]
    log_weights -= logsumexp(log_weights)
    log_values = log_polynomial(degree, dim, t)[1]
    log_slopes = log_polynomial(degree - 1, dim + 2, t)[1]
    log_slopes += math.log(degree * (degree + dim - 2) / (dim - 1))
    return (
        float(logsumexp(log_weights + 2 * log_values)),
        float(logsumexp(log_weights + log_sines + 2 * log_slopes)),
    )
