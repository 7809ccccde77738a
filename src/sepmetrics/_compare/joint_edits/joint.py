"""The search for segments and changed correlations, once each column's own edits are undone.

Rough z-scores on some of the rows propose claims, and each is then checked on all of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..explaining.claims import Claim
from ..explaining.laws import finite
from ..explaining.sides import Sides, two_sided
from ..reading.variable import Variable
from .conditions import Condition, coarse_conditions, level_condition
from .correlations import correlation_claim, correlation_gaps, own_scores
from .segments import (
    column_segment,
    confining,
    features_of,
    interaction_pvalue,
    interactions,
    pair_segment,
    related_differently,
)

# The scans take so many rows of each sample, and so many columns. More would be slower.
_SCAN_ROWS, MAX_COLUMNS = 6000, 128
# Of each scan, so many proposals are checked, if their rough z-score reaches the second number.
_PROPOSALS, _LEAST_Z = 6, 2.5
# A segment that only rewords a column's finding may take this many times the level.
_FOR_CHANGED = 2.0
# Correlations are scanned within so many levels of the categories.
_MAX_LEVELS = 24
# Wrong values in a column lower its correlations a little, which is no finding of its own.
_BESIDE_WRONG_VALUES = 0.15


class JointSearch:
    """`edits` has the claims about each single column, and `cleaned` the values that they leave.

    `claims` are the new ones. `replaced` has the columns whose edits a segment says better.
    """

    def __init__(
        self,
        variables: Sequence[Variable],
        edits: Mapping[int, list[Claim]],
        cleaned: Mapping[int, Array],
        sides: Sides,
        level: float,
        rng: np.random.Generator,
        segments: bool,
    ) -> None:
        self._raw = {v.column: v for v in variables}
        self._variables = [replace(v, values=cleaned.get(v.column, v.values)) for v in variables]
        self._edits, self._sides, self._level = edits, sides, level
        self._rows = sides.sample(_SCAN_ROWS, rng)
        self._some = sides.take(self._rows)
        self._numbers = [v for v in self._variables if v.kind != "category"]
        self._unchanged = [v for v in self._variables if not edits.get(v.column)]
        self._scores = self._table(
            [own_scores(v.values[self._rows], self._some) for v in self._numbers]
        )
        self._gaps = correlation_gaps(self._scores, self._some)
        self.claims: list[Claim] = []
        self.replaced: set[int] = set()
        self._spent: set[int] = set()
        uneven = self._column_segments() if segments else []
        self._pair_segments()
        self._correlations()
        for claim in uneven:
            if not any(claim.columns & other.columns for other in self.claims):
                self._add(claim, claim.variables[0])

    def _table(self, columns: Sequence[Array]) -> Array:
        return np.array(columns, dtype=np.float32).reshape(-1, len(self._rows)).T

    def _add(self, claim: Claim, cause: Variable) -> None:
        """One column that changed alters its relation to many, so it is not looked at again."""
        self.claims.append(claim)
        self._spent.add(cause.column)

    def _kinds(self, variable: Variable) -> set[Kind]:
        """Of its edits, those that are more than a straight line."""
        kinds = {edit.kind for edit in self._edits.get(variable.column, [])}
        return kinds - {Kind.SHIFT, Kind.FACTOR, Kind.SPREAD}

    def _features(
        self, variable: Variable, rows: Array | slice, sides: Sides, pooled: bool = False
    ) -> list[Array]:
        # Rows outside a range may be the far end of a shifted segment, so they keep their values.
        source = self._raw[variable.column] if self._kinds(variable) == {Kind.OUTSIDE} else variable
        return features_of(source.take(rows), np.isnan(variable.values[rows]), sides, pooled)

    def _column_segments(self) -> list[Claim]:
        """Returns the claims for columns whose gap varies with another, but is nowhere 0."""
        owned = [
            (v, holds)
            for v in self._unchanged
            for holds in coarse_conditions(v.take(self._rows), self._some)
        ]
        if not owned:
            return []
        features = [self._features(v, self._rows, self._some) for v in self._variables]
        targets = [
            (v, k)
            for v, own in zip(self._variables, features, strict=True)
            for k in range(len(own))
        ]
        self._conditions, self._owners = self._table([h for _, h in owned]), [v for v, _ in owned]
        z = interactions(
            self._conditions, self._table([f for own in features for f in own]), self._some
        )
        z[np.equal.outer([v.column for v in self._owners], [v.column for v, _ in targets])] = 0
        # A column that is known to have changed is one of few, and so is a category among cuts.
        changed = np.array([bool(self._edits.get(v.column)) for v, _ in targets])
        levels = np.array([v.kind == "category" for v in self._owners])
        all_tries = np.outer(
            np.where(levels, levels.sum(), len(levels)),
            np.where(changed, changed.sum() / _FOR_CHANGED, 2 * len(targets)),
        )
        chosen = (z**2 / 2 - np.log(all_tries)).argmax(axis=0), np.arange(len(targets))
        tries, best = np.maximum(all_tries[chosen], 1), z[chosen]
        uneven = []
        for target in np.argsort(np.log(tries) - best**2 / 2, kind="stable")[:_PROPOSALS].tolist():
            (variable, k), by = targets[target], self._owners[chosen[0][target]]
            if (
                not self._promising(best[target], tries[target])
                or {variable.column, by.column} & self._spent
            ):
                continue
            own = self._features(variable, slice(None), self._sides)[k]
            coarse = coarse_conditions(by, self._sides)
            rough = interactions(np.array(coarse, dtype=np.float32).T, own[:, None], self._sides)
            inside = coarse[int(rough.argmax())]
            if (
                pvalue := interaction_pvalue(own, inside, self._sides) * tries[target]
            ) > self._level:
                continue
            pooled = self._features(variable, slice(None), self._sides, True)[k]
            if claim := self._segment(variable, by, pooled, pvalue):
                self._add(claim, variable)
                self.replaced.add(variable.column)
            elif not self._kinds(variable) and (
                "category" in (by.kind, variable.kind) or not self._edits.get(variable.column)
            ):
                product = np.nan_to_num(own - np.nanmean(own)) * (inside - inside.mean())
                uneven.append(related_differently((variable, by), product, self._sides, pvalue))
        return uneven

    def _segment(
        self, variable: Variable, by: Variable, feature: Array, pvalue: float
    ) -> Claim | None:
        if (first := confining(by, feature, self._sides)) is None:
            return None
        conditions = [first]
        if second := self._second_condition(variable, first, feature):
            conditions = [confining(by, feature, self._sides.within(second.holds)) or first, second]
        inside = np.all([condition.holds for condition in conditions], axis=0)
        own = self._some.within((inside & ~np.isnan(feature))[self._rows])
        clearer = self._gaps_of(by).max(initial=0) > abs(own.z(np.nan_to_num(feature[self._rows])))
        if clearer or self._correlation_remains(variable, inside):
            return None
        for edit in sorted(self._edits.get(variable.column, []), key=lambda edit: -edit.size)[:1]:
            scores = edit.scores()
            if self._sides.within(~inside).gap(scores) > self._sides.gap(scores) / 2:
                return None
        return column_segment(self._raw[variable.column], conditions, self._sides, pvalue)

    def _gaps_of(self, variable: Variable) -> Array:
        return self._gaps[[v is variable for v in self._numbers]].ravel()

    def _second_condition(
        self, variable: Variable, first: Condition, feature: Array
    ) -> Condition | None:
        some = self._some.within(first.holds[self._rows])
        z = interactions(self._conditions, self._table([feature[self._rows]]), some)[:, 0]
        z[[v.column in (variable.column, first.variable.column) for v in self._owners]] = 0
        inside = self._sides.within(first.holds)
        if z.max() < _LEAST_Z or not (
            second := confining(self._owners[z.argmax()], feature, inside)
        ):
            return None
        pvalue = interaction_pvalue(feature, second.holds, inside) * len(z)
        # Scores are bounded, so a large shift can be uneven in them and even in the values.
        values = self._raw[variable.column].values
        gaps = [
            inside.within(own & ~np.isnan(values)).gap(finite(values))
            for own in (second.holds, ~second.holds)
        ]
        even = variable.kind != "category" and gaps[1] / (gaps[0] or np.inf) > 0.5
        return second if pvalue <= self._level and not even else None

    def _correlation_remains(self, variable: Variable, inside: Array) -> bool:
        """Whether a changed correlation of this column goes on outside the segment."""
        if (gaps := self._gaps_of(variable)).max(initial=0) < _LEAST_Z:
            return False
        pair = variable, self._numbers[gaps.argmax()]
        whole, rest = (
            correlation_claim(pair, s) for s in (self._sides, self._sides.within(~inside))
        )
        if whole is None or rest is None or rest.pvalue > two_sided(_LEAST_Z):
            return False
        return whole.pvalue < self._level and rest.estimate / whole.estimate > 0.5

    def _live_pairs(self, gaps: Array) -> Array:
        live = np.array([v.column not in self._spent for v in self._numbers], dtype=bool)
        return gaps * np.outer(live, live)

    def _pair_segments(self) -> None:
        categories = [v for v in self._unchanged if v.kind == "category"]
        levels = [(v, k) for k in range(_MAX_LEVELS) for v in categories if k < len(v.levels)]
        levels, proposals = levels[:_MAX_LEVELS] if len(self._numbers) > 1 else [], []
        for variable, level in levels:
            inside = self._some.within(variable.values[self._rows] == level)
            gaps = self._live_pairs(correlation_gaps(self._scores, inside))
            proposals.append(
                (gaps.max(), np.unravel_index(gaps.argmax(), gaps.shape), variable, level)
            )
        for z, places, variable, level in sorted(proposals, key=lambda p: -p[0])[:_PROPOSALS]:
            pair = [self._numbers[place] for place in sorted(places)]
            tries = len(levels) * self._gaps.size / 2
            if self._promising(z, tries) and not {v.column for v in pair} & self._spent:
                claim = pair_segment(
                    pair, level_condition(variable, np.array([level])), self._sides
                )
                if claim and claim.pvalue * tries <= self._level:
                    self._add(claim.among(tries), pair[0])
                    self._spent.add(pair[1].column)

    def _promising(self, z: float, tries: float) -> bool:
        """Pairs and further rows can make a rough z-score much clearer."""
        if self._sides.matched:
            return z >= _LEAST_Z
        whole = len(self._rows) == len(self._sides.weights)
        return two_sided(1.2 * z) * tries <= self._level if whole else two_sided(z) * tries <= 0.1

    def _correlations(self) -> None:
        gaps, tries = self._gaps.copy(), len(self._numbers) * (len(self._numbers) - 1) / 2
        for _ in range(_PROPOSALS if tries else 0):
            gaps = self._live_pairs(gaps)
            places = sorted(np.unravel_index(gaps.argmax(), gaps.shape))
            if not self._promising(gaps.max(), tries):
                break
            pair = [self._numbers[place] for place in places]
            gaps[np.ix_(places, places)] = 0
            claim = correlation_claim(pair, self._sides)
            least = _BESIDE_WRONG_VALUES * any(map(self._kinds, pair))
            if claim and claim.pvalue * tries <= self._level and abs(claim.estimate) > least:
                self._add(claim.among(tries), pair[int((gaps[places] ** 2).sum(axis=1).argmax())])
