"""Mapping constrained parameters to the whole line, where Stein's identity has no boundary term."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from ..._core.types import Array
from ..._reports.sentences import named
from .draws import Draws

# Wide enough for float32, and for the six digits of a CSV file.
SIMPLEX_TOLERANCE = 1e-4


class Constraints:
    """Between the user's x and free coordinates u.

    u is a logarithm for one bound and a logit for two. A simplex loses its last entry, and the
    others become log ratios to it.
    """

    def __init__(self, low: Array, high: Array, simplexes: list[Array]) -> None:
        self._low, self._high, self._simplexes = low, high, simplexes
        below, above = np.isfinite(low), np.isfinite(high)
        self._lower, self._upper, self._both = below & ~above, above & ~below, below & above
        self._kept = np.setdiff1d(np.arange(len(low)), [own[-1] for own in simplexes]).astype(int)
        self.constrained = below | above
        for own in simplexes:
            self.constrained[own] = True

    @property
    def readout(self) -> Array:
        """(free, d): for each of the user's columns, a combination of u that rises with it."""
        matrix = np.eye(len(self._low))
        for own in self._simplexes:
            matrix[np.ix_(own, own)] -= 1 / len(own)
        return matrix[self._kept]

    def free(self, x: Array) -> Array:
        if not self.constrained.any():
            return x
        u, lower, upper = x.copy(), self._lower | self._both, self._upper | self._both
        u[:, lower | upper] = 0
        u[:, lower] += np.log(x[:, lower] - self._low[lower])
        u[:, upper] -= np.log(self._high[upper] - x[:, upper])
        for own in self._simplexes:
            u[:, own] = np.log(x[:, own] / x[:, own[-1:]])
        return u.take(self._kept, axis=1)

    def natural(self, u: Array) -> Array:
        if not self.constrained.any():
            return u
        x, low, high, both = np.zeros((len(u), len(self._low))), self._low, self._high, self._both
        x[:, self._kept] = u
        x[:, self._lower] = low[self._lower] + np.exp(x[:, self._lower])
        x[:, self._upper] = high[self._upper] - np.exp(-x[:, self._upper])
        x[:, both] = low[both] + (high[both] - low[both]) * expit(x[:, both])
        for own in self._simplexes:
            x[:, own] = softmax(x[:, own], axis=1)
        return x

    def log_jacobian(self, x: Array) -> Array:
        """log |dx / du|, up to a constant."""
        on_simplexes = sum(np.log(x[:, own]).sum(axis=1) for own in self._simplexes)
        return np.log(self._slopes(x)).sum(axis=1) + on_simplexes

    def free_scores(self, x: Array, scores: Array) -> Array:
        """The score of u, from that of x: the chain rule, and the Jacobian's own gradient."""
        if not self.constrained.any():
            return scores
        free, both = scores * self._slopes(x) + self._lower - self._upper, self._both
        low, high = self._low[both], self._high[both]
        free[:, both] += (high + low - 2 * x[:, both]) / (high - low)
        for own in self._simplexes:
            by_log = x[:, own] * scores[:, own] + 1
            free[:, own] = by_log - x[:, own] * by_log.sum(axis=1, keepdims=True)
        return free.take(self._kept, axis=1)

    def _slopes(self, x: Array) -> Array:
        """dx / du, for the columns with bounds."""
        from_low = np.where(np.isfinite(self._low), x - self._low, 1)
        to_high = np.where(np.isfinite(self._high), self._high - x, 1)
        return from_low * to_high / np.where(self._both, self._high - self._low, 1)


def as_constraints(constraints: Any, draws: Draws) -> Constraints:
    if constraints is not None and not isinstance(constraints, Mapping):
        raise ValueError(
            'constraints must map names or columns to "positive", "simplex" or (low, high), got '
            f"{constraints!r}"
        )
    dim = len(draws.columns)
    low, high, taken = np.full(dim, -np.inf), np.full(dim, np.inf), np.zeros(dim, bool)
    simplexes: list[Array] = []
    singles: list[int] = []
    for key, rule in (constraints or {}).items():
        columns = _columns(key, draws)
        if taken[columns].any():
            raise ValueError(f"constraints has more than one rule for {key!r}")
        taken[columns] = True
        if not (isinstance(rule, str) and rule == "simplex"):
            low[columns], high[columns] = _bounds(key, rule)
        elif columns.ndim:
            simplexes += list(columns.reshape(-1, columns.shape[-1]))
        else:
            singles.append(int(columns))
    simplexes += [np.array(singles)] * bool(singles)
    lowest = low.copy()
    for own in simplexes:
        _check_simplex(own, draws)
        lowest[own] = 0
    if len(outside := np.argwhere((draws.points <= lowest) | (draws.points >= high))):
        row, column = outside[0]
        raise ValueError(
            f"x has {draws.entry(row, column)} at {draws.place(row)}, but constraints keeps it "
            f"strictly between {lowest[column]:g} and {high[column]:g}"
        )
    return Constraints(low, high, simplexes)


def _columns(key: Any, draws: Draws) -> Array:
    if (entries := draws.entries_of(key)) is not None:
        return entries
    if isinstance(key, Integral) and -len(draws.columns) <= int(key) < len(draws.columns):
        return np.array(int(key) % len(draws.columns))
    if isinstance(key, tuple | range) and len(key):
        return np.hstack([_columns(own, draws).ravel() for own in key])
    raise ValueError(f"constraints names {key!r}, but x has only {named(draws.columns)}")


def _bounds(key: Any, rule: Any) -> tuple[float, float]:
    if isinstance(rule, str) and rule == "positive":
        return 0.0, math.inf
    if isinstance(rule, tuple | list | np.ndarray) and len(rule) == 2:
        low, high = -math.inf if rule[0] is None else rule[0], rule[1]
        high = math.inf if high is None else high
        if isinstance(low, Real) and isinstance(high, Real) and low < high:
            return float(low), float(high)
    raise ValueError(
        f'constraints[{key!r}] must be "positive", "simplex", or (low, high) with low < high, got '
        f"{rule!r}"
    )


def _check_simplex(columns: Array, draws: Draws) -> None:
    names = named([draws.columns[column] for column in columns])
    if len(columns) < 2:
        raise ValueError(f"constraints makes a simplex of {names} alone, and it needs two entries")
    sums = draws.points[:, columns].sum(axis=1)
    if abs(sums[row := int(np.abs(sums - 1).argmax())] - 1) > SIMPLEX_TOLERANCE:
        raise ValueError(
            f"x has {names} summing to {sums[row]:.6g} at {draws.place(row)}, but constraints "
            "makes them a simplex, whose sum is 1"
        )
