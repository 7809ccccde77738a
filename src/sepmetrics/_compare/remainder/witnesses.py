"""What a test saw, put in words, for a difference that no edit of a column or a pair explains."""

import math
from typing import cast

import numpy as np

from ..._core.types import Array
from ..._reports.report import bulk_of
from ..._resampling.battery.family import Family
from ..._resampling.battery.profiles import LineWitness, Role
from ..column_edits.account import main_edit
from ..comparison import Unshuffled
from ..explaining.edit import Edit
from ..explaining.information import information_along
from ..explaining.ranks import cells_of, centred_ranks, clearest_range, pooled_scores
from ..explaining.sides import Sides, two_sided
from ..families import columns, interactions, moments, projections, residuals, tails
from ..families.user import OwnFeatures
from ..joint_edits.combinations import average_edit, combination_edit, sparse_weights
from ..joint_edits.interactions import column_segment, confining
from ..joint_edits.regions import region_edit
from ..joint_edits.relations import LEAST_GAP, correlation_edit, relation_edit
from ..joint_edits.row_scores import FIT_ROWS, row_scores
from ..pooled import (
    OwnFeature,
    Pooled,
    Projection,
    Residual,
    RowWitness,
    Subgroup,
    Unpredictability,
)
from ..reading.variable import Variable
from .residuals import residual_edit, unpredictability_edit

# A plain family speaks for a vague one, and a pair for a direction, up to this p-value of its own.
_PLAIN_PVALUE = 0.01
# Up to so many columns are never spoken of on average.
_FEW = 3
# So many rows tell which columns a witness depends on.
_WEIGHT_ROWS = 50_000
_PLAIN = (columns, moments, projections, tails, interactions, residuals)
# One feature that is known to differ may have several edits at this level.
_FEATURE_LEVEL = 1e-3
# Scores under so many of their standard deviations count as 0.
_FAINT = 0.25
# A witness leans on columns that explain this share of it.
_LEANS = 0.05


class Witnesses:
    def __init__(self, found: Unshuffled, sides: Sides, rng: np.random.Generator) -> None:
        self._found, self._sides, self._rng = found, sides, rng
        self._pvalue, self._variables = found.pvalue, found.variables

    def strongest(self, learned: Edit | None = None) -> Edit | None:
        """The learned stage's edit comes first, unless a plain family is as sure."""
        found, family = self._found, self._family()
        if learned and not (family in _PLAIN and found.comparison.pvalue <= learned.pvalue):
            return learned
        if family is columns or len(self._variables) == 1:
            return self._of_columns(found.comparison.witness(columns))
        return self._of_witness(found.witness(family))

    def learned(self, level: float, blamed: set[int]) -> Edit | None:
        """What the learned stage saw, unless it leans on columns that are already blamed."""
        evidence = self._found.learned
        if evidence is None or evidence.log_pvalue > math.log(level):
            return None
        witness = self._found.in_order(evidence.witness())
        weights, named = self._weights(witness), [v.column in blamed for v in self._variables]
        if weights[named].sum() > _LEANS * weights.sum():
            return None
        edit = self._of_subgroup(witness) if isinstance(witness, Subgroup) else None
        edit = edit or self._of_witness(witness)
        return edit and edit.with_(pvalue=max(math.exp(evidence.log_pvalue), self._pvalue))

    def _of_subgroup(self, witness: Subgroup) -> Edit | None:
        """Each cut is moved to where the gap is clearest inside the other."""
        target, *by = (self._variables[j] for j in self._found.owners[list(witness.coordinates)])
        if target.kind == "category":
            return None
        sides = self._sides.within(~np.isnan(target.values))
        feature, inside = (
            np.nan_to_num(pooled_scores(target.values, sides)),
            witness.last_holds[self._found.rows],
        )
        conditions = []
        for variable in (by[0], by[1], by[0]):
            if (condition := confining(variable, feature, sides.within(inside))) is None:
                return None
            conditions.append(condition)
            inside = condition.holds
        return column_segment(target, conditions[:0:-1], self._sides, self._pvalue)

    def _of_witness(self, witness: RowWitness) -> Edit | None:
        if isinstance(witness, Residual):
            return self._of_residual(witness)
        if isinstance(witness, OwnFeature):
            return self._of_own_feature(witness)
        if isinstance(witness, Projection) and (edit := self._of_line(witness.values)):
            return edit
        weights = self._weights(witness)
        leading = np.flatnonzero(weights).tolist() if witness.coordinates else bulk_of(weights)
        if isinstance(witness, Unpredictability):
            variables = [
                v for v, moves in zip(self._variables, self._found.moves, strict=True) if moves
            ]
            return unpredictability_edit(variables, witness.values, self._sides, self._pvalue)
        if len(leading) == 1:
            return self._of_column(leading[0])
        if witness.coordinates:
            variables = [self._variables[j] for j in leading]
            pair = self._of_pair(variables)
            return pair or relation_edit(variables, witness.values, self._sides, self._pvalue)
        scores = witness.values * (np.sign(self._sides.gap(witness.values)) or 1.0)
        # A row far from all others scores about 0, with a sign that only its own label sets.
        scores = centred_ranks(
            scores * (np.abs(scores) > _FAINT * scores.std(dtype=np.float64)) * 1.0
        )
        cells = cells_of(scores, self._sides)[0]
        first, last = clearest_range(cells, self._sides, one_sided=True)
        inside = (cells >= first) & (cells <= last)
        if not self._sides.gap(inside):
            return self._of_column(leading[0])
        return self._of_rows(scores, inside, self._variables, weights)

    def _of_rows(
        self, scores: Array, inside: Array, variables: list[Variable], weights: Array
    ) -> Edit:
        edit = region_edit(scores, inside, variables, weights, self._sides, self._pvalue)
        # These scores were fitted to the labels, so a score that was not gives the information.
        rows = self._sides.sample(FIT_ROWS, self._rng)
        some = self._sides.take(rows)
        held_out, _ = row_scores(self._found.points[rows], some, np.arange(len(rows)), self._rng)
        return edit.with_(
            sentence=edit.sentence.replace(" of x", " of x, as fitted to these rows", 1),
            information=min(edit.information, information_along(held_out, some)),
        )

    def own_feature(self, level: float) -> Edit | None:
        """What the user's own features saw, if that holds among everything that was tried."""
        comparison = self._found.comparison
        for family in comparison.outcomes:
            if (
                isinstance(family, OwnFeatures)
                and (pvalue := comparison.family_pvalue(family)) <= level
            ):
                edit = self._of_own_feature(cast(OwnFeature, self._found.witness(family)))
                return edit and edit.with_(pvalue=pvalue)
        return None

    def _family(self) -> Family[Pooled]:
        comparison = self._found.comparison
        ranking = comparison.by_strength()
        plain = next(f for f in ranking if f in _PLAIN)
        # A kernel often sees best what a plainer family can say better.
        vague = ranking[0] not in _PLAIN and not isinstance(ranking[0], OwnFeatures)
        return plain if vague and comparison.own_pvalue(plain) <= _PLAIN_PVALUE else ranking[0]

    def _of_column(self, place: int) -> Edit | None:
        return self._of_variable(self._variables[place])

    def _of_variable(self, variable: Variable) -> Edit | None:
        edit = main_edit(variable, self._sides, _FEATURE_LEVEL)
        return edit and edit.with_(pvalue=self._pvalue)

    def _of_columns(self, witness: LineWitness) -> Edit | None:
        found, (numbers, points) = self._found, self._found.numbers
        if witness.everywhere and len(numbers) > _FEW:
            in_spread = witness.everywhere is Role.SPREAD
            if edit := average_edit(numbers, in_spread, self._sides, self._pvalue):
                return edit
            features = points**2 if in_spread else points
            gaps = found.contrast @ features
            if in_spread:
                scores = features @ gaps
                return self._of_rows(scores, scores > np.median(scores), numbers, gaps**2)
            if edit := self._of_line(features @ gaps):
                return edit
        return self._of_column(int(np.where(found.moves, found.columns.alone, -np.inf).argmax()))

    def _of_pair(self, pair: list[Variable]) -> Edit | None:
        numbers = len(pair) == 2 and all(variable.kind != "category" for variable in pair)
        edit = correlation_edit(pair, self._sides) if numbers else None
        plain = edit and edit.pvalue <= _PLAIN_PVALUE and abs(edit.estimate) >= LEAST_GAP
        return edit.with_(pvalue=self._pvalue) if edit and plain else None

    def _of_line(self, line: Array) -> Edit | None:
        numbers, points = self._found.numbers
        if not numbers:
            return None
        weights = sparse_weights(line, points, self._sides, self._rng)
        used = [numbers[place] for place in np.flatnonzero(weights)]
        if len(used) < 2:
            return self._of_variable(used[0]) if used else None
        return self._of_pair(used) or combination_edit(numbers, weights, self._sides, self._pvalue)

    def _of_residual(self, witness: Residual) -> Edit | None:
        found, place = self._found, int(self._found.owners[witness.column])
        sides = self._sides.within(found.rows < witness.rows)
        points = found.comparison.pooled.points[: witness.rows]
        likeness = np.abs(points.T @ points[:, witness.column]) * (found.owners != place)
        pair = self._variables[place], self._variables[found.owners[likeness.argmax()]]
        return residual_edit(pair, witness.values.astype(np.float64), sides, self._pvalue)

    def _of_own_feature(self, witness: OwnFeature) -> Edit | None:
        if (edit := feature_edit(witness.name, witness.values, self._sides)) is None:
            return None
        weights = self._weights(witness)
        leading = bulk_of(weights)
        variables = tuple(self._variables[j] for j in leading)
        return edit.with_(
            variables=variables, pvalue=self._pvalue, importance=tuple(weights[leading])
        )

    def _weights(self, witness: RowWitness) -> Array:
        """How much of a witness each variable explains. One that cannot have changed has 0."""
        found, values = self._found, witness.values - witness.values.mean()
        if witness.coordinates:
            weights = np.bincount(
                found.owners[list(witness.coordinates)], minlength=len(found.bases)
            )
            return np.minimum(weights, 1.0)
        # In an interaction a column moves the size of the score, though not its mean.
        targets = np.column_stack([values, np.abs(values) - np.abs(values).mean()])
        targets /= np.linalg.norm(targets, axis=0) + 1e-30
        rows = np.flatnonzero(found.rows < _WEIGHT_ROWS)
        explained = np.array(
            [np.sum((b.features(found.rows[rows]).T @ targets[rows]) ** 2) for b in found.bases]
        )
        explained *= (len(values) / len(rows)) ** 2
        chance = 2 * np.diff(found.columns.bounds) / len(rows)
        return (np.maximum(explained - chance, 1e-3 * explained) + 1e-12) * found.moves


def feature_edit(name: str, values: Array, sides: Sides) -> Edit | None:
    """About a feature of the user's, as if it were a column."""
    feature = Variable(-1, f"The feature {name}", "number", values.astype(np.float64))
    if (edit := main_edit(feature, sides, _FEATURE_LEVEL)) is None:
        return None
    z = sides.z(feature.values)
    scores = (
        (lambda: np.sign(z) * feature.values) if two_sided(z) <= _FEATURE_LEVEL else edit.scores
    )
    return edit.with_(way=None, scores=scores)
