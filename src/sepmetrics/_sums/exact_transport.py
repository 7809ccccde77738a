"""Wasserstein distances between samples projected on subspaces, by POT's exact solver."""

from types import ModuleType

import numpy as np
import scipy

from .._core.samples import TwoSamples
from .._core.threads import thread_map
from .._core.types import Array
from .._formulas.transport import NEGLIGIBLE_MASS, Plan
from .line_transport import plan_cost, projection_gradients, row_gradients

_MAX_TRANSPORT_PAIRS = 9_000_000
# The largest cost that the transport solver is shown, in units of the plan's mean cost.
_HEADROOM = 1e3


def check_transport(samples: TwoSamples) -> None:
    if len(samples.x) * len(samples.y) > _MAX_TRANSPORT_PAIRS:
        raise ValueError(
            f"subspace_dim > 1 solves exact transport, limited to {_MAX_TRANSPORT_PAIRS:,} pairs "
            f"of rows; x and y have {len(samples.x):,} × {len(samples.y):,}: subsample them, or "
            "use subspace_dim=1"
        )
    _pot()


def _pot() -> ModuleType:
    try:
        import ot
    except ImportError as error:
        raise ImportError(
            "subspace_dim > 1 needs POT, the `transport` extra: run `pip install POT`, or "
            "`pip install '.[transport]'` in a clone of sepmetrics"
        ) from error
    return ot


def _optimal_plan(samples: TwoSamples, distances: Array, p: float) -> Plan:
    """Exact transport. The solver sees no cost far below its largest, so long moves are clipped.

    Clipping only lowers costs, so a best plan that makes no clipped move is best without it too.
    """
    ceiling, headroom = distances.max() or 1.0, _HEADROOM
    while True:
        costs = np.minimum(distances, ceiling)
        costs /= ceiling
        costs **= p
        flows, log = _pot().emd(
            samples.x.weights, samples.y.weights, costs, numItermax=10**9, log=True
        )
        if log["warning"]:
            raise RuntimeError(f"exact transport failed: {log['warning']}")
        x_rows, y_rows = np.nonzero(flows > NEGLIGIBLE_MASS)
        lengths, masses = distances[x_rows, y_rows], flows[x_rows, y_rows]
        value = plan_cost(lengths, masses, p)
        if lengths.max() > ceiling:
            ceiling, headroom = ceiling * 10 ** (1 / p), headroom * 10
        elif 0 < value < ceiling * (headroom * _HEADROOM) ** (-1 / p):
            ceiling = value * headroom ** (1 / p)
        else:
            return x_rows, y_rows, masses


def frame_gradients(
    samples: TwoSamples, frames: Array, p: float, progress: bool = False
) -> tuple[Array, Array]:
    """W_p on each (q, d) frame, and its gradient."""

    def solve(frame: Array) -> tuple[float, Array]:
        x, y = samples.x.points @ frame.T, samples.y.points @ frame.T
        plan = _optimal_plan(samples, scipy.spatial.distance.cdist(x, y), p)
        by_rows = row_gradients(samples, plan, (x[plan[0]] - y[plan[1]]).T, p)
        return by_rows.value, projection_gradients(samples, [by_rows])

    values, gradients = zip(*thread_map(solve, list(frames), progress), strict=True)
    return np.array(values), np.array(gradients)
