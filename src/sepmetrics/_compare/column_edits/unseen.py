"""A category has many values that the other sample never has."""

import math

import numpy as np

from ..._reports.report import Kind
from ..._reports.sentences import called, percents
from ..explaining.edit import Edit
from ..explaining.information import divergence
from ..explaining.shares import share_edit
from ..explaining.sides import two_sided
from .column import Column

# From so many values that one sample alone has, they are reported together.
_MANY = 4
# New values of y are named before lost ones of x, from so many standard errors.
_CLEAR_Z = 3.0


def propose(column: Column) -> list[Edit]:
    """A rare value often falls in one sample by chance, so a random split is the baseline."""
    variable, sides = column.variable, column.sides
    if variable.codes is None or not column.has_levels:
        return []
    codes, of_y = np.maximum(variable.codes, 0), sides.rows[1] / sum(sides.rows)
    given = [
        np.bincount(own[own >= 0], minlength=codes.max() + 1)
        for own in sides.spoken_of(variable.codes)
    ]
    counts = np.bincount(codes, sides.weights > 0)
    if sides.units is not None:
        pairs = np.unique(np.array([codes, sides.units])[:, sides.weights > 0], axis=1)
        counts = np.bincount(pairs[0], minlength=len(counts))
    options, weights = [], np.clip(counts, 1, _MANY) - 1
    for side, share in ((1, of_y), (0, 1 - of_y)):
        unseen, chance = (given[side] > 0) & (given[1 - side] == 0), share**counts
        z = weights @ (unseen - chance) / math.sqrt(weights**2 @ (chance * (1 - chance)) + 4)
        options.append((z if unseen.sum() >= _MANY else 0.0, side, unseen))
    z, side, unseen = options[0 if options[0][0] > min(_CLEAR_Z, options[1][0]) else 1]
    if z <= 0 or two_sided(z) > column.level:
        return []

    own, other = "yx" if side else "xy"
    state, flags = f"a value that {other} never has", unseen[codes] & (variable.codes >= 0)
    edit = share_edit(Kind.VALUES, variable, flags, state, column.whole)
    # A row's value is unseen if all its other rows fall on its side too.
    pooled, share = given[0] + given[1], max(edit.summary[1:])
    chance = (given[side].sum() / pooled.sum()) ** np.maximum(pooled - 1, 0)
    baseline = share * (pooled @ chance / pooled.sum()) / (given[side] @ unseen / given[side].sum())
    texts = percents(share, round(baseline, 2))
    sentence = f"{called(variable.name)} has {state} in {texts[0]} of {own}{edit.aside}"
    return [
        edit.with_(
            sentence=f"{sentence}, where a random split of the rows would give about {texts[1]}",
            pvalue=two_sided(z),
            information=divergence(*np.clip([[1 - p, p] for p in (share, baseline)], 0, 1)),
            # The levels that the other sample lacks are all among these rows.
            accounts_for=edit.information * (baseline < share / 2),
            numbers=0,
            undo=lambda own: own.without(sides.weights > 0, ""),
            way=None,
        )
    ]
