"""The rows that each test needs, on a pair that the user gives."""

from __future__ import annotations

import copy
import math
from functools import partial
from typing import Any

import numpy as np

from ..._core.activations import RELU
from ..._core.types import Vectorised
from ..._core.validation import as_integer, as_real, check_flags, check_memory
from .._arguments import MAX_REPETITIONS
from .._run.cells import MIN_SAMPLES, Cell, Experiment
from .._studies.crossing import LEVEL, Crossing
from .._studies.rows_needed import TESTS, needed_row, rows_needed
from .given import BIAS_KEY, Given, Pair, drawn, seeded
from .repeats import CHECKED_ROWS, check_fresh, checksum
from .result import Sweep
from .running import as_dims, as_named, run
from .snapshot import Snapshot

# Nearer to the level, the power no longer follows the model that the search assumes.
_POWERS = (0.3, 0.98)


def sample_size(
    pair: Pair,
    dims: Any,
    *,
    tests: Any = ("compare", "f1", "f2"),
    activation: Vectorised = RELU,
    bias: bool | None = None,
    power: float = 0.8,
    max_samples: int = 3200,
    draws: int = 100,
    results: Any = None,
    jobs: int | None = None,
    slurm: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> Sweep:
    """The rows a side at which each test rejects at level 0.05 with that power, by dimension.

    A series has the test's name. Its `mean` is the number of rows, and `min` and `max` are a 95%
    interval. A number past `max_samples` is inf, and one under 8 is given as 8.

    Args:
        pair: a function `pair(n, dim, rng)` that returns independent (n, dim) samples x and y, or
            one of `sepmetrics.pairs` to draw them from.
        dims: the dimensions.
        tests: some of "compare", "f1", "f2", "max_sliced" and "sliced"; or a mapping from names to
            callables of (x, y) that return a p-value. One that takes an `rng` is given one.
        activation: σ, for "f1" and "f2".
        bias: whether their features have an offset, as in `sweep`.
        power: the chance of rejecting, from 0.3 to 0.98.
        max_samples: the most rows a side that are tried.
        draws: the most runs of each test in each dimension. The error falls as their root.
        results: a folder in which finished cells are kept and reused. None stores nothing.
        jobs: the cores to use; all by default.
        slurm: True, or a dict of `partition`, `account`, `time` and `memory`, to run on a cluster.
        seed: a whole number.
        progress: whether to show a progress bar.

    Returns:
        A `Sweep`, with a row for each dimension and test.

    Raises:
        ValueError: if `pair` raises, repeats its draws, or returns a wrong shape or NaN. The other
            cells are finished first, and are kept in `results`.

    See Also:
        `sweep` measures the metrics on the same pair.

    >>> def shifted(n, dim, rng):
    ...     return rng.normal(size=(n, dim)), rng.normal(size=(n, dim)) + 0.5
    >>> (row,) = sample_size(shifted, [1], tests="f2", jobs=1).rows
    >>> 40 < row["mean"] < 120
    True
    """
    dims, named = as_dims(pair, dims), as_named("tests", tests, TESTS)
    if not _POWERS[0] <= as_real("power", power) <= _POWERS[1]:
        raise ValueError(f"power must be from {_POWERS[0]} to {_POWERS[1]}, got {power!r}")
    most, seed = as_integer("max_samples", max_samples, MIN_SAMPLES), as_integer("seed", seed, 0)
    if (draws := as_integer("draws", draws, 1)) > MAX_REPETITIONS:
        raise ValueError(f"draws is limited to {MAX_REPETITIONS:,}, got {draws:,}")
    check_flags(progress=progress)
    check_memory(f"max_samples = {most:,} at dim = {dims[-1]:,}", 8 * most * dims[-1], "lower it")
    given = Given(pair, named, bias, activation, float(power))
    given.check_features()
    code = Snapshot(given)
    experiment = Experiment(
        "sample_size",
        cost=_cost,
        measure=partial(_measure, code),
        version=code.version,
    )
    cells = [
        Cell(
            experiment="sample_size", dim=dim, samples=most, draws=draws, test=test, base_seed=seed
        )
        for dim in dims
        for test in range(len(named))
    ]
    stored = run(experiment, cells, code, dict.fromkeys(dims, most), results, jobs, slurm, progress)
    biases = {bool(values.pop(BIAS_KEY)) for values in stored.values()}
    rows = [needed_row(c, list(named)[c.test], Crossing(**stored[c])) for c in cells]
    beyond = frozenset((row.dim, row.series) for row in rows if row.mean == math.inf)
    caption = f"Level {LEVEL:g}; 95% intervals from up to {draws:,} draws; at most {most:,} rows."
    caption += given.features(biases)
    return Sweep(
        [row._asdict() for row in rows], beyond, f"rows a side for a power of {power:g}", caption
    )


def _cost(cell: Cell) -> float:
    return cell.draws * (cell.dim + 20) / 100


def _measure(code: Snapshot, cell: Cell, rng: np.random.Generator) -> dict[str, float]:
    given = code.load()
    pair, tests, _, activation, power = given
    name, function = list(tests.items())[cell.test]
    # The check draws from a copy, so that the search does not depend on it.
    rows, spare = min(CHECKED_ROWS, cell.samples), copy.deepcopy(rng)
    twice = [drawn(pair, rows, cell.dim, spare) for _ in range(2)]
    for side, samples in zip("xy", zip(*twice, strict=True), strict=True):
        check_fresh(side, [checksum(sample) for sample in samples], "twice")
    bias = given.bias_for(pair(rows, cell.dim, spare))
    draw = partial(drawn, pair, dim=cell.dim, rng=rng)
    test = seeded(function, rng) if function else None
    found = rows_needed(draw, name, test, power, cell, rng, activation, bias)
    return found._asdict() | {BIAS_KEY: float(bias)}
