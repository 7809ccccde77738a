"""Pooled variables as numbers for the statistics. Nothing here sees which sample a row is in."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from .._core.scaling import clipped, standardised
from .._core.ties import distinct_counts
from .._core.types import Array
from .._resampling.battery.profiles import Role
from .reading.variable import Variable

# Normal scores are rounded to this step, which bounds a table and keeps the far tails apart.
_SCORE_STEP, _STEPS = 1 / 64, np.arange(-448, 449)
# Tail features start at this normal score. Further out they would rest on too few rows.
_TAIL_SCORE = 1.5
# A value that so many rows share has a feature of its own.
_MIN_TIES = 5
# Beside its smooth features a column may have two tails, a common value and missing entries.
EXTRA_FEATURES = 4
# The degree, up to each number of columns: fine ripples in one of very many are lost in chance.
_DEGREES = {32: 16, 2048: 8, math.inf: 2}
# From this kurtosis up a coordinate is its normal score, so that a few rows do not set distances.
_HEAVY_KURTOSIS = 8
# So many of a category's commonest levels are coordinates. More would drown the other columns.
_POINT_LEVELS = 16
# As a share of the range. A nearly constant column is not blown up until its rest are outliers.
_LEAST_SPREAD = 0.1
# Fewer columns with one range may well be unrelated scales or flags.
_PIXELS = 32


@dataclass(frozen=True)
class Basis:
    """Centred features of one variable: a row has those in `table[code]`.

    Those for location, spread and shape are orthonormal.
    """

    codes: Array
    table: Array
    roles: tuple[Role, ...]
    # Of numbers: the values between the codes.
    cuts: Array | None = None

    def of(self, values: Array) -> Array:
        """The features of other numbers."""
        assert self.cuts is not None
        return self.table.take(np.searchsorted(self.cuts, values), axis=0)

    def features(self, rows: Array | slice = slice(None)) -> Array:
        return self.table.take(self.codes[rows], axis=0)

    def first(self, rows: int) -> "Basis":
        return Basis(self.codes[:rows], self.table, self.roles)


def rank_basis(values: Array, degree: int) -> Basis:
    """Functions of the ranks: the normal score, its square, then cosines up to `degree`."""
    present = ~np.isnan(values)
    values = values if present.all() else values[present]
    distinct, counts = distinct_counts(values)
    levels = (counts.cumsum() - counts / 2) / max(len(values), 1)
    # The first distinct value in each step of the normal score.
    edges = np.searchsorted(levels, ndtr((_STEPS - 0.5) * _SCORE_STEP))
    taken = np.diff(edges, append=len(levels)) > 0
    firsts, scores = edges[taken], _STEPS[taken] * _SCORE_STEP
    masses = np.add.reduceat(counts, firsts)
    cosines = np.cos(np.pi * np.outer(ndtr(scores), np.arange(3, degree + 1)))
    smooth = np.column_stack([np.ones_like(scores), scores, scores**2, cosines])[:, : len(scores)]
    roots = np.sqrt(masses)[:, None]
    q, r = np.linalg.qr(smooth * roots)
    table = (q * np.where(r.diagonal() < 0, -1, 1) / roots)[:, 1:]
    roles = (Role.LOCATION, Role.SPREAD, *[Role.SHAPE] * degree)[: table.shape[1]]
    if len(scores) > degree + 1:
        extras = [np.maximum(side * scores - _TAIL_SCORE, 0) for side in (-1, 1)]
        roles += (Role.TAIL, Role.TAIL)
        # One value that many rows share, such as a default or an imputed mean.
        if counts.max() >= _MIN_TIES:
            extras.append(
                np.arange(len(scores)) == np.searchsorted(firsts[1:], counts.argmax(), "right")
            )
            roles += (Role.VALUE,)
        table = np.column_stack([table, *extras])
    basis = _with_missing(
        np.searchsorted(distinct[firsts[1:]], values, "right"), table, roles, present
    )
    with np.errstate(invalid="ignore"):
        return replace(basis, cuts=distinct[firsts[1:] - 1] / 2 + distinct[firsts[1:]] / 2)


def category_basis(values: Array) -> Basis:
    present = ~np.isnan(values)
    levels, index = np.unique(values[present], return_inverse=True)
    # Two levels are one contrast, and one is none.
    table = np.eye(len(levels))[:, len(levels) <= 2 :]
    return _with_missing(index, table, (Role.VALUE,) * table.shape[1], present)


def _with_missing(index: Array, table: Array, roles: tuple[Role, ...], present: Array) -> Basis:
    """A missing row gets the mean of every feature, and a feature of its own."""
    codes = np.full(len(present), len(table), dtype=np.int16)
    codes[present] = index
    masses = np.bincount(codes, minlength=len(table) + 1)
    centred = table - masses[:-1] @ table / max(len(index), 1)
    table = np.vstack([centred, np.zeros(len(roles))])
    if 0 < len(index) < len(present):
        missing = (np.arange(len(table)) == len(table) - 1) - masses[-1] / len(present)
        table, roles = np.column_stack([table, missing]), (*roles, Role.MISSING)
    norms = np.sqrt(masses @ table**2)
    live = norms > 1e-9
    return Basis(
        codes,
        (table[:, live] / norms[live]).astype(np.float32),
        tuple(itertools.compress(roles, live)),
    )


def degree_for(columns: int) -> int:
    return next(degree for limit, degree in _DEGREES.items() if columns <= limit)


def basis_of(variable: Variable, degree: int) -> Basis:
    if variable.kind == "category":
        return category_basis(variable.values)
    return rank_basis(variable.values, degree)


def common_unit(variables: Sequence[Variable]) -> float | None:
    """The largest standard deviation, if the columns are many and share a range, as pixels do.

    Standardising each of them would blow up the noise in those that are nearly always dark.
    """
    if len(variables) < _PIXELS or any(variable.kind != "number" for variable in variables):
        return None
    lows, highs = np.array([(v.values.min(), v.values.max()) for v in variables]).T
    if not np.isfinite(extent := float(highs.max()) - float(lows.min())) or not extent:
        return None
    if np.mean(lows == lows.min()) < 0.9 or np.mean(highs - lows > 0.9 * extent) < 0.4:
        return None
    return extent * max(float((variable.values / extent).std()) for variable in variables)


def coordinates_of(variable: Variable, basis: Basis, unit: float | None = None) -> list[Array]:
    """Centred, unit-free and float32. A number's own comes last."""
    if unit:
        return [((variable.values - variable.values.mean()) / unit).astype(np.float32)]
    values, missing = variable.values, np.isnan(variable.values)
    own = [missing] if Role.MISSING in basis.roles else []
    if variable.kind == "category":
        levels = np.unique(values[~missing])[:_POINT_LEVELS]
        own += [values == level for level in levels[len(levels) <= 2 :]]
    elif Role.LOCATION in basis.roles:
        numbers = clipped(values)
        numbers = np.nan_to_num(numbers - np.nanmean(numbers), copy=False)
        squares = (numbers / (np.abs(numbers).max() or 1.0)) ** 2
        heavy = np.mean(squares**2) >= _HEAVY_KURTOSIS * np.mean(squares) ** 2
        own.append(basis.table[basis.codes, 0] if heavy else numbers)
    return list(map(_coordinate, own))


def _coordinate(values: Array) -> Array:
    unit = values / np.ptp(values.astype(np.float64))
    scores, _, gain = standardised(unit)
    return (scores * min(1, 1 / (gain * _LEAST_SPREAD))).astype(np.float32)
