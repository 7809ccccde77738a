"""Whether neighbouring rows are alike, and whether they are a series or were only sorted."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from ..._core.scaling import bounded
from ..._core.threads import TILE_SIZE, spans
from ..._core.types import Array
from ..._resampling.autocorrelation import autocovariances, initial_sequence_time
from ..._resampling.repeats import Repeats
from ..reading.table import PooledTable
from ..reading.variable import Variable

# Each sample is read in so many stretches. They are shorter where the entries would be too many.
_STRETCHES, _STRETCH_ROWS, _ENTRIES = 5, (100, 2000), 1_000_000
_MIN_ROWS = 20
# The chance that independent rows look dependent in some one column, and again in all together.
_FALSE_ALARM = 1e-3
# A weaker correlation of neighbours hardly moves the level.
_LEAST_CORRELATION = 0.05
# The other sample shows the same dependence from so many standard errors.
_ALSO_Z = 1.0
# So many of the clearest columns tell how long the rows remember.
_COLUMNS = 32
# A sorted column has under this share of its steps in one direction: those where a key restarts.
_STEPS_BACK = 0.2
# Beside a sorted column, a series must move this much more in two steps than in one, in squares.
_TWO_STEPS = 1.3
_GOLDEN = (math.sqrt(5) - 1) / 2


class Serial(NamedTuple):
    """The columns in which neighbours are alike, the clearest first.

    `time` is their autocorrelation time, or None if the rows were only sorted. `markov_time`
    is that of an AR(1) series with the same correlation of neighbours, which is far less noisy.
    """

    names: tuple[Hashable, ...]
    time: float | None = None
    markov_time: float = 1.0


def serial_dependence(table: PooledTable, paired: bool, repeats: Repeats | None) -> Serial | None:
    """None unless rows plainly follow one another. Of pairs, it is the differences that count."""
    sides = np.split(np.arange(table.n_x + table.n_y), [table.n_x])
    if repeats:
        # Copies that stand side by side are no series.
        sets = [repeats.sets[own] for own in sides]
        sets = [sets[0] * len(repeats.sets) + sets[1]] * 2 if paired else sets
        firsts = (np.sort(np.unique(own, return_index=True)[1]) for own in sets)
        sides = [own[first] for own, first in zip(sides, firsts, strict=True)]
    samples = [np.array(sides)] if paired else [own[None] for own in sides]
    samples = [rows for rows in samples if rows.shape[1] >= _MIN_ROWS]
    variables = [v for v in table.variables if not (_is_clock(v, samples) or _is_layout(v, sides))]
    if not (samples and variables):
        return None
    z, plain = _neighbours(variables, samples)
    alike = np.argwhere(plain)[np.argsort(-z[plain], kind="stable")].tolist()
    if not alike:
        return None
    names = tuple(dict.fromkeys(variables[column].name for _, _, column in alike))
    keys = set().union(*(_keys(variables, rows[0]) for rows in samples))
    alike = [place for place in alike if place[2] not in keys][:_COLUMNS]
    series = [_series([variables[j]], samples[sample])[kind, 0] for sample, kind, j in alike]
    in_both = [z[:, kind, j].min() > _ALSO_Z for _, kind, j in alike]
    if not series or not _is_series(series, in_both, beside_key=bool(keys)):
        return Serial(names)
    correlations = [own / own[0] for own in (autocovariances(s[None]) for s in series)]
    markov_time = max((1 + own[1]) / (1 - own[1]) for own in correlations)
    return Serial(names, max(markov_time, *map(initial_sequence_time, correlations)), markov_time)


def _neighbours(variables: Sequence[Variable], samples: Sequence[Array]) -> tuple[Array, Array]:
    """Both (samples, kinds of series, variables): the z of neighbours, and whether it is plain."""
    longest = int(np.clip(_ENTRIES / (_STRETCHES * len(variables)), *_STRETCH_ROWS))
    correlations, z = np.zeros((2, len(samples), 3, len(variables)))
    totals = []
    for sample, all_rows in enumerate(samples):
        rows = _stretches(all_rows, longest).reshape(len(all_rows), -1)
        total = np.zeros(rows.shape[1] - 1)
        for span in spans(len(variables), max(TILE_SIZE // rows.size, 1)):
            series = _series(variables[span], rows)
            products = series[..., 1:] * series[..., :-1]
            correlations[sample, :, span], z[sample, :, span] = products.sum(axis=-1), _z(products)
            total += products[0].sum(axis=0)
        totals.append(total)
    plain = (z > -ndtri(_FALSE_ALARM / z.size)) & (correlations >= _LEAST_CORRELATION)
    # A faint correlation in many columns adds up, both in the evidence and in the harm.
    together = correlations[:, 0].mean() * math.sqrt(len(variables)) >= _LEAST_CORRELATION
    if not plain.any() and together and _z(np.concatenate(totals)) > -ndtri(_FALSE_ALARM):
        plain[:, 0] = z[:, 0] >= np.median(z[:, 0])
    return z, plain


def _series(variables: Sequence[Variable], rows: Array) -> Array:
    """(3, variables, n) of mean 0 and norm 1: the values, their deviations, and which are missing.

    `rows` is (1, n), or (2, n) for the differences within pairs.
    """
    # The codes of a category have an order that means nothing, and so are scattered.
    values = np.array(
        [v.values[rows] if v.codes is None else v.codes[rows] * _GOLDEN % 1 for v in variables],
        dtype=np.float64,
    )
    missing, flat = ~np.isfinite(values), values.reshape(len(values), -1)
    middles = np.count_nonzero(np.isfinite(flat), axis=1, keepdims=True) // 2
    ascending = np.sort(np.where(np.isfinite(flat), flat, np.finfo(float).max), axis=1)
    centred = np.where(
        missing, 0, values / 2 - np.take_along_axis(ascending, middles, 1)[:, None] / 2
    )
    centred = bounded(centred / (np.abs(centred).max(axis=(1, 2), keepdims=True) + 1e-300), (1, 2))
    series = np.array([centred, np.abs(centred), missing])
    return _standardised(series[:, :, 0] - series[:, :, 1:].sum(axis=2))


def _standardised(series: Array) -> Array:
    centred = series - series[..., :1]
    centred -= centred.mean(axis=-1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + 1e-300)


def _z(products: Array) -> Array:
    """Their sum over their norm, which a few large products cannot make large."""
    return products.sum(axis=-1) / (np.linalg.norm(products, axis=-1) + 1e-300)


def _stretches(values: Array, longest: int) -> Array:
    """(..., stretches, length), evenly spread along the last axis."""
    part = values.shape[-1] // _STRETCHES
    return values[..., part * np.arange(_STRETCHES)[:, None] + np.arange(min(part, longest))]


def _is_series(series: Sequence[Array], in_both: Sequence[bool], beside_key: bool) -> bool:
    """In a sorted table, neighbours are alike only in lying in the same part of it.

    What only one sample shows must show throughout it. A few bursts are a difference to report.
    """
    overall = local = 0.0
    for own, both in zip(series, in_both, strict=True):
        parts = _standardised(_stretches(own, len(own)))
        # Centring a stretch lowers its correlation by one over its length.
        correlations = np.sum(parts[:, 1:] * parts[:, :-1], axis=1) + 1 / parts.shape[1]
        # A flag may rest through a whole stretch, which then says nothing.
        moves = parts.any(axis=1)
        local += np.median(correlations[moves]) if both and moves.any() else correlations.min()
        overall += own[1:] @ own[:-1]
    one, two = (sum(np.sum((own[lag:] - own[:-lag]) ** 2) for own in series) for lag in (1, 2))
    return bool(local >= overall / 2 and (not beside_key or two >= _TWO_STEPS * one))


def _is_clock(variable: Variable, samples: Sequence[Array]) -> bool:
    """Times in order, or a counter: they say when a row was taken, and not how it came about."""
    if variable.kind == "category":
        return False
    for rows in samples:
        values = variable.values[rows[0, : _STRETCH_ROWS[1]]]
        steps = np.diff(values[np.isfinite(values)] / 2)
        in_order = not ((steps < 0).any() and (steps > 0).any())
        even = len(steps) == len(values) - 1 and steps[0] != 0 and (steps == steps[0]).all()
        if not (in_order if variable.kind == "time" else even):
            return False
    return True


def _is_layout(variable: Variable, sides: Sequence[Array]) -> bool:
    """The same sequence in both samples, as a calendar or the plan of an experiment gives."""
    x, y = (variable.values[own[: min(map(len, sides))]] for own in sides)
    return len(x) >= _MIN_ROWS and np.array_equal(x, y, equal_nan=True)


def _keys(variables: Sequence[Variable], rows: Array) -> set[int]:
    """The variables that the rows were sorted by, and those that change only where these do."""

    def changes(variable: Variable) -> Array:
        values = (variable.values if variable.codes is None else variable.codes)[rows]
        return (values[1:] != values[:-1]) & ~(np.isnan(values[1:]) & np.isnan(values[:-1]))

    keys = {j for j, variable in enumerate(variables) if _is_key(variable, rows)}
    runs = [own for j in keys if (own := changes(variables[j])).mean() < 0.5]
    if not runs:
        return keys
    within = ~np.any(runs, axis=0)
    return keys | {j for j, v in enumerate(variables) if not changes(v)[within].any()}


def _is_key(variable: Variable, rows: Array) -> bool:
    """Whether the rows were sorted by it."""
    if variable.codes is not None:
        codes = variable.codes[rows]
        return 1 < len(np.unique(codes)) == 1 + np.count_nonzero(np.diff(codes))
    values = variable.values[rows]
    values = values[~np.isnan(values)]
    rises, falls = np.sum(values[1:] > values[:-1]), np.sum(values[1:] < values[:-1])
    return bool(min(rises, falls) < _STEPS_BACK * (rises + falls))
