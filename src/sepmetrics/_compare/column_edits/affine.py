"""Adding a constant, multiplying, and widening: which of them takes x's law to y's.

Each is a line through the plot of y's quantiles against x's. It is fitted by least squares, with
each quantile weighted by its precision, and judged by the difference that it leaves.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from ..._core.types import Array
from ..._reports.report import Kind
from ..explaining.laws import Law
from ..explaining.sides import Sides
from .spikes import without_spikes

# A tail's bin has at least so many rows, and the outermost level is at most this normal score.
_BIN_ROWS, _MAX_SCORE = 4, 3.0
_MAX_BINS = 30
# The weight of each smooth component of a difference. Later ones are more often noise.
_COMPONENT_WEIGHTS = np.array([1, 1, 1, 0.8, 0.6, 0.5, 0.4, 0.3, 0.2, 0.2])
# A misfit above its mean by so many standard deviations is more than noise.
_NOISE_DEVIATIONS = 3.5
# What an edit must gain over a shift to be preferred, in χ².
_FACTOR_PENALTY, _SPREAD_PENALTY, _SECOND_EDIT_PENALTY = 1.5, 0.5, 12.0
# Real differences are never exactly one edit. One still explains them if it leaves this share of
# W₁, and no more than this many widths of the narrower sample.
_LEFT, _LEFT_WIDTHS = 0.25, 0.2
# A second edit must leave at most this share of what the first one left.
_LEFT_BY_SECOND = 0.6
# No quantile counts as denser than this many times the median one, lest ties decide the fit.
_MAX_DENSITY = 8.0
# The square of a larger z-score would overflow.
_MAX_Z = 1e100


@dataclass(frozen=True)
class Line:
    """v becomes offset + slope · v. `response` is the estimate's derivative by y's quantiles."""

    kind: Kind
    offset: float
    slope: float
    estimate: float
    response: Array

    def __call__(self, values: Array) -> Array:
        return self.offset + self.slope * values


class AffineFit:
    """`lines` are the one or two that fit best, in the order in which they are applied to x.

    `noise` is the variance of a gap under the design, over that for independent rows.
    """

    def __init__(self, x: Law, y: Law, noise: float, has_zero: bool) -> None:
        x, y, self.spikes = without_spikes(x, y)
        self._x, self._y, self._noise = x, y, noise
        fewest = min(x.rows, y.rows)
        reach = min(-ndtri(min(_BIN_ROWS / fewest, 0.25)), _MAX_SCORE)
        bins = int(np.clip(fewest / (2 * _BIN_ROWS), 3, _MAX_BINS))
        self._levels = ndtr(np.linspace(-reach, reach, bins))
        self._from, self._to = x.quantiles(self._levels), y.quantiles(self._levels)
        self._cuts = x.values[np.unique(x.places(self._levels))]
        options = self._fitted(has_zero)
        costs = [self._misfit(lines) + cost for lines, cost in options]
        singles = [place for place, (lines, _) in enumerate(options) if len(lines) == 1]
        self.lines = options[min(singles, key=costs.__getitem__)][0]
        best = options[int(np.argmin(costs))][0]
        if len(best) == 2 and self._left(best) < _LEFT_BY_SECOND * self._left(self._centred(best)):
            self.lines = best

    def __call__(self, values: Array) -> Array:
        return applied(self.lines, values)

    def inverse(self, values: Array) -> Array:
        return (values - self(np.array(0.0))) / self.slope

    @property
    def slope(self) -> float:
        return math.prod(edit.slope for edit in self.lines)

    @property
    def fixed(self) -> list[float]:
        """The spikes that both samples have at the same value."""
        return [in_x for in_x, in_y in self.spikes if in_x == in_y]

    @property
    def equal(self) -> bool:
        """Whether the laws are within noise of each other as they are."""
        return self._misfit([]) <= self._limit

    @property
    def exact(self) -> bool:
        """Whether they are once x is edited."""
        return self._misfit(self.lines) <= self._limit

    @property
    def explains(self) -> bool:
        floor = self._noise * self._components[0].sum()
        halved = self._misfit(self.lines) - floor <= (self._misfit([]) - floor) / 2
        width = min(self.slope * self._x.width, self._y.width)
        little = self._left(self.lines) <= min(_LEFT * self._left([]), _LEFT_WIDTHS * width)
        return (self.exact and halved) or little

    def influence(self, edit: Line, values: Array, sides: Sides) -> Array:
        """Of each row on the estimate, through the quantiles that it lies above."""
        parts = []
        for own, quantiles in zip(sides.split(values), (self._from, self._to), strict=True):
            steps = edit.response * self._sparsity(quantiles)
            parts.append(np.append(0, steps.cumsum())[np.searchsorted(quantiles, own)])
        parts[0] *= self.slope
        if edit.kind is Kind.SHIFT:
            # Beside a spread, the shift is that of x's median, which is an estimate too.
            sparsity = np.interp(0.5, self._levels, self._sparsity(self._from))
            above = sides.split(values)[0] > self._x.quantiles(0.5)
            parts[0] += (1 - self.slope) * sparsity * above
        return np.concatenate(parts)

    def _sparsity(self, quantiles: Array) -> Array:
        """1 / density. Differences by level, not by normal score, would be too low in the tails."""
        scores = ndtri(self._levels)
        return np.gradient(quantiles, scores) * np.exp(scores**2 / 2) * math.sqrt(2 * math.pi)

    def _fitted(self, has_zero: bool) -> list[tuple[list[Line], float]]:
        """Each single edit, and a spread with a shift; and what each costs beside its misfit."""
        source, target, weights = self._from, self._to, self._precisions()
        offset = float(weights @ (target - source))
        options = [([Line(Kind.SHIFT, offset, 1.0, offset, weights)], 0.0)]
        response = _slope_response(source, weights)
        # About a centre of 0, a factor is a spread.
        steady = self._x.steady
        off_centre = abs(steady.mean) > steady.deviation * max(0.1, 4 / math.sqrt(steady.rows))
        if has_zero and (off_centre or source[0] >= 0) and (slope := float(response @ target)) > 0:
            edit = Line(Kind.FACTOR, 0.0, slope, slope, response)
            options.append(([edit], self._noise * _FACTOR_PENALTY))
        response = _slope_response(source - weights @ source, weights)
        if (slope := float(response @ target)) <= 0:
            return options
        line = Line(Kind.SPREAD, float(weights @ (target - slope * source)), slope, slope, response)

        def moved(centre: float, error: float) -> tuple[float, Array, float]:
            """How far the line moves a centre of x, the response of that, and its χ²."""
            own = weights + (centre - weights @ source) * response
            shift = float(line(np.array(centre)) - centre)
            noise = math.sqrt(self._noise) * self._error(own, slope)
            z = abs(shift) / (math.hypot(noise, (slope - 1) * error) or 1e-300)
            return shift, own, min(z, _MAX_Z) ** 2

        median, x = float(self._x.quantiles(0.5)), self._x
        shift, own, cost = moved(median, 1.25 * x.width / math.sqrt(x.rows))
        error = x.steady.deviation / math.sqrt(x.rows)
        cost = min(cost, moved(x.steady.mean, error)[2] + _FACTOR_PENALTY)
        spread = Line(Kind.SPREAD, median * (1 - slope), slope, slope, response)
        both = [spread, Line(Kind.SHIFT, shift, 1.0, shift, own)]
        penalties = self._noise * np.array([cost + _SPREAD_PENALTY, _SECOND_EDIT_PENALTY])
        return [*options, ([line], penalties[0]), (both, penalties[1])]

    def _error(self, response: Array, slope: float) -> float:
        """Of a combination of the gaps between y's quantiles and the edited ones of x."""
        levels = self._levels
        covariance = np.minimum.outer(levels, levels) - np.outer(levels, levels)
        steps = [response * np.gradient(q, levels) for q in (slope * self._from, self._to)]
        rows = self._x.rows, self._y.rows
        unit = float(np.abs(steps).max()) or 1.0
        pairs = zip(np.divide(steps, unit), rows, strict=True)
        return unit * math.sqrt(sum(abs(one @ covariance @ one) / n for one, n in pairs))

    def _centred(self, both: list[Line]) -> list[Line]:
        return both[:1] if self.lines[0].kind is Kind.SPREAD else self.lines

    def _precisions(self) -> Array:
        """density² / (p (1 − p)) for each level, times the mass that it stands for."""
        levels = self._levels
        spacings = sum(np.gradient(q / (np.ptp(q) or 1), levels) for q in (self._from, self._to))
        spacings = np.where(spacings > 0, spacings, np.inf)
        spacings = np.maximum(spacings, np.median(spacings) / _MAX_DENSITY)
        weights = np.gradient(levels) / (levels * (1 - levels) * spacings**2)
        weights = weights if weights.any() else np.gradient(levels)
        return weights / weights.sum()

    @functools.cached_property
    def _components(self) -> tuple[Array, Array, Array]:
        """Weights; orthonormal polynomials over the bins; and the roots of x's masses there."""
        edges = np.r_[0, self._x.cdf(self._cuts), 1]
        roots, scores = np.sqrt(np.diff(edges)), ndtri((edges[1:] + edges[:-1]) / 2)
        degree = min(len(_COMPONENT_WEIGHTS), len(self._cuts))
        basis = np.linalg.qr(np.polynomial.hermite_e.hermevander(scores, degree) * roots[:, None])
        return _COMPONENT_WEIGHTS[:degree], basis[0][:, 1:], roots

    @property
    def _limit(self) -> float:
        weights = self._components[0]
        spread = math.sqrt(2 * weights @ weights)
        return max(self._noise, 1) * float(weights.sum() + _NOISE_DEVIATIONS * spread)

    def _misfit(self, lines: list[Line]) -> float:
        """A weighted χ² between y and the edited x."""
        weights, basis, roots = self._components
        masses = np.diff(np.r_[0, self._y.cdf(applied(lines, self._cuts)), 1])
        z = 2 * (np.sqrt(np.maximum(masses, 0)) - roots) @ basis
        return float(weights @ z**2 / (1 / self._x.rows + 1 / self._y.rows))

    def _left(self, lines: list[Line]) -> float:
        """W₁ between them, without the far tails."""
        return float(np.gradient(self._levels) @ np.abs(self._to - applied(lines, self._from)))


def applied(lines: list[Line], values: Array) -> Array:
    return functools.reduce(lambda moved, edit: edit(moved), lines, values)


def _slope_response(source: Array, weights: Array) -> Array:
    """Of a least-squares line through 0. In units of the largest value, no square overflows."""
    unit = np.abs(source).max() or 1.0
    return weights * (source / unit) / (weights @ (source / unit) ** 2 or math.inf) / unit
