"""A claim from what a battery saw, for a difference that no edit of a column or a pair explains."""

import math
from typing import cast

import numpy as np

from ..._core.types import Array
from ..._reports.report import bulk_of
from ..._resampling.battery.family import Family
from ..._resampling.battery.profiles import LineWitness, Role
from ..column_edits.column_claims import clearest_claim
from ..column_edits.lines import centred_ranks
from ..column_edits.shapes import cells_of, clearest_range
from ..comparison import Unshuffled
from ..families import (
    clusters,
    columns,
    interactions,
    kernels,
    leverage,
    moments,
    neighbourhoods,
    projections,
    residuals,
    tails,
)
from ..families.user import OwnFeatures
from ..joint_edits.combinations import average_claim, combination_claim, sparse_weights
from ..joint_edits.correlations import correlation_claim, pooled_scores
from ..joint_edits.regions import Region, region_claim
from ..joint_edits.residuals import residual_claim, unpredictability_claim
from ..joint_edits.segments import column_segment, confining, related_differently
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
from .claims import Claim
from .sides import Sides, two_sided

# A plain family speaks for a vague one, and a pair for a direction, up to this p-value of its own.
_PLAIN_PVALUE = 0.01
# Up to so many columns are never spoken of on average.
_FEW = 3
# So many rows tell which columns a witness depends on.
_WEIGHT_ROWS = 50_000
_PLAIN = (columns, moments, projections, tails, interactions, residuals)
# One feature that is known to differ may have several edits at this level.
_FEATURE_LEVEL = 1e-3


class Witnesses:
    def __init__(self, found: Unshuffled, sides: Sides, rng: np.random.Generator) -> None:
        self._found, self._sides, self._rng = found, sides, rng
        self._pvalue, self._variables = found.pvalue, found.variables
        # A number's own coordinate comes after that of its missing entries.
        self._numbers = [
            j
            for j, basis in enumerate(found.bases)
            if Role.LOCATION in basis.roles and found.moves[j]
        ]
        self._coordinates = np.searchsorted(found.owners, self._numbers, side="right") - 1

    def strongest(self, learned: Claim | None = None) -> Claim | None:
        """The learned stage's claim comes first, unless a plain family is as sure."""
        found, family = self._found, self._family()
        if learned and not (family in _PLAIN and found.comparison.pvalue <= learned.pvalue):
            return learned
        if family is columns or len(self._variables) == 1:
            return self._of_columns(found.comparison.witness(columns))
        return self._of_witness(found.witness(family))

    def learned(self, level: float, blamed: set[int]) -> Claim | None:
        """What the learned stage saw, unless it leans on columns that are already blamed."""
        evidence = self._found.learned
        if evidence is None or evidence.log_pvalue > math.log(level):
            return None
        witness = self._found.in_order(evidence.witness())
        leading = bulk_of(self._weights(witness)) if blamed else []
        if any(self._variables[place].column in blamed for place in leading):
            return None
        claim = self._of_subgroup(witness) if isinstance(witness, Subgroup) else None
        claim = claim or self._of_witness(witness)
        return claim and claim.with_(pvalue=max(math.exp(evidence.log_pvalue), self._pvalue))

    def _of_subgroup(self, witness: Subgroup) -> Claim | None:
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

    def _of_witness(self, witness: RowWitness) -> Claim | None:
        if isinstance(witness, Residual):
            return self._of_residual(witness)
        if isinstance(witness, OwnFeature):
            return self._of_own_feature(witness)
        if isinstance(witness, Projection) and (claim := self._of_line(witness.values)):
            return claim
        weights = self._weights(witness)
        leading = np.flatnonzero(weights).tolist() if witness.coordinates else bulk_of(weights)
        if isinstance(witness, Unpredictability):
            variables = [
                v for v, moves in zip(self._variables, self._found.moves, strict=True) if moves
            ]
            return unpredictability_claim(variables, witness.values, self._sides, self._pvalue)
        if len(leading) == 1:
            return self._of_column(leading[0])
        if witness.coordinates:
            variables = [self._variables[j] for j in leading]
            pair = self._of_pair(variables)
            return pair or related_differently(variables, witness.values, self._sides, self._pvalue)
        scores = witness.values * (np.sign(self._sides.gap(witness.values)) or 1.0)
        scores = centred_ranks(scores.astype(np.float64))
        cells = cells_of(scores, self._sides)[0]
        first, last = clearest_range(cells, self._sides, one_sided=True)
        region = Region(scores, (cells >= first) & (cells <= last))
        if not self._sides.gap(region.inside):
            return self._of_column(leading[0])
        return region_claim(region, self._variables, weights, self._sides, self._pvalue)

    def own_feature(self, level: float) -> Claim | None:
        """What the user's own features saw, if that holds among everything that was tried."""
        comparison = self._found.comparison
        for family in comparison.outcomes:
            if (
                isinstance(family, OwnFeatures)
                and (pvalue := comparison.family_pvalue(family)) <= level
            ):
                claim = self._of_own_feature(cast(OwnFeature, self._found.witness(family)))
                return claim and claim.with_(pvalue=pvalue)
        return None

    def direction(self) -> Claim | None:
        """The clearest combination of three columns or more."""
        for family in self._found.comparison.by_strength():
            if family in (moments, projections, tails):
                witness = self._found.witness(family)
                claim = isinstance(witness, Projection) and self._of_line(witness.values)
                return claim if claim and len(claim.weights) > 2 else None
        return None

    def _family(self) -> Family[Pooled]:
        comparison = self._found.comparison
        ranking = comparison.by_strength()
        plain = next(f for f in ranking if f in _PLAIN)
        # A kernel often sees best what a plainer family can say better.
        vague = ranking[0] in (kernels, neighbourhoods, clusters, leverage)
        return plain if vague and comparison.own_pvalue(plain) <= _PLAIN_PVALUE else ranking[0]

    def _of_column(self, place: int) -> Claim | None:
        claim = clearest_claim(self._variables[place], self._sides, _FEATURE_LEVEL)
        return claim and claim.with_(pvalue=self._pvalue)

    def _of_columns(self, witness: LineWitness) -> Claim | None:
        found, numbers = self._found, [self._variables[j] for j in self._numbers]
        if witness.everywhere and len(numbers) > _FEW:
            in_spread, points = (
                witness.everywhere is Role.SPREAD,
                found.points[:, self._coordinates],
            )
            if claim := average_claim(numbers, in_spread, self._sides, self._pvalue):
                return claim
            features = points**2 if in_spread else points
            gaps = found.contrast @ features
            if in_spread:
                scores = features @ gaps
                region = Region(scores, scores > np.median(scores))
                return region_claim(region, numbers, gaps**2, self._sides, self._pvalue)
            if claim := self._of_line(features @ gaps):
                return claim
        return self._of_column(int(np.where(found.moves, found.columns.alone, -np.inf).argmax()))

    def _of_pair(self, pair: list[Variable]) -> Claim | None:
        numbers = len(pair) == 2 and all(variable.kind != "category" for variable in pair)
        claim = correlation_claim(pair, self._sides) if numbers else None
        return claim.with_(pvalue=self._pvalue) if claim and claim.pvalue <= _PLAIN_PVALUE else None

    def _of_line(self, line: Array) -> Claim | None:
        if not self._numbers:
            return None
        points = self._found.points[:, self._coordinates]
        weights = sparse_weights(line, points, self._sides, self._rng)
        used = [self._numbers[place] for place in np.flatnonzero(weights)]
        if len(used) < 2:
            return self._of_column(used[0]) if used else None
        numbers = [self._variables[j] for j in self._numbers]
        pair = self._of_pair([self._variables[j] for j in used])
        return pair or combination_claim(numbers, points, weights, self._sides, self._pvalue)

    def _of_residual(self, witness: Residual) -> Claim | None:
        found, place = self._found, int(self._found.owners[witness.column])
        sides = self._sides.within(found.rows < witness.rows)
        points = found.comparison.pooled.points[: witness.rows]
        likeness = np.abs(points.T @ points[:, witness.column]) * (found.owners != place)
        pair = self._variables[place], self._variables[found.owners[likeness.argmax()]]
        return residual_claim(pair, witness.values.astype(np.float64), sides, self._pvalue)

    def _of_own_feature(self, witness: OwnFeature) -> Claim | None:
        if (claim := feature_claim(witness.name, witness.values, self._sides)) is None:
            return None
        weights = self._weights(witness)
        leading = bulk_of(weights)
        variables = tuple(self._variables[j] for j in leading)
        return claim.with_(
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


def feature_claim(name: str, values: Array, sides: Sides) -> Claim | None:
    """About a feature of the user's, as if it were a column."""
    feature = Variable(-1, f"The feature {name}", "number", values.astype(np.float64))
    if (claim := clearest_claim(feature, sides, _FEATURE_LEVEL)) is None:
        return None
    z = sides.z(feature.values)
    scores = (
        (lambda: np.sign(z) * feature.values) if two_sided(z) <= _FEATURE_LEVEL else claim.scores
    )
    return claim.with_(way=None, undo=None, scores=scores)
