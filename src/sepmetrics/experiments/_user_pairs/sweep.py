"""Metrics against the dimension, on a pair that the user gives."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ..._core.activations import RELU
from ..._core.types import Array, Vectorised
from ..._core.validation import as_integer, as_real, check_flags, check_memory
from ...metrics.ipm import f1_ipm, f2_ipm
from ...metrics.wasserstein import max_sliced_wasserstein, sliced_wasserstein
from .._arguments import MAX_REPETITIONS
from .._run.cells import MIN_SAMPLES, Cell, Experiment
from .._studies.series import Row, mean_row, unbiased_row
from .exact import CHECKED_REPETITIONS, given_values, known_values, stored_value
from .given import BIAS_KEY, Given, Pair, drawn, samples_of, seeded
from .repeats import check_fresh, checksum
from .result import Sweep
from .running import as_dims, as_named, run
from .snapshot import Snapshot

METRICS = ("f1_ipm", "f2_ipm", "max_sliced_wasserstein", "sliced_wasserstein")
_LEARNED = ("f1_ipm", "max_sliced_wasserstein")
# With no difference these have mean 0, so their floor is the size of their noise.
_CENTRED = ("f1_ipm", "f2_ipm")
_HOLDOUT = 0.5
# The chance that a point is drawn as resolved when the laws are equal.
_LEVEL = 0.01
# The keys of the samples' checksums in a cell. No metric or floor can have such a name.
_CHECKSUMS = {side: f"{side}_baseline_baseline" for side in "xy"}


def sweep(
    pair: Pair,
    dims: Any,
    *,
    metrics: Any = METRICS,
    activation: Vectorised = RELU,
    bias: bool | None = None,
    samples: int | Callable[[int], int] = 2000,
    repetitions: int = 10,
    exact: Any = None,
    results: Any = None,
    jobs: int | None = None,
    slurm: Any = None,
    seed: int = 0,
    progress: bool = False,
) -> Sweep:
    """Metrics between two laws against the dimension, as in Figure 4, with their noise floors.

    F1 (equation (4)) and max-sliced W₁ are searched for on half of the rows, and measured on the
    rest. F2 (3) is the root of the mean unbiased square. Each series has a `_baseline`: the size of
    the same estimate between two samples of x's law.

    Args:
        pair: a function `pair(n, dim, rng)` that returns independent (n, dim) samples x and y, or
            one of `sepmetrics.pairs` to draw them from. Its exact values are then drawn too.
        dims: the dimensions.
        metrics: some of "f1_ipm", "f2_ipm", "max_sliced_wasserstein" and "sliced_wasserstein"; or
            a mapping from names to callables of (x, y). One that takes an `rng` is given one.
        activation: σ, for "f1_ipm" and "f2_ipm".
        bias: whether their features have an offset. None means the `bias` of a returned pair, and
            yes for plain samples.
        samples: the rows of each sample, or a function of the dimension that gives them.
        repetitions: the draws in each dimension. With only 1, no point counts as resolved.
        exact: a mapping from a metric's name to a function of the dimension, for plain samples.
        results: a folder in which finished cells are kept and reused. None stores nothing.
        jobs: the cores to use; all by default.
        slurm: True, or a dict of `partition`, `account`, `time` and `memory`, to run on a cluster.
        seed: a whole number.
        progress: whether to show a progress bar.

    Returns:
        A `Sweep`, with a row for each dimension and series.

    Raises:
        ValueError: if `pair` raises, repeats its draws, or returns a wrong shape or NaN. The other
            cells are finished first, and are kept in `results`.

    See Also:
        `sample_size` finds the rows that a test needs on the same pair.

    >>> def shifted(n, dim, rng):
    ...     return rng.normal(size=(n, dim)), rng.normal(size=(n, dim)) + np.eye(dim)[0]
    >>> result = sweep(shifted, [2], metrics="sliced_wasserstein", repetitions=3, jobs=1)
    >>> [(row["series"], round(row["mean"], 1)) for row in result.rows]
    [('sliced_wasserstein', 0.6), ('sliced_wasserstein_baseline', 0.0)]
    """
    dims, named = as_dims(pair, dims), as_named("metrics", metrics, METRICS)
    count, seed = as_integer("repetitions", repetitions, 1), as_integer("seed", seed, 0)
    check_flags(progress=progress)
    if count > MAX_REPETITIONS:
        raise ValueError(f"repetitions is limited to {MAX_REPETITIONS:,}, got {count:,}")
    sizes = {
        d: as_integer("samples", samples(d) if callable(samples) else samples, MIN_SAMPLES)
        for d in dims
    }
    for dim, size in sizes.items():
        check_memory(f"samples = {size:,} at dim = {dim:,}", 8 * size * dim, "lower samples")
    values = given_values(exact, list(named), dims)
    given = Given(pair, named, bias, activation)
    given.check_features()
    code = Snapshot(given)
    experiment = Experiment(
        "sweep",
        cost=_cost,
        measure=partial(_measure, code, count == 1),
        version=code.version,
    )
    cells = [
        Cell(experiment="sweep", dim=d, samples=sizes[d], repetition=r, base_seed=seed)
        for d in dims
        for r in range(count)
    ]
    doubled = {dim: 2 * size for dim, size in sizes.items()}
    stored = run(experiment, cells, code, doubled, results, jobs, slurm, progress)

    rows, unresolved = [], set()
    for dim in dims:
        own = [stored[cell] for cell in cells if cell.dim == dim]
        for side, key in _CHECKSUMS.items():
            check_fresh(side, [one[key] for one in own], f"in every repetition at dim = {dim}")
        for name, function in named.items():
            found, floor = (np.array([one[name + end] for one in own]) for end in ("", "_baseline"))
            builtin = "" if function else name
            known = values.get((dim, name), stored_value(name, own) if builtin else math.nan)
            rows += _rows(dim, name, builtin, found, floor, known)
            if _within_noise(found if builtin in _CENTRED else found - floor, not builtin):
                unresolved.add((dim, name))
    extent = " to ".join(f"{n:,}" for n in sorted({min(sizes.values()), max(sizes.values())}))
    learned = frozenset(name for name in _LEARNED if name in named and not named[name])
    caption = f"Rows: {extent}; repetitions: {count}."
    caption += " One cannot tell signal from noise." * (count == 1)
    caption += " Learned metrics hold out half of the rows." * bool(learned)
    caption += given.features({bool(one[BIAS_KEY]) for one in stored.values()})
    table = [row._asdict() for row in rows]
    return Sweep(table, frozenset(unresolved), "distance", caption, learned, count > 1)


def _cost(cell: Cell) -> float:
    return cell.samples * (cell.dim + 100) / 2e5


def _measure(code: Snapshot, alone: bool, cell: Cell, rng: np.random.Generator) -> dict[str, float]:
    """A cell that is `alone` has no other repetition to show that the draws repeat."""
    given = code.load()
    # One call gives the rows of the floor too, since each call may draw a new hidden axis.
    source = given.pair(2 * cell.samples, cell.dim, rng)
    x, y = samples_of(source, 2 * cell.samples, cell.dim, rng)
    given = given._replace(bias=given.bias_for(source))
    values = {key: checksum(own) for key, own in zip(_CHECKSUMS.values(), (x, y), strict=True)}
    values[BIAS_KEY] = float(bool(given.bias))
    if cell.repetition < CHECKED_REPETITIONS:
        values |= known_values(source, given)
    first, second = np.split(x[rng.permutation(len(x))], 2)
    y = y[rng.permutation(len(y))[: cell.samples]]
    for name, function in given.named.items():
        for end, other in (("", y), ("_baseline", second)):
            own = first.copy(), other.copy()
            value = (
                float(seeded(function, rng)(*own))
                if function
                else _estimate(name, given, *own, rng)
            )
            values[name + end] = as_real(f"the value of metrics[{name!r}]", value)
    if alone:
        again = drawn(given.pair, 2 * cell.samples, cell.dim, rng)
        for (side, key), sample in zip(_CHECKSUMS.items(), again, strict=True):
            check_fresh(side, [values[key], checksum(sample)], "twice")
    return values


def _estimate(name: str, given: Given, x: Array, y: Array, rng: np.random.Generator) -> float:
    activation, bias = given.activation, bool(given.bias)
    if name == "f2_ipm":
        return f2_ipm(x, y, activation=activation, bias=bias, unbiased=True, rng=rng).squared
    if name == "f1_ipm":
        return f1_ipm(x, y, activation=activation, bias=bias, holdout=_HOLDOUT, rng=rng).value
    if name == "sliced_wasserstein":
        return sliced_wasserstein(x, y, rng=rng).value
    return max_sliced_wasserstein(x, y, holdout=_HOLDOUT, rng=rng).value


def _rows(dim: int, name: str, builtin: str, found: Array, floor: Array, exact: float) -> list[Row]:
    floor = np.abs(floor) if builtin in _CENTRED else floor
    if builtin == "f2_ipm":
        own, floor = unbiased_row(dim, name, found, exact), np.sqrt(floor)
    else:
        own = mean_row(dim, name, found, exact)
    rows = [own, mean_row(dim, f"{name}_baseline", floor, math.nan)]
    return [Row(dim, row.series, *map(float, row[2:])) for row in rows]


def _within_noise(excess: Array, two_sided: bool) -> bool:
    """A user's own metric may fall as the laws part."""
    mean, level = (abs(excess.mean()), _LEVEL / 2) if two_sided else (excess.mean(), _LEVEL)
    if len(excess) < 2:
        return True
    error = excess.std(ddof=1) / math.sqrt(len(excess))
    return bool(mean <= stdtrit(len(excess) - 1, 1 - level) * error)
