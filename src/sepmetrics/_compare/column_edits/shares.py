"""Claims that a category, an exact value or a missing entry has another share."""

import math

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import called, percents
from ..explaining import panels, wording
from ..explaining.claims import Claim, Way, share_gap
from ..explaining.laws import Law, laws_of, size_of
from ..explaining.sides import Sides, two_sided
from ..reading.variable import Variable

# From so many values that one sample alone has, they are reported together.
_MANY_UNSEEN = 4
# A second level is named beside the first if its share differs by so many standard errors.
_CLEAR_Z = 3.0


def flag_size(flags: Array, sides: Sides) -> float:
    x, y = (Law(np.array([0.0, 1.0]), np.array([1 - p, p]), 1) for p in sides.means(flags))
    return size_of(x.where(x.masses > 1e-12), y.where(y.masses > 1e-12))


def share_claim(
    kind: Kind, variable: Variable, flags: Array, state: str, sides: Sides, tries: int = 1
) -> Claim:
    """The variable is in that state where the flags are set."""
    (gap, interval), name = share_gap(flags, sides), called(variable.name)
    return Claim(
        kind,
        (variable,),
        two_sided(sides.z(flags)) * tries,
        flag_size(flags, sides),
        gap,
        interval,
        f"{name} is {state} in {wording.shares(flags, sides)}",
        lambda: flags * math.copysign(1, gap),
        lambda: (panels.flag_shares(name, flags, state, sides),),
        Way(gap > 0, state),
    )


def missing_claim(variable: Variable, sides: Sides) -> Claim:
    return share_claim(Kind.MISSING, variable, np.isnan(variable.values), "missing", sides)


def level_claim(variable: Variable, sides: Sides) -> Claim:
    """About the level whose share differs most clearly. `sides` has no missing rows."""
    levels = np.unique(np.concatenate([law.values for law in laws_of(variable.values, sides)]))
    cells = np.minimum(np.searchsorted(levels, variable.values), len(levels) - 1)
    x, y = sides.shares(cells, len(levels))
    z = (y - x) / np.sqrt((x + y) * (2 - x - y) + 1e-12)
    # Of two levels, the one that y has more of.
    best = int((np.abs(z) + 1e-6 * z).argmax())
    other, state = int((-z * np.sign(z[best])).argmax()), wording.value(variable, levels[best])
    flags = variable.values == levels[best]
    claim = share_claim(Kind.VALUES, variable, flags, state, sides, max(len(levels) - 1, 1))
    sentence = claim.sentence
    if len(levels) > 2 and abs(sides.z(cells == other)) > _CLEAR_Z:
        sentence += f"; it is {wording.value(variable, levels[other])} in "
        sentence += wording.shares(cells == other, sides)
    own = (
        (lambda: (panels.histogram(variable, sides),))
        if variable.levels and len(levels) > 2
        else claim.panels
    )
    every = np.where(np.isnan(variable.values), len(levels), cells)
    return claim.with_(sentence=sentence, panels=own, undo=lambda rows: rows.balanced(every))


def unseen_claim(variable: Variable, sides: Sides) -> Claim | None:
    """About the many values of a category that only one sample has."""
    if variable.codes is None:
        return None
    codes = np.maximum(variable.codes, 0)
    x, y = sides.shares(codes, codes.max() + 1)
    counts, of_y = np.bincount(codes, sides.weights > 0), sides.rows[1] / sum(sides.rows)
    if sides.units is not None:
        pairs = np.unique(np.array([codes, sides.units])[:, sides.weights > 0], axis=1)
        counts = np.bincount(pairs[0], minlength=len(counts))
    options = []
    for own, other, chance in ((y, x, of_y**counts), (x, y, (1 - of_y) ** counts)):
        # A rare value often falls in one sample by chance.
        unseen, chance = (own > 0) & (other == 0), chance * (counts > 0)
        weights = np.minimum(counts, _MANY_UNSEEN) - 1
        z = weights @ (unseen - chance) / math.sqrt(weights**2 @ (chance * (1 - chance)) + 4)
        options.append((z if unseen.sum() >= _MANY_UNSEEN else 0.0, unseen, own @ unseen))
    in_y = options[0][0] > _CLEAR_Z or options[0][0] >= options[1][0]
    (z, unseen, _), (other_z, _, other_share) = options if in_y else options[::-1]
    if z <= 0:
        return None
    own_name, other_name = "yx" if in_y else "xy"
    flags, state = unseen[codes] & (variable.codes >= 0), f"a value that {other_name} never has"
    claim = share_claim(Kind.VALUES, variable, flags, state, sides)
    sentence = f"{called(variable.name)} has {state} in {percents(abs(claim.estimate))[0]} of "
    sentence += own_name
    if other_z > _CLEAR_Z:
        sentence += f", and one that {own_name} never has in {percents(other_share)[0]} of x"
    return claim.with_(sentence=sentence, pvalue=two_sided(z), way=None)
