"""Rows of one sample that have nothing like them in the other, by their nearest neighbours."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._core.threads import spans, thread_map
from ..._core.types import Array
from ..._reports.report import Kind, bulk_of
from ..._reports.sentences import named, percents
from ..._reports.views import Panel
from ..cloud import squared_distances
from ..explaining import panels
from ..explaining.claims import Claim, share_of
from ..explaining.laws import Law, laws_of, size_of
from ..explaining.sides import Sides
from ..reading.variable import Variable
from .correlations import own_ranks

# Neighbours are sought among so many rows of each sample. More resolve a smaller region.
_REFERENCE_ROWS = 1200
_TILE_ROWS = 512
# A region is one sample's own if the other's share of it is at most this fraction of its share.
# It is sought with the first, since other rows will fall in it less purely.
_SOUGHT_PURITY, _PURITY = 0.17, 0.25
# Neighbours share their labels' noise, so a gap must be this many standard errors.
_CLEAR_Z = 4.5
# The other sample's own region must be under this share of it: else the rows have only moved.
_MIRRORED = 0.4
# This share of it must remain when each column is given one law in both samples.
_REMAINS = 0.25
# A column is named if it sets the region apart by this share of the clearest one.
_NAMED_SHARE, _PATTERN_COLUMNS = 0.25, 32


class Region(NamedTuple):
    """`scores` are higher where a row is more typical of y; if `held_out`, by other rows alone."""

    scores: Array
    inside: Array
    held_out: bool = False


def empty_region(points: Array, sides: Sides, rng: np.random.Generator) -> Region | None:
    """One that edits of single columns do not account for."""
    rows = sides.sample(_REFERENCE_ROWS, rng)
    some, references = sides.take(rows), points[rows]
    scores = _neighbours_in_y(references, some)
    (share, sign, cut), (mirrored, *_) = sorted(
        (_pure_share(sign * scores, some, sign) for sign in (1, -1)), reverse=True
    )
    if not share or mirrored > _MIRRORED * share:
        return None
    alike = np.column_stack([_with_one_law(column, some, sign < 0) for column in references.T])
    if _pure_share(sign * _neighbours_in_y(alike, some), some, sign)[0] < _REMAINS * share:
        return None
    if len(rows) < len(points):
        tiles = spans(len(points), _TILE_ROWS)
        nearest = thread_map(lambda t: squared_distances(points[t], references).argmin(1), tiles)
        scores, own = scores[np.concatenate(list(nearest))], scores
        scores[rows] = own
    return Region(scores, sign * scores >= cut, held_out=True)


def region_claim(
    region: Region, variables: Sequence[Variable], weights: Array, sides: Sides, pvalue: float
) -> Claim:
    """`weights` says how far each variable sets the region apart."""
    inside, leading = region.inside, bulk_of(weights)
    clear = int(np.sum(weights[leading] >= _NAMED_SHARE * weights.max()))
    # Among very many columns, such as pixels, it is the pattern of all of them that tells.
    clear = len(leading) if len(weights) > _PATTERN_COLUMNS else clear
    leading = np.argsort(-weights, kind="stable")[
        : min(max(clear, 2), np.count_nonzero(weights))
    ].tolist()
    own = [variables[place] for place in leading]
    x, y = sides.means(inside)
    share, interval = share_of(inside, sides)
    (more, less), names = "yx" if y > x else "xy", named([v.name for v in own])
    if region.held_out and min(x, y) <= _PURITY * max(x, y):
        sentence = f"{percents(share)[0]} of {more} has next to nothing like it in {less}"
        sentence += f"; those rows stand out most in {names}"
    else:
        high, low = percents(max(x, y), min(x, y))
        sentence = f"A region set apart by {names} holds {high} of {more}, against {low} of {less}"
        sentence += ", as fitted to these rows"
    size = size_of(*laws_of(region.scores, sides))

    def own_panels() -> tuple[Panel, ...]:
        numbers = [variable for variable in own if variable.kind != "category"]
        scores = panels.histogram(Variable(0, "row score", "number", region.scores), sides)
        marked = inside & (sides.in_y == (y > x))
        return (panels.scatter(numbers[:2], sides, marked),) if len(numbers) > 1 else (scores,)

    return Claim(
        Kind.REGION,
        tuple(own),
        pvalue,
        size,
        share,
        interval,
        sentence,
        lambda: region.scores,
        own_panels,
        undo=lambda rows: rows.within(~inside),
        importance=tuple(weights[leading]),
    )


def standing_out(points: Array, owners: Array, inside: Array) -> Array:
    """For each variable, how far the rows inside are from the others, in mean and in spread."""
    own, rest = points[inside][: 4 * _REFERENCE_ROWS], points[~inside][: 4 * _REFERENCE_ROWS]
    if not len(rest):
        return np.bincount(owners) * 1.0
    gaps = (own.mean(axis=0) - rest.mean(axis=0)) ** 2
    return np.bincount(owners, gaps + (own.std(axis=0) - rest.std(axis=0)) ** 2 + 1e-12)


def _neighbours_in_y(points: Array, sides: Sides) -> Array:
    """From −1 to 1. A row is no neighbour of itself, nor of its pair or group."""
    count = int(min(np.clip(math.sqrt(len(points)) / 2, 5, 24), len(points) - 1))
    units, masses = sides.unit_numbers, np.append(-sides.masses[0], sides.masses[1])

    def of(tile: slice) -> Array:
        squares = squared_distances(points[tile], points)
        np.putmask(squares, units[tile, None] == units, np.inf)
        # All rows as near as the last neighbour count, so that the order of copies plays no part.
        reach = np.partition(squares, count - 1, axis=1)[:, count - 1 : count]
        near = (squares <= np.minimum(reach * np.float32(1.0001), 1e30)).astype(np.float32)
        sums = near @ np.column_stack([masses, np.abs(masses)]).astype(np.float32)
        return sums[:, 0] / (sums[:, 1] + 1e-12)

    return np.concatenate(list(thread_map(of, spans(len(points), _TILE_ROWS)))).astype(np.float64)


def _pure_share(scores: Array, sides: Sides, sign: int) -> tuple[float, int, float]:
    """The largest gap above a cut where the other sample is rare; the sign; and that cut."""
    levels, cells = np.unique(-scores.round(3), return_inverse=True)
    other, own = (shares.cumsum() for shares in sides.shares(cells, len(levels))[::sign])
    gaps = (own - other) * (other <= _SOUGHT_PURITY * own) * (levels < -0.3)
    cut = float(-levels[gaps.argmax()] - 5e-4)
    return (float(gaps.max()) if abs(sides.z(scores >= cut)) > _CLEAR_Z else 0.0), sign, cut


def _with_one_law(values: Array, sides: Sides, of_y: bool) -> Array:
    law = Law.of(values, sides.weights * (sides.in_y == of_y))
    return law.values[law.places(own_ranks(values, sides))]
