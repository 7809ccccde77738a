"""Everything that can be claimed about one column, of any type."""

from typing import NamedTuple

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..explaining.claims import Claim
from ..explaining.laws import ROWS_OUTSIDE, finite, laws_of, size_of
from ..explaining.sides import Sides
from ..reading.variable import Variable
from .numbers import NumberEdits, stretches_outside
from .rounding import coarser_grid
from .shares import flag_size, level_claim, missing_claim, unseen_claim

# Where a column is known to differ, these levels are tried in turn until some claim passes.
_LOOSER_LEVELS = (0.003, 0.05, 1.0)


class ColumnClaims(NamedTuple):
    """`cleaned` has the values without those that the claims set aside."""

    claims: list[Claim]
    cleaned: Array


def column_claims(
    variable: Variable, sides: Sides, level: float, least_unit: float = 0.0, differs: bool = False
) -> ColumnClaims:
    """Those with a p-value up to `level`; and if the column `differs`, at least the clearest."""
    found = _at_level(variable, sides, level, least_unit)
    for looser in _LOOSER_LEVELS if differs else ():
        if not found.claims and looser > level:
            claims, cleaned = _at_level(variable, sides, looser, least_unit)
            found = ColumnClaims(sorted(claims, key=lambda claim: claim.pvalue)[:1], cleaned)
    return found


def clearest_claim(variable: Variable, sides: Sides, level: float) -> Claim | None:
    """About a column that is known to differ."""
    claims = column_claims(variable, sides, level, differs=True).claims
    return min(claims, key=lambda claim: claim.pvalue, default=None)


def _at_level(variable: Variable, sides: Sides, level: float, least_unit: float) -> ColumnClaims:
    missing = np.isnan(variable.values)
    claims = [missing_claim(variable, sides)] if missing.any() else []
    present, cleaned = sides.within(~missing), variable.values
    if min(present.rows):
        x, y = laws_of(variable.values, present)
        # Two constants are more plainly a shift.
        binary = (
            len(x.values) + len(y.values) in (3, 4) and len(np.union1d(x.values, y.values)) == 2
        )
        if variable.kind == "category" or binary:
            unseen = unseen_claim(variable, present)
            own = level_claim(variable, present)
            many = unseen and unseen.pvalue <= level and abs(unseen.estimate) > abs(own.estimate)
            found = [unseen if unseen and many else own]
        else:
            edits = NumberEdits(variable, present, level, least_unit)
            found, cleaned = edits.claims, edits.cleaned
        # These kinds give shares, which are then not of the whole sample.
        partial = (Kind.VALUES, Kind.OUTSIDE, Kind.SHAPE) if sides.weights[missing].any() else ()
        aside = ", missing entries aside"
        claims += [
            c.with_(sentence=c.sentence + aside, aside=aside) if c.kind in partial else c
            for c in found
        ]
    return ColumnClaims([claim for claim in claims if claim.pvalue <= level], cleaned)


def column_size(variable: Variable, sides: Sides, least_unit: float) -> tuple[float, bool]:
    """The largest size of its values, its levels and its missing entries.

    Also whether it may hold a difference that is exact but too small for the test's features.
    """
    missing = np.isnan(variable.values)
    size, present = flag_size(missing, sides) if missing.any() else 0.0, sides.within(~missing)
    if not min(present.rows):
        return size, False
    if variable.kind == "category":
        unseen = unseen_claim(variable, present)
        own = level_claim(variable, present).size
        clear = unseen is not None and unseen.pvalue < _LOOSER_LEVELS[0]
        return max(size, own, unseen.size if unseen and clear else 0), clear
    x, y = laws_of(finite(variable.values), present)
    outside = max(share * present.rows[in_y] for share, in_y, _ in stretches_outside(x, y))
    return max(size, size_of(x, y, least_unit)), outside >= ROWS_OUTSIDE or bool(coarser_grid(x, y))
