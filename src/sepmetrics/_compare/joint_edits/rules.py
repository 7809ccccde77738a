"""An order between two columns that always holds in one sample, and is broken in the other."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import called
from ..explaining import panels, wording
from ..explaining.claims import Claim, share_of
from ..explaining.laws import finite, laws_of, size_of
from ..explaining.sides import Sides
from ..reading.variable import Variable

# So many rows rule out nearly all orders, before the rest are checked on every row.
_SCREEN_ROWS = 256
# An order is a rule, and not two ranges that lie apart, if mixing the rows would break it so often.
_MIXED_SHARE = 0.02
_MAX_CHECKED = 200


def rule_claims(
    variables: Sequence[Variable], sides: Sides, level: float, rng: np.random.Generator
) -> list[Claim]:
    """The clearest first."""
    numbers = [v for v in variables if v.kind != "category"]
    claims, orders = [], []
    for holds_in_y in (False, True):
        own = np.flatnonzero((sides.in_y == holds_in_y) & (sides.weights > 0))
        rows = rng.permutation(own)[:_SCREEN_ROWS]
        table = np.array([v.values[rows] for v in numbers]).reshape(len(numbers), len(rows))
        for place, values in enumerate(table):
            never = ~(values > table).any(axis=1)
            mixed = (np.roll(values, 1) > table[never]).mean(axis=1) >= _MIXED_SHARE
            others = [other for other in np.flatnonzero(never)[mixed] if other != place]
            orders += [(numbers[place], numbers[other], holds_in_y) for other in others]
    for low, high, holds_in_y in orders[:_MAX_CHECKED]:
        broken = low.values > high.values
        shares = sides.means(broken)
        if low.kind == high.kind and not shares[holds_in_y] and shares[not holds_in_y]:
            pvalue = sides.one_sided_pvalue(broken) * len(numbers) * (len(numbers) - 1)
            claims += [_claim(low, high, broken, sides, pvalue)] if pvalue <= level else []
    return sorted(claims, key=lambda claim: claim.pvalue)


def survives(rule: Claim, undone: Mapping[int, Array], sides: Sides) -> bool:
    """Whether half of its rows still break it, and clearly, once the columns' edits are undone."""
    low, high = (undone.get(v.column, v.values) for v in rule.variables)
    broken = rule.variables[0].values > rule.variables[1].values
    x, y = sides.means(low > high)
    return min(x, y) < max(x, y) / 4 and max(sides.means(broken & (low > high))) > rule.estimate / 2


def _claim(low: Variable, high: Variable, broken: Array, sides: Sides, pvalue: float) -> Claim:
    excess = finite(low.values) - finite(high.values)
    both = sides.within(~np.isnan(low.values) & ~np.isnan(high.values))
    sign = np.sign(sides.gap(broken))
    return Claim(
        Kind.OUTSIDE,
        (low, high),
        pvalue,
        size_of(*laws_of(excess, both)),
        *share_of(broken, sides),
        f"{called(low.name)} is {wording.beyond(low, True)} {called(high.name)} "
        + wording.in_one_side(broken, sides),
        lambda: sign * broken,
        lambda: (panels.scatter((high, low), sides, broken, low.kind == "number"),),
        undo=lambda rows: rows.within(~broken),
    )
