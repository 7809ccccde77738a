"""Wasserstein distances between projected samples, and their gradients in the projection."""

from collections.abc import Callable
from types import ModuleType

import numpy as np
from scipy.spatial.distance import cdist

from ._cdf_area import cdf_area
from ._parallel import spans, thread_map
from ._samples import Sample, TwoSamples
from ._types import Array

_MAX_TRANSPORT_PAIRS = 9_000_000
# Enough slices that projecting is a matrix product, not a pass over memory for each.
_BATCH_SLICES = 32
_BATCH_MIN_SIZE = 2**18
_BATCH_MAX_SIZE = 2**25
# Rounding in two cumulative sums leaves slivers of mass that a high power would magnify.
_SLIVER = 1e-14
# The largest cost that the transport solver is shown, in units of the plan's mean cost.
_HEADROOM = 1e3

# Rows of x, rows of y, and the mass that moves between them.
Plan = tuple[Array, Array, Array]


def _monotone_plan(x_levels: Array, y_levels: Array) -> Plan:
    """The optimal plan on a line, between sorted points with these cumulative masses."""
    levels = np.concatenate([x_levels, y_levels])
    # A stable sort merges the two runs in linear time.
    order = np.argsort(levels, kind="stable")
    masses = np.diff(levels[order], prepend=0) / x_levels[-1]
    moving = np.flatnonzero(masses > _SLIVER)
    source = order[moving]
    # Of the levels before this one, its own index counts those from its own side.
    x_rows = np.where(source < len(x_levels), source, moving - (source - len(x_levels)))
    y_rows = moving - x_rows
    return x_rows.clip(max=len(x_levels) - 1), y_rows.clip(max=len(y_levels) - 1), masses[moving]


def _even_plan(samples: TwoSamples) -> Plan | None:
    """Without weights one plan, between ranks, serves every slice."""
    if np.ptp(samples.x.weights) or np.ptp(samples.y.weights):
        return None
    n_x, n_y = len(samples.x), len(samples.y)
    if n_x == n_y:
        return np.arange(n_x), np.arange(n_y), samples.x.weights
    return _monotone_plan(np.arange(1, n_x + 1) * n_y, np.arange(1, n_y + 1) * n_x)


def _line_plan(samples: TwoSamples, even: Plan | None, x_line: Array, y_line: Array) -> Plan:
    x_order, y_order = np.argsort(x_line), np.argsort(y_line)
    if even is None:
        x_levels = samples.x.weights[x_order].cumsum()
        y_levels = samples.y.weights[y_order].cumsum()
        even = _monotone_plan(x_levels / x_levels[-1], y_levels / y_levels[-1])
    return x_order[even[0]], y_order[even[1]], even[2]


def _power_mean(lengths: Array, masses: Array, p: float) -> float:
    """(Σ mass · length^p)^(1/p), scaled so that no power overflows."""
    if p == 1:
        return float(np.dot(lengths, masses))
    longest = float(lengths.max()) or 1.0
    return longest * float(np.dot(np.divide(lengths, longest, dtype=float) ** p, masses)) ** (1 / p)


def _over_lines(
    samples: TwoSamples,
    normals: Array,
    function: Callable[[Array, Array], Array],
    progress: bool = False,
) -> Array:
    """Apply a function to batches of contiguous (k, n) projections of x and of y."""
    longest = max(len(samples.x), len(samples.y))
    size = max(_BATCH_MIN_SIZE // longest, min(_BATCH_SLICES, _BATCH_MAX_SIZE // longest), 1)
    # Even batches, in even number, keep a pair of threads busy to the end.
    batches = -(-len(normals) // size)
    size = -(-len(normals) // (batches + (batches > 1) * (batches % 2)))

    def run(batch: slice) -> Array:
        block = normals[batch].astype(samples.x.points.dtype)
        return function(block @ samples.x.points.T, block @ samples.y.points.T)

    return np.concatenate(list(thread_map(run, spans(len(normals), size), progress)))


def line_distances(samples: TwoSamples, normals: Array, p: float, progress: bool = False) -> Array:
    """W_p along each of the (m, d) normals."""
    even = _even_plan(samples)
    weights = None if even else (samples.x.weights, samples.y.weights)

    def distance(x_line: Array, y_line: Array) -> float:
        if p == 1 and (area := cdf_area(x_line, y_line, weights)) is not None:
            return area
        if even is None:
            x_rows, y_rows, masses = _line_plan(samples, None, x_line, y_line)
        else:
            x_line.sort()
            y_line.sort()
            x_rows, y_rows, masses = even
        if even is None or len(x_line) != len(y_line):
            x_line, y_line = x_line[x_rows], y_line[y_rows]
        x_line -= y_line
        return _power_mean(np.abs(x_line, out=x_line), masses, p)

    return _over_lines(samples, normals, lambda x, y: np.array(list(map(distance, x, y))), progress)


def _pulls(samples: TwoSamples, plan: Plan, shifts: Array, p: float) -> tuple[float, Array, Array]:
    """W_p, and its (q, n) derivatives in the projected rows of x and of y, from (q, k) shifts."""
    x_rows, y_rows, masses = plan
    lengths = np.abs(shifts[0]) if len(shifts) == 1 else np.linalg.norm(shifts, axis=0)
    value = _power_mean(lengths, masses, p)
    forces = shifts / np.where(lengths > 0, lengths, 1) * masses
    if p != 1:
        forces *= (lengths / (value or 1.0)) ** (p - 1)
    x_pulls = np.array([np.bincount(x_rows, force, len(samples.x)) for force in forces])
    y_pulls = np.array([np.bincount(y_rows, force, len(samples.y)) for force in forces])
    return value, x_pulls, y_pulls


def _slopes(samples: TwoSamples, pulls: list[tuple[float, Array, Array]]) -> Array:
    """For each projection its value, then its flattened gradient."""
    values, x_pulls, y_pulls = zip(*pulls, strict=True)

    def pulled(sample: Sample, parts: tuple[Array, ...]) -> Array:
        return np.vstack(parts, dtype=sample.points.dtype) @ sample.points

    gradients = pulled(samples.x, x_pulls) - pulled(samples.y, y_pulls)
    return np.column_stack([values, gradients.reshape(len(values), -1)])


def line_slopes(samples: TwoSamples, normals: Array, p: float) -> Array:
    even = _even_plan(samples)

    def pulls(x_line: Array, y_line: Array) -> tuple[float, Array, Array]:
        plan = _line_plan(samples, even, x_line, y_line)
        return _pulls(samples, plan, (x_line[plan[0]] - y_line[plan[1]])[None], p)

    return _over_lines(samples, normals, lambda x, y: _slopes(samples, list(map(pulls, x, y))))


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
        x_rows, y_rows = np.nonzero(flows > _SLIVER)
        lengths, masses = distances[x_rows, y_rows], flows[x_rows, y_rows]
        value = _power_mean(lengths, masses, p)
        if lengths.max() > ceiling:
            ceiling, headroom = ceiling * 10 ** (1 / p), headroom * 10
        elif 0 < value < ceiling * (headroom * _HEADROOM) ** (-1 / p):
            ceiling = value * headroom ** (1 / p)
        else:
            return x_rows, y_rows, masses


def frame_slopes(samples: TwoSamples, frames: Array, p: float, progress: bool = False) -> Array:
    """For each (q, d) frame, W_p by exact transport, then its flattened gradient."""

    def solve(frame: Array) -> Array:
        x, y = samples.x.points @ frame.T, samples.y.points @ frame.T
        plan = _optimal_plan(samples, cdist(x, y), p)
        return _slopes(samples, [_pulls(samples, plan, (x[plan[0]] - y[plan[1]]).T, p)])

    return np.vstack(list(thread_map(solve, list(frames), progress)))
