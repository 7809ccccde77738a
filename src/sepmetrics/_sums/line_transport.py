"""Wasserstein distances between samples projected on lines, and their gradients."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._core.samples import Sample, TwoSamples
from .._core.threads import Value, spans, thread_map
from .._core.types import Array
from .._formulas.power_mean import power_mean
from .._formulas.transport import Plan, monotone_plan
from .binned import binned_distance
from .compiled import INSTRUCTION_SETS

# Enough slices that projecting is a matrix product, not a pass over memory for each.
_BATCH_SLICES = 32
_BATCH_MIN_SIZE = 2**18
_BATCH_MAX_SIZE = 2**25


def plan_cost(lengths: Array, masses: Array, p: float) -> float:
    """`power_mean`, which for p = 1 is one product."""
    if p == 1:
        return float(np.dot(lengths, masses))
    longest = float(lengths.max()) or 1.0
    return longest * float(power_mean(np.divide(lengths, longest, dtype=float), masses, p))


def even_plan(samples: TwoSamples) -> Plan | None:
    """Without weights one plan, between ranks, serves every slice."""
    if np.ptp(samples.x.weights) or np.ptp(samples.y.weights):
        return None
    n_x, n_y = len(samples.x), len(samples.y)
    if n_x == n_y:
        return np.arange(n_x), np.arange(n_y), samples.x.weights
    return monotone_plan(np.arange(1, n_x + 1), np.arange(1, n_y + 1))


def line_plan(samples: TwoSamples, even: Plan | None, x_line: Array, y_line: Array) -> Plan:
    x_order, y_order = np.argsort(x_line), np.argsort(y_line)
    if even is None:
        x_levels = samples.x.weights[x_order].cumsum()
        y_levels = samples.y.weights[y_order].cumsum()
        even = monotone_plan(x_levels, y_levels)
    return x_order[even[0]], y_order[even[1]], even[2]


def over_lines(
    samples: TwoSamples,
    normals: Array,
    function: Callable[[Array, Array], Value],
    progress: bool = False,
) -> list[Value]:
    """Apply a function to batches of contiguous (k, n) projections of x and of y."""
    longest = max(len(samples.x), len(samples.y))
    slices = max(_BATCH_SLICES, samples.dim // 2)
    size = max(_BATCH_MIN_SIZE // longest, min(slices, _BATCH_MAX_SIZE // longest), 1)
    # Even batches, in even number, keep a pair of threads busy to the end.
    batches = -(-len(normals) // size)
    size = -(-len(normals) // (batches + (batches > 1) * (batches % 2)))

    def run(batch: slice) -> Value:
        block = normals[batch].astype(samples.x.points.dtype)
        return function(block @ samples.x.points.T, block @ samples.y.points.T)

    return list(thread_map(run, spans(len(normals), size), progress))


def line_distances(samples: TwoSamples, normals: Array, p: float, progress: bool = False) -> Array:
    """W_p along each of the (m, d) normals."""
    even = even_plan(samples)
    sides = (samples.x, samples.y) if even is None else ()
    weights = tuple(np.ascontiguousarray(side.weights, np.float64) for side in sides)

    # NumPy's AVX-512 sort of float32 beats the bins, if rank then simply goes to rank.
    by_rank = even is not None and len(samples.x) == len(samples.y)
    sorts_fast = by_rank and samples.x.points.dtype == np.float32 and "AVX-512" in INSTRUCTION_SETS

    def by_sorting(x_line: Array, y_line: Array) -> float:
        if even is None:
            x_rows, y_rows, masses = line_plan(samples, None, x_line, y_line)
        else:
            x_line.sort()
            y_line.sort()
            x_rows, y_rows, masses = even
        if even is None or len(x_line) != len(y_line):
            x_line, y_line = x_line[x_rows], y_line[y_rows]
        x_line -= y_line
        return plan_cost(np.abs(x_line, out=x_line), masses, p)

    def batch(x: Array, y: Array) -> list[float]:
        found: list[float] = []
        # Lines of one sample are alike, so after two that bins do not suit, the rest are sorted.
        tries = 2 if p == 1 and not sorts_fast else 0
        for x_line, y_line in zip(x, y, strict=True):
            area = binned_distance(x_line, y_line, weights) if tries else None
            tries = 2 if area is not None else max(tries - 1, 0)
            found.append(by_sorting(x_line, y_line) if area is None else area)
        return found

    return np.concatenate(over_lines(samples, normals, batch, progress))


class RowGradients(NamedTuple):
    """W_p, and its (q, n) derivatives in the projected rows of x and, negated, of y."""

    value: float
    x: Array
    y: Array


def row_gradients(samples: TwoSamples, plan: Plan, shifts: Array, p: float) -> RowGradients:
    """From the (q, k) displacements that the plan makes."""
    x_rows, y_rows, masses = plan
    lengths = np.abs(shifts[0]) if len(shifts) == 1 else np.linalg.norm(shifts, axis=0)
    value = plan_cost(lengths, masses, p)
    by_shift = shifts / np.where(lengths > 0, lengths, 1) * masses
    if p != 1:
        by_shift *= (lengths / (value or 1.0)) ** (p - 1)
    x = np.array([np.bincount(x_rows, part, len(samples.x)) for part in by_shift])
    y = np.array([np.bincount(y_rows, part, len(samples.y)) for part in by_shift])
    return RowGradients(value, x, y)


def projection_gradients(samples: TwoSamples, by_rows: list[RowGradients]) -> Array:
    """The chain rule from the projected rows to the projections, with their (q, d) stacked."""

    def chained(sample: Sample, parts: list[Array]) -> Array:
        return np.vstack(parts, dtype=sample.points.dtype) @ sample.points

    x, y = [one.x for one in by_rows], [one.y for one in by_rows]
    return (chained(samples.x, x) - chained(samples.y, y)).astype(np.float64)


def line_gradients(samples: TwoSamples, normals: Array, p: float) -> tuple[Array, Array]:
    """W_p along each normal, and its gradient."""
    even = even_plan(samples)

    def along(x_line: Array, y_line: Array) -> RowGradients:
        plan = line_plan(samples, even, x_line, y_line)
        return row_gradients(samples, plan, (x_line[plan[0]] - y_line[plan[1]])[None], p)

    def batch(x: Array, y: Array) -> tuple[list[float], Array]:
        by_rows = list(map(along, x, y))
        return [one.value for one in by_rows], projection_gradients(samples, by_rows)

    values, gradients = zip(*over_lines(samples, normals, batch), strict=True)
    return np.concatenate(values), np.vstack(gradients)
