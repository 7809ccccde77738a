"""Three or more columns differ together along one direction, beyond their own differences."""

import numpy as np

from ..explaining.edit import Edit
from ..explaining.information import BINS, information_along
from ..explaining.ranks import cells_of, own_scores
from ..families import interactions, moments, projections, tails
from ..pooled import Projection
from .combinations import combination_edit, sparse_weights
from .table import Table

# With a larger share of the squared weights, it is one column that changed its relations.
_MAX_SHARE = 0.45
# What is left when each column has one law must be this share of the direction's information.
_JOINT_SHARE = 0.4
# A product of columns also shows along a line, and is then the better account.
_FAMILIES = (moments, projections, tails, interactions)


def propose(table: Table) -> list[Edit]:
    """It is sought once, along the clearest direction that the test saw."""
    given, sides, found = table.given, table.sides, table.given.found
    families = [own for own in found.comparison.by_strength() if own in _FAMILIES]
    if table.named or len(table.numbers) < 3 or not families:
        return []
    if found.comparison.family_pvalue(families[0]) > given.alpha:
        return []
    if not isinstance(witness := found.witness(families[0]), Projection):
        return []
    numbers, points = found.numbers
    weights = sparse_weights(witness.values, points, sides, given.rng)
    if not 0 < np.max(weights**2) < _MAX_SHARE:
        return []
    used = np.flatnonzero(weights)
    # Ties are broken at random, or each column's own shares would still show in its ranks.
    jitter = 1e-4 * given.rng.random((len(used), len(points)))
    joint = weights[used] @ [own_scores(own, sides) for own in points[:, used].T + jitter]
    line = points @ weights
    if information_along(joint, sides) <= _JOINT_SHARE * information_along(line, sides):
        return []
    if (edit := combination_edit(numbers, weights, sides, found.pvalue)) is None:
        return []
    undone = sides.balanced(cells_of(line, sides, 2 * BINS)[0])
    return [edit.with_(undo=lambda own: own.without_rows(undone, edit.columns))]
