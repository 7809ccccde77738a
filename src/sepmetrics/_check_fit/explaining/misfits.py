"""How the draws differ from their correction along some lines, and how sure that is."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from ..._core.scaling import clipped, standard_deviations
from ..._core.types import Array
from ..._resampling.battery.sums import BlockSigns, SignedSums
from ..line_terms import LineTerms
from ..scored import ScoredDraws
from ..stein_terms import ROLES, Lines
from .correction import Correction

# The shape terms are freed of location and spread by a regression on so many draws.
_REGRESSION_ROWS = 2048
# The model's law along a line is drawn from the score's mean in so many bins, on so fine a grid.
_BINS, _GRID = 24, 400
# The user's scale is followed between these quantiles, which are closer in the tails.
_LEVELS = ndtr(np.linspace(-3.5, 3.5, 29))
_MEAN_DISTANCE = math.sqrt(2 / math.pi)


class Misfit(NamedTuple):
    """Along one line. `shift` is in the line's own units, and `ratio` is of the draws' spread to
    the model's. The p-values are not adjusted. `step` is the length of the correction's last one,
    which no score has confirmed."""

    shift: float
    shift_error: float
    ratio: float
    log_ratio_error: float
    model_spread: float
    shift_pvalue: float
    ratio_pvalue: float
    shape_pvalue: float
    step: float

    @property
    def z_scores(self) -> Array:
        """Of the shift and of the ratio: the normal scores that have their p-values."""
        pvalues = np.maximum([self.shift_pvalue, self.ratio_pvalue], 1e-300)
        return -ndtri(pvalues / 2) * np.sign([self.shift, self.ratio - 1])

    @property
    def shift_size(self) -> float:
        return abs(self.shift) / (self.model_spread * min(self.ratio, 1))


def ratio_size(ratio: float) -> float:
    """W₁ between two Gaussians whose spreads have that ratio."""
    return (max(ratio, 1 / ratio) - 1) * _MEAN_DISTANCE


class Misfits:
    def __init__(self, draws: ScoredDraws, correction: Correction) -> None:
        self._draws, self._correction, self._blocks = draws, correction, draws.blocks
        field = replace(draws.field, points=correction.checked, drift=correction.scores)
        self.checked = ScoredDraws(field, draws.blocks, draws.natural, draws.readout, None)
        self._freedom = math.prod(draws.blocks.rows.shape[:2]) - 1
        self.quantile = self.critical_value(0.05)

    def critical_value(self, level: float) -> float:
        return float(-stdtrit(self._freedom, level / 2))

    def along(self, normals: Array, drawn: Array, expected: Array) -> list[Misfit]:
        """`drawn` and `expected` are on the user's scale."""
        (centres, spreads), (means, scales) = _moments(drawn), _moments(expected)
        shifts, ratios = centres - means, spreads / scales
        fixed = self._correction
        (before, widths), (after, ends) = (
            _moments(points @ normals) for points in (fixed.checked, fixed.points)
        )
        steps = np.maximum(np.abs(after - before) / widths, np.abs(np.log(ends / widths)))
        shift_errors, ratio_errors = self._errors(normals, (expected - means) / scales)
        # A scale that is mended about the draws' own mean carries that mean's error too.
        of_the_mean = np.abs(spreads - scales) / math.sqrt(self._blocks.effective_size)
        fewer = math.sqrt(len(expected) / len(drawn))
        shift_errors = fewer * np.maximum(shift_errors * spreads, of_the_mean)
        ratio_errors *= fewer
        fields = (
            *(shifts, shift_errors, ratios, ratio_errors, scales),
            *map(self.pvalues, (shifts / shift_errors, np.log(ratios) / ratio_errors)),
            (len(ROLES) - 2) * self.pvalues(np.abs(self.shape_scores(normals)).max(axis=1)),
            steps,
        )
        return [Misfit(*own) for own in zip(*(field.tolist() for field in fields), strict=True)]

    def pvalues(self, t_scores: Array) -> Array:
        return 2 * stdtr(self._freedom, -np.abs(t_scores))

    def shape_scores(self, normals: Array) -> Array:
        """(lines, shape terms): t-scores of what no change of location or spread would remove."""
        lines, rows = self.checked.lines_along(normals), np.concatenate(self._blocks.rows)
        ones = np.ones((len(rows), 1), np.float32)
        sums = SignedSums(BlockSigns(rows, ones), LineTerms(lines)).by_block
        sums = sums.reshape(-1, len(ROLES), len(rows))[:, 2:]
        t, a, b = lines.coordinates()
        # The model's own scores for a shift and for a scale.
        edits = np.array([a, a * t + b]).T
        few = slice(None, None, 1 + lines.field.size // _REGRESSION_ROWS)
        centred = edits[:, few] - edits[:, few].mean(axis=1, keepdims=True)
        slopes = np.linalg.pinv(centred, rcond=1e-4) @ lines.terms(few)[2:].T
        left = sums - slopes.mT @ edits[:, rows].sum(axis=2).mT
        return left.mean(axis=2) / (left.std(axis=2, ddof=1) / math.sqrt(len(rows)) + 1e-300)

    def reshaped(self, normal: Array) -> Array:
        """The corrected draws, moved along a line so that their law on it is the model's.

        The slope of the model's log density on a line is the mean there of the line's own score.
        That is exact for a Gaussian, and otherwise if the draws are right across the line.
        """
        lines: Lines = self.checked.lines_along(normal[:, None])
        t, a, _ = (part.ravel() for part in lines.coordinates())
        order = np.argsort(t)
        levels = (np.argsort(order) + 0.5) / len(t)
        if self._correction.gaussian:
            target = ndtri(levels)
        else:
            bins = np.array_split(order, min(_BINS, len(t)))
            places, slopes = np.array([[t[own].mean(), a[own].mean()] for own in bins]).T
            margin = np.ptp(places) / 2
            grid = np.linspace(places[0] - margin, places[-1] + margin, _GRID)
            logs = np.interp(grid, places, slopes).cumsum() * (grid[1] - grid[0])
            cdf = np.exp(logs - logs.max()).cumsum()
            target = np.interp(levels, cdf / cdf[-1], grid)
        return self._correction.checked + np.outer(target - t, lines.fields)

    def _errors(self, normals: Array, values: Array) -> tuple[Array, Array]:
        """Of the mean and the log spread of standardised `values`, from each draw's influence."""
        scores = self._correction.scores
        spreads = standard_deviations(scores)
        units = np.where(spreads > 0, spreads, 1)
        s, own = (scores - scores.mean(axis=0)) / units, normals / units[:, None]
        enough = self._correction.gaussian or self._blocks.effective_size > 2 * len(units)
        fields = (
            np.linalg.solve(s.T @ s / len(s) + 1e-12 * np.eye(len(units)), own) if enough else own
        )
        t = self._correction.points @ normals
        widths = t.std(axis=0) + 1e-300
        t = (t - t.mean(axis=0)) / widths
        slopes = np.column_stack(list(map(_slopes, t.T, values.T)))
        by_shift = s @ fields / (fields * own).sum(axis=0) * widths
        # (lines, draws, 2): the scores of a shift and of a scale along each line.
        edits = np.array([by_shift, t * by_shift]).T
        edits -= edits.mean(axis=1, keepdims=True)
        information = edits.mT @ edits / len(t)
        if self._correction.gaussian:
            # It is then known, whatever the draws' own tails.
            information = information * [[1, 0], [0, 0]] + [[0, 0], [0, 2]]
        # (lines, 2, 2): how each edit moves the mean and the log spread.
        moves = np.array([[(slopes * by * of).mean(0) for by in (1, t)] for of in (1, values)]).T
        influences = edits @ np.linalg.pinv(information, hermitian=True) @ moves
        mean, spread = (self._blocks.means(own)[1] + 1e-300 for own in influences.T)
        return mean, spread


def _slopes(t: Array, values: Array) -> Array:
    """At each t, the slope of the rising map that takes t's quantiles to those of the values."""
    places, heights = np.quantile([t, values], _LEVELS, axis=1).T
    slopes = np.diff(heights) / np.maximum(np.diff(places), 1e-12)
    return np.interp(t, (places[1:] + places[:-1]) / 2, slopes)


def _moments(values: Array) -> tuple[Array, Array]:
    bounded = np.apply_along_axis(clipped, 0, values)
    return bounded.mean(axis=0), bounded.std(axis=0) + 1e-300
