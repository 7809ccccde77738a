"""Findings about parameters: their centres, spreads, shapes and correlations."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy

from ..._core.scaling import clipped, standardised
from ..._core.types import Array
from ..._reports.report import Finding, Kind, Summary, as_finding, bulk_of
from ..._reports.sentences import apart, called, factor, named
from ..._reports.views import SCATTERED_DRAWS, Scatter, View
from ..._resampling.battery.pooling import sum_of_squares
from ..._resampling.combining import minus_log_p
from ..reading.model import Model
from ..scored import ScoredDraws
from .correction import correction
from .line_claims import SETTLED, Claim, claim, verb
from .misfits import Misfit, Misfits, ratio_size

# More parameters than this that are off in one way are one finding.
_SEPARATE = 3
# Spreads have a common factor if this share of them lean one way.
_ALIKE = 0.8
# Correlations are compared among up to so many parameters.
_MAX_PAIRED = 256


def sizes_between(drawn: Array, expected: Array) -> Array:
    """For each column, W₁ in standard deviations of the narrower side."""
    sides = [np.sort(np.apply_along_axis(clipped, 0, own), axis=0) for own in (drawn, expected)]
    return np.abs(sides[0] - sides[1]).mean(axis=0) / (np.std(sides, axis=1).min(axis=0) + 1e-300)


class Parameters:
    def __init__(self, draws: ScoredDraws, model: Model, alpha: float) -> None:
        self._draws, self._model, self._names = draws, model, model.reported.names
        self._fixed = correction(draws, model.scores_at, model.search_rows)
        self._misfits = Misfits(draws, self._fixed)
        with np.errstate(over="ignore"):
            self._expected = model.reported.natural(self._fixed.points)
        self._own = self._misfits.along(draws.readout, draws.natural, self._expected)
        # Three ways for each parameter to be off, and as much again for all the pairs.
        self._alpha, self._tests = alpha, 4 * len(self._names)
        self._claims = [self._claim(misfit, units=True) for misfit in self._own]

    @property
    def sizes(self) -> Array:
        """W₁ between the draws and their correction; NaN where that cannot be trusted."""
        level = self._alpha / self._tests
        doubted = [np.isnan(own.size) and own.pvalue <= level for own in self._claims]
        return np.where(doubted, np.nan, sizes_between(self._draws.natural, self._expected))

    def findings(self) -> list[Finding]:
        """Those that are clear on their own."""
        # A correction that has not settled in some parameter is rough in all the others.
        steps = np.array([own.step for own in self._own])
        rough = np.flatnonzero((steps > SETTLED) & (steps > steps.max() / 2)).tolist()
        by_way: dict[str, list[int]] = {}
        sizes = np.nan_to_num([own.size for own in self._claims], nan=np.inf)
        for column in np.lexsort((np.array([own.pvalue for own in self._claims]), -sizes)).tolist():
            if (
                column in rough
                if rough
                else self._claims[column].pvalue * self._tests <= self._alpha
            ):
                by_way.setdefault(self._claims[column].way, []).append(column)
        found = [
            self.about(group)
            for own in by_way.values()
            for group in ([own] if len(own) > _SEPARATE else [[column] for column in own])
        ]
        pair = None if rough else self.about_a_pair()
        return found + ([pair] if pair and pair.pvalue <= self._alpha else [])

    def about(self, group: Sequence[int]) -> Finding:
        """The first of some columns that are off in one way."""
        first, *others = group
        own, name = self._claims[first], called(self._names[first])
        sentence = f"{name} {verb(own.kind)} {own.words}"
        if others:
            rest = named([self._names[column] for column in others])
            sentence += f"; {rest} {verb(own.kind, several=True)} {own.way} as well"
        weights = np.bincount(group, minlength=len(self._names)).astype(float)
        normal = self._draws.readout[:, first]
        expected = self._model.reported.natural(self._expected_along(normal, own))[:, first]
        view = name, self._draws.natural[:, first], expected
        return self._finding(own, sentence, weights, group, normal, view)

    def about_the_clearest(self) -> Finding:
        return self.about([int(np.argmin([own.pvalue for own in self._claims]))])

    def about_all(self, z: Array, apart_from: Sequence[Finding]) -> Finding | None:
        """Many small misfits of one kind, of which none need be clear on its own.

        `z` is (columns, roles, resamples). The columns that some findings name do not count.
        """
        count, taken = len(self._names), {name for own in apart_from for name in own.columns}
        if len(z := z[[name not in taken for name in self._names]]) <= _SEPARATE:
            return None
        options = [
            (float(minus_log_p(values)[0]), role)
            for role in (0, 1)
            for values in (sum_of_squares(z[:, role]), abs(z[:, role].sum(axis=0)))
        ]
        surprise, role = max(options)
        signed = np.array([own.z_scores[role] for own in self._own])
        ways = (("too low", "too high"), ("too narrow", "too wide"))[role]
        sentence = (
            f"The {('centres', 'spreads')[role]} of the {count} parameters are off when taken "
            f"together: {np.sum(signed > 0)} lean to {ways[1]}, and the rest to {ways[0]}"
        )
        first, pvalue = int(np.abs(signed).argmax()), len(options) * math.exp(-surprise)
        own = Claim(
            (Kind.SHIFT, Kind.SPREAD)[role], ways[int(signed[first] > 0)], "", pvalue / self._tests
        )
        alike = max(np.mean(signed > 0), np.mean(signed < 0)) >= _ALIKE
        if role and alike and max(misfit.step for misfit in self._own) < SETTLED:
            ratio = math.exp(np.mean(np.log([misfit.ratio for misfit in self._own])))
            own = own._replace(size=ratio_size(ratio), estimate=ratio)
            sentence += f". On average they are {factor(ratio)} times the model's"
        view = called(self._names[first]), self._draws.natural[:, first], self._expected[:, first]
        normal = self._draws.readout[:, first]
        found = self._finding(own, sentence, signed**2 + 1e-300, range(count), normal, view)
        return replace(found, statistic="", x_value=math.nan, y_value=math.nan)

    def about_a_line(self, normal: Array, rows: Array | slice) -> Finding:
        """`rows` are those that had no part in choosing the line."""
        points, readout = self._draws.field.points, self._draws.readout
        # Each column's part in the line, in its standard deviations.
        parts = np.linalg.lstsq(readout, normal)[0] * (points @ readout).std(axis=0)
        # "Too high" must mean the same for the line as for the column that is named first.
        if parts[np.abs(parts).argmax()] < 0:
            normal, parts = -normal, -parts
        drawn, expected = points @ normal[:, None], self._fixed.points @ normal[:, None]
        own, of_all = (
            self._claim(self._misfits.along(normal[:, None], part, expected)[0], units=False)
            for part in (drawn[rows], drawn)
        )
        # Whitened draws make up in one half for what the other has too much of.
        if of_all.way == own.way and of_all.size < own.size:
            own = of_all._replace(pvalue=own.pvalue)
        columns = bulk_of(parts**2)
        if len(columns) == 1 and self._claims[columns[0]].way == own.way:
            return self.about(columns)
        leading = named([self._names[column] for column in columns])
        sentence = f"A combination, mostly of {leading}, {verb(own.kind)} {own.words}"
        view = "combination", drawn[:, 0], self._expected_along(normal, own) @ normal
        weights = tuple((parts[columns] / np.linalg.norm(parts)).tolist())
        return self._finding(own, sentence, parts**2, columns, normal, view, weights)

    def about_a_pair(self) -> Finding | None:
        """The two columns whose correlation is most clearly not the model's."""
        if not 1 < len(self._names) <= _MAX_PAIRED:
            return None
        sides = self._draws.natural, self._expected
        drawn, expected = (standardised(np.apply_along_axis(clipped, 0, own))[0] for own in sides)
        size, rows = self._draws.blocks.effective_size, len(drawn)
        r, model = ((own.T @ own / rows).clip(-1 + 1e-12, 1 - 1e-12) for own in (drawn, expected))
        # The variance of a correlation's influence, x y − r (x² + y²) / 2, from fourth moments.
        squares, cubes = (drawn**2).T @ drawn**2 / rows, (drawn**3).T @ drawn / rows
        fourth = squares.diagonal()[:, None] + squares.diagonal() + 2 * squares
        variances = squares - r * (cubes + cubes.T) + r**2 * fourth / 4
        errors = np.sqrt(np.maximum(variances / (1 - r**2) ** 2, 1) / size)
        t_scores = np.triu(np.abs(np.arctanh(r) - np.arctanh(model)) / errors, 1)
        pair = tuple(map(int, np.unravel_index(t_scores.argmax(), t_scores.shape)))
        pvalues = 4 * math.comb(len(r), 2) * self._misfits.pvalues(t_scores)
        ranks = [float(scipy.stats.spearmanr(*own[:, pair].T).statistic) for own in sides]
        own, wanted = apart(ranks[0], ranks[1], 2)
        sentence = (
            f"{named([self._names[column] for column in pair])} have a rank correlation of {own} "
            f"in the draws, against {'about ' * (not self._fixed.gaussian)}{wanted} in the model"
        )
        if (more := int((pvalues <= self._alpha).sum()) - 1) > 0:
            sentence += f"; {more} more {'pair is' if more == 1 else 'pairs are'} off too"
        gap = ranks[0] - ranks[1]
        margin = self._misfits.quantile * errors[pair] * (1 - min(ranks[0] ** 2, r[pair] ** 2))
        some = slice(None, None, 1 + rows // SCATTERED_DRAWS)
        names = self._names[pair[0]], self._names[pair[1]]
        samples = {"draws": sides[0][some, pair], "model": sides[1][some, pair]}
        products = [own[:, pair].prod(axis=1) for own in (drawn, expected)]
        return as_finding(
            min(float(pvalues[pair]), 1.0),
            sentence,
            np.bincount(pair, minlength=len(r)).astype(float),
            np.sign(gap) * products[0],
            None,
            [Scatter((called(names[0]), called(names[1])), samples)],
            kind=Kind.DEPENDENCE,
            columns=names,
            size=sizes_between(products[0][:, None], products[1][:, None])[0],
            estimate=gap,
            interval=(gap - margin, gap + margin),
            summary=Summary("spearman", ranks[0], ranks[1]),
        )

    def _claim(self, misfit: Misfit, units: bool) -> Claim:
        level = self._alpha / self._tests
        return claim(misfit, level, self._fixed.gaussian, self._misfits.quantile, units)

    def _expected_along(self, normal: Array, own: Claim) -> Array:
        return self._misfits.reshaped(normal) if np.isnan(own.size) else self._fixed.points

    def _finding(
        self,
        own: Claim,
        sentence: str,
        importance: Array,
        columns: Sequence[int],
        normal: Array,
        view: tuple[str, Array, Array],
        weights: tuple[float, ...] = (),
    ) -> Finding:
        label, drawn, expected = view
        exact = self._fixed.gaussian or not np.isnan(own.size)
        if own.kind is Kind.SHAPE and exact:
            (size,) = sizes_between(drawn[:, None], expected[:, None])
            own = own._replace(size=size, estimate=size)
        samples = {"draws": clipped(drawn), "model" + ", roughly" * (not exact): clipped(expected)}
        if own.kind is Kind.SHAPE:
            t_scores = self._misfits.shape_scores(normal[:, None])[0]
            terms = self._misfits.checked.lines_along(normal[:, None]).terms()[2:, :, 0]
            scores = t_scores @ terms
        else:
            upward = 1 if own.way in ("too high", "too wide") else -1
            scores = upward * (drawn if own.kind is Kind.SHIFT else abs(drawn - np.median(drawn)))
        return as_finding(
            min(own.pvalue * self._tests, 1.0),
            sentence,
            importance,
            scores,
            None,
            [View(label, samples)],
            kind=own.kind,
            columns=tuple(self._names[column] for column in columns),
            size=own.size,
            estimate=own.estimate,
            interval=own.interval,
            weights=weights,
            summary=_summary(own, drawn),
        )


def _summary(own: Claim, drawn: Array) -> Summary:
    if own.kind is Kind.SHIFT:
        return Summary("mean", drawn.mean(), drawn.mean() - own.estimate)
    if own.kind is Kind.SPREAD:
        return Summary("sd", drawn.std(ddof=1), drawn.std(ddof=1) / own.estimate)
    return Summary("", math.nan, math.nan)
