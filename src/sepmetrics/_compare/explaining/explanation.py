"""The order in which edits are tried, and which of them gives way to which.

Single columns come first, then rules, segments and correlations. A claim that accounts for others
takes their place. The columns that are left are then tested again, for anything else.
"""

from collections.abc import Sequence

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import named
from ..column_edits.column_claims import column_claims
from ..comparison import Comparison, Unshuffled
from ..families import FAMILIES, columns, leverage
from ..joint_edits.correlations import MIN_ROWS, correlation_claim, own_ranks
from ..joint_edits.joint import MAX_COLUMNS, JointSearch
from ..joint_edits.regions import empty_region, region_claim, standing_out
from ..joint_edits.rules import rule_claims, survives
from .claims import Claim
from .laws import Law, finite
from .sharing import shared
from .sides import Sides
from .witnesses import Witnesses

# Each search beyond the test's own gets one part in so many of the level.
_SEARCHES = 10
# The test of what is left gets this share of the level, and so needs few resamples.
_RETEST_SHARE, _RETEST_RESAMPLES = 0.3, 199
# It takes so many rows, or a tenth of them. What more would add is too small to matter.
_RETEST_ROWS = 20_000
# Leverage is slow, and could only say that something is left.
_RETEST_FAMILIES = tuple(family for family in FAMILIES if family is not leverage)
# A claim is accounted for by another if undoing that one leaves under this share of its gap.
_LEFT = 0.4
# Or under the first of these shares, if that is also within so many standard errors of 0.
_LEFT_IN_NOISE, _NOISE_Z = 0.7, 2.5
# Nothing is judged by an undoing that keeps under this share of a sample's rows.
_LEAST_KEPT = 0.2
# Rows that overlap by this share are the same rows.
_SAME_ROWS = 0.8
# A correlation that fell by so much is bound to break an order between its columns.
_LARGE_GAP = 0.15
# A region must account for this share of the other claims' χ².
_REGION_SHARE = 0.3
# The range of a column's weight in the squared distances that find a region.
_LEAST_EVIDENCE, _MOST_EVIDENCE = 0.5, 8.0


class Explanation:
    """`claims`, and `notes` on those that gave way.

    `sizes` has each variable's size, and `suspects` whether it may hide a small exact difference.
    In an `image`, a pixel marks out no segment.
    """

    def __init__(
        self,
        found: Unshuffled,
        sides: Sides,
        sizes: Array,
        suspects: Array,
        least_unit: float,
        image: bool,
        alpha: float,
        rng: np.random.Generator,
    ) -> None:
        self._found, self._sides, self._alpha, self._rng = found, sides, alpha, rng
        self._witnesses, self._cleaned = Witnesses(found, sides, rng), dict[int, Array]()
        self.notes: list[str] = []
        self._edits = self._single_columns(suspects, least_unit)
        self.claims = [claim for own in self._edits.values() for claim in own]
        several = len(found.variables) > 1 and min(sides.rows) >= MIN_ROWS
        if several:
            self._joint(sizes, image)
        own = self._witnesses.own_feature(alpha)
        learned = self._witnesses.learned(alpha, self._blamed())
        seen = None if self.claims or own else self._witnesses.strongest(learned)
        vague = seen is None or seen.kind in (Kind.SHAPE, Kind.REGION)
        in_region = several and vague and self._region()
        for claim in sorted(self.claims, key=lambda claim: -claim.size):
            if claim in self.claims and claim.undo and claim.kind is not Kind.REGION:
                self._account(claim, self._follows_from(claim))
        self.claims += [claim for claim in (own, None if in_region else seen) if claim]
        if learned and not in_region and not learned.columns & self._blamed():
            self.claims.append(learned)
        if several and self.claims and not in_region:
            self._what_is_left()
        self.claims = shared(self.claims)

    def _blamed(self) -> set[int]:
        return set().union(*(claim.columns for claim in self.claims))

    def _single_columns(self, suspects: Array, least_unit: float) -> dict[int, list[Claim]]:
        found, edits = self._found, {}
        adjusted = found.comparison.adjusted_pvalues(columns, found.columns.alone)
        differs = np.maximum(adjusted, found.columns.pvalues) <= self._alpha
        tries = _SEARCHES * len(found.variables)
        for j in np.flatnonzero((differs | suspects) & found.moves).tolist():
            variable, level = found.variables[j], self._alpha / tries
            claims, cleaned = column_claims(variable, self._sides, level, least_unit, differs[j])
            claims = sorted((claim.among(tries) for claim in claims), key=lambda c: c.pvalue)
            if claims and differs[j]:
                claims[0] = claims[0].with_(pvalue=min(claims[0].pvalue, float(adjusted[j])))
            edits[variable.column], self._cleaned[variable.column] = claims, cleaned
        return edits

    def _joint(self, sizes: Array, image: bool) -> None:
        largest = np.sort(np.argsort(-sizes, kind="stable")[:MAX_COLUMNS])
        variables, level = [self._found.variables[j] for j in largest], self._alpha / _SEARCHES
        search = JointSearch(
            variables, self._edits, self._cleaned, self._sides, level, self._rng, not image
        )
        self.claims = [claim for claim in self.claims if not claim.columns & search.replaced]
        joint = [_own_level(claim) for claim in search.claims]
        ruled = set(search.replaced)
        for rule in rule_claims(variables, self._sides, level, self._rng):
            if not rule.columns & ruled and self._stands(rule, joint):
                self.claims.append(_own_level(rule))
                ruled |= rule.columns
        self.claims += joint
        related = [claim for claim in joint if claim.kind is Kind.DEPENDENCE]
        if len(related) > 1 and (direction := self._witnesses.direction()):
            follow = self._follows_from(direction)
            if sum(claim in follow for claim in related) > 1:
                self._replace(follow, direction)

    def _stands(self, rule: Claim, joint: Sequence[Claim]) -> bool:
        """A shift or a weaker correlation can break a rule too, and is then the plainer account."""
        rivals = [c for c in (*self.claims, *joint) if c.columns & rule.columns]
        assert rule.undo is not None
        large = [c for c in rivals if c.kind is Kind.DEPENDENCE and abs(c.estimate) > _LARGE_GAP]
        if not all(self._is_gone(claim, rule.undo(self._sides)) for claim in large):
            return False
        undone = {
            v.column: self._undone(v.column) for v in rule.variables if v.column in self._edits
        }
        return not rivals or survives(rule, undone, self._sides)

    def _undone(self, column: int) -> Array:
        """The column with the law of x in both samples."""
        values, sides = self._cleaned[column], self._sides
        x = Law.of(finite(values), sides.weights * ~sides.in_y * ~np.isnan(values))
        mapped = x.values[x.places(own_ranks(values, sides))] if x.rows else values
        return np.where(sides.in_y & ~np.isnan(values), mapped, values)

    def _region(self) -> bool:
        """One region is simpler than the edits that it causes in several columns."""
        found, sides, blamed = self._found, self._sides, self._blamed()
        loose = [claim for claim in self.claims if self._may_be_a_region(claim)]
        if self.claims and not loose:
            return False
        if len(self.claims) == 1 and loose[0].kind not in (Kind.SHAPE, Kind.SEGMENT):
            return False
        # Columns that do not differ would only blur the distances.
        evidence = np.clip(found.columns.factors[:, 0] + 2, _LEAST_EVIDENCE, _MOST_EVIDENCE)
        evidence[[v.column in blamed for v in found.variables]] = _MOST_EVIDENCE
        points = found.comparison.pooled.points[found.rows]
        points *= np.sqrt(evidence, dtype=np.float32)[found.owners]
        if (region := empty_region(points, sides, self._rng)) is None:
            return False
        weights = standing_out(points, found.owners, region.inside) * found.moves
        claim = region_claim(region, found.variables, weights, sides, found.pvalue)
        follow = [other for other in self._follows_from(claim) if other in loose]
        squares = {other: sides.z(other.scores()) ** 2 for other in loose}
        if sum(squares[other] for other in follow) < _REGION_SHARE * sum(squares.values()):
            return False
        for other in follow:
            # A category or a rule may name the same rows, and more plainly.
            plain = other.variables[0].kind == "category" or len(other.variables) > 1
            if other.undo and (plain or len(blamed) < 3):
                rest = other.undo(sides).means(region.inside)
                if abs(rest[1] - rest[0]) < (1 - _SAME_ROWS) * claim.estimate:
                    return False
        self._replace(follow, claim)
        return True

    @staticmethod
    def _may_be_a_region(claim: Claim) -> bool:
        """Missing entries, rounding and a named group of rows are plainer than any region."""
        named_rows = claim.kind is Kind.SEGMENT and claim.variables[-1].kind == "category"
        return claim.kind not in (Kind.MISSING, Kind.ROUNDING) and not named_rows

    def _is_gone(self, claim: Claim, undone: Sides) -> bool:
        if claim.kind is Kind.DEPENDENCE and claim.estimate != claim.size:
            # Ranks and their correlation must be taken afresh.
            again = correlation_claim(claim.variables, undone)
            kept = again.estimate / claim.estimate if again else 1.0
            return kept < _LEFT or bool(again and again.pvalue > _RETEST_SHARE * self._alpha)
        scores = claim.scores()
        gap, left = self._sides.gap(scores), undone.gap(scores)
        return abs(left) < _LEFT * abs(gap) or (
            abs(undone.z(scores)) < _NOISE_Z and abs(left) < _LEFT_IN_NOISE * abs(gap)
        )

    def _follows_from(self, cause: Claim) -> list[Claim]:
        assert cause.undo is not None
        undone = cause.undo(self._sides)
        if (
            min(np.divide(undone.rows, self._sides.rows)) < _LEAST_KEPT
            or min(undone.rows) < MIN_ROWS
        ):
            return []
        others = [c for c in self.claims if c is not cause and c.kind is not Kind.REGION]
        if cause.kind is not Kind.REGION and len(cause.columns) == 1:
            # A column's later edits were fitted with its earlier ones undone.
            others = [claim for claim in others if claim.columns != cause.columns]
        return [claim for claim in others if self._is_gone(claim, undone)]

    def _account(self, cause: Claim, follow: Sequence[Claim]) -> None:
        self.claims = [claim for claim in self.claims if claim not in follow]
        names = {
            v.column: v.name for c in follow for v in c.variables if v.column not in cause.columns
        }
        if names and cause.kind not in (Kind.REGION, Kind.SHAPE):
            subject = named([variable.name for variable in cause.variables])
            self.notes.append(
                f"Once the change in {subject} is undone, little is left of the difference in "
                f"{named(list(names.values()))}."
            )

    def _replace(self, follow: Sequence[Claim], cause: Claim) -> None:
        self._account(cause, follow)
        self.claims.append(cause)

    def _what_is_left(self) -> None:
        found = self._found
        taken = self._blamed() | {column for column, edits in self._edits.items() if edits}
        rest = [j for j, variable in enumerate(found.variables) if variable.column not in taken]
        if not found.moves[rest].any():
            return
        contrasts = found.comparison.contrasts.first(_RETEST_RESAMPLES)
        contrasts = contrasts.thinned(min(1, max(_RETEST_ROWS / len(contrasts.observed), 0.1)))
        again = Comparison(
            found.comparison.pooled.only(rest), contrasts, self._rng, _RETEST_FAMILIES
        )
        if again.pvalue > _RETEST_SHARE * self._alpha:
            return
        left = Unshuffled(again, found.rows, found.variables)
        if (new := Witnesses(left, self._sides, self._rng).strongest()) is None:
            return
        new = new.among(1 / _RETEST_SHARE)
        # An oblique direction, or a change in all columns, also shows in those that were named.
        whole = self._witnesses.direction() if new.weights else None
        if new.kind in (Kind.SHIFT, Kind.SPREAD) and len(new.variables) > 1:
            self.claims.append(new)
        elif whole and whole.undo and self._is_gone(new, whole.undo(self._sides)):
            self._replace(self._follows_from(whole), whole)
        elif not any(c.undo and self._is_gone(new, c.undo(self._sides)) for c in self.claims):
            self.claims.append(new)


def _own_level(claim: Claim) -> Claim:
    return claim.among(_SEARCHES)
