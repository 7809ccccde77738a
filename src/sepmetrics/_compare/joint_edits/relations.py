"""How a relation among columns is measured and said, whichever search found it."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import scipy
from scipy.special import ndtri

from ..._core.types import Array
from ..._reports.report import Kind, Summary
from ..._reports.sentences import apart, listed, named
from ..._reports.views import Panel
from ..explaining import panels
from ..explaining.conditions import Condition, level_condition, range_condition
from ..explaining.edit import Edit
from ..explaining.information import divergence, gap_information
from ..explaining.laws import finite, laws_of, size_interval, size_of
from ..explaining.ranks import cells_of, own_ranks
from ..explaining.sides import Sides, two_sided
from ..explaining.summaries import quoted_shares, summary_of
from ..reading.variable import Variable
from .table import MIN_ROWS

# Fisher's scale would let a correlation of exactly 1 outweigh any error.
_NEARLY_ONE = 1 - 1e-6
# A smaller gap in correlation is of no use to a reader, however clear it is near 1.
LEAST_GAP = 0.02
# A box is sought on grids of so many cells a side, and among so many levels of a category.
_BOX_CELLS, _BOX_LEVELS = (2, 3, 4, 6), 12
_RAKINGS = 100


def correlation_gaps(scores: Array, sides: Sides) -> Array:
    """(d, d) rough z-scores, by Fisher's transformation, from (rows, d) scores."""
    gaps, variances = [], []
    for rows, masses in zip(sides.split(scores), sides.masses, strict=True):
        rows, masses = rows[masses > 0], masses[masses > 0, None].astype(np.float32)
        present = (~np.isnan(rows)).astype(np.float32)
        rows = np.nan_to_num(rows)
        rows = present * (rows - (masses * rows).sum(0) / ((masses * present).sum(0) + 1e-12))
        squares = (masses * rows**2).T @ present
        correlations = (masses * rows).T @ rows / np.sqrt(squares * squares.T + 1e-12)
        gaps.append(np.arctanh(np.clip(correlations, -_NEARLY_ONE, _NEARLY_ONE)))
        counts = (masses * present).T @ present / ((masses**2).sum() + 1e-30)
        variances.append(np.where(counts < MIN_ROWS, np.inf, 1 / np.maximum(counts - 3, 1)))
    z = (gaps[1] - gaps[0]) / np.sqrt(variances[0] + variances[1])
    np.fill_diagonal(z, 0)
    return np.abs(z)


def correlation_edit(pair: Sequence[Variable], sides: Sides) -> Edit | None:
    """About Spearman's correlation, on the rows that have both."""
    sides = sides.within(~np.isnan(pair[0].values) & ~np.isnan(pair[1].values))
    if min(sides.rows) < MIN_ROWS:
        return None
    ranks = [own_ranks(variable.values, sides) for variable in pair]
    (x, x_influence), (y, y_influence) = (
        _spearman(a, b, masses)
        for a, b, masses in zip(*map(sides.split, ranks), sides.masses, strict=True)
    )
    if math.isnan(x + y):
        return None
    first, second = np.clip([x, y], -_NEARLY_ONE, _NEARLY_ONE)
    error = sides.error(np.append(x_influence / (1 - first**2), y_influence / (1 - second**2)))
    # In a small sample the influence values can be too even by chance.
    error = max(error, 0 if sides.matched else math.sqrt(sum(1 / (n - 3) for n in sides.rows)))
    product = ndtri(ranks[0]) * ndtri(ranks[1]) * (sides.weights > 0)
    summary = rank_correlations(pair, sides)
    in_x, in_y = apart(summary.x, summary.y, 2)
    return Edit(
        kind=Kind.DEPENDENCE,
        variables=tuple(pair),
        pvalue=two_sided((math.atanh(second) - math.atanh(first)) / (error or math.inf)),
        information=gap_information(product, sides),
        size=size_of(*laws_of(product, sides)),
        estimate=y - x,
        interval=sides.interval(y - x, np.append(x_influence, y_influence)),
        sentence=f"{named([v.name for v in pair])} have a rank correlation of {in_y} in y, "
        f"against {in_x} in x",
        summary=summary,
        scores=lambda: product * math.copysign(1, y - x),
        panels=lambda: (panels.scatter(pair, sides),),
    )


def rank_correlations(pair: Sequence[Variable], sides: Sides) -> Summary:
    """Without weights, on the rows that have both."""
    found = []
    for rows in sides.spoken_of(np.column_stack([variable.values for variable in pair])):
        ranks = scipy.stats.rankdata(rows[~np.isnan(rows).any(axis=1)], axis=0)
        varies = len(ranks) > 1 and np.ptp(ranks, axis=0).all()
        found.append(float(np.corrcoef(ranks.T)[0, 1]) if varies else math.nan)
    return Summary("spearman", found[0], found[1])


def _spearman(first: Array, second: Array, masses: Array) -> tuple[float, Array]:
    """With each row's influence, which includes that on the ranks of the others."""
    spreads = [math.sqrt(masses @ (ranks - 0.5) ** 2) for ranks in (first, second)]
    if min(spreads) < 1e-9:
        return math.nan, first
    a, b = (first - 0.5) / spreads[0], (second - 0.5) / spreads[1]
    rho = float(masses @ (a * b))
    influence = a * b - rho * (a**2 + b**2) / 2
    for own, other, spread in ((a, b, spreads[0]), (b, a, spreads[1])):
        index = np.unique(own, return_inverse=True)[1]
        pulls = np.bincount(index, masses * (other - rho * own))
        influence -= (pulls.cumsum() - pulls / 2)[index] / spread
    return rho, influence


def relation_edit(
    variables: Sequence[Variable], feature: Array, sides: Sides, pvalue: float
) -> Edit:
    """For a change that is not one of rank correlation, and that this feature shows."""
    (size, interval), box = size_interval(feature, sides), _clearest_box(variables, sides)
    inside = np.array(np.all([condition.holds for condition in box], axis=0))
    summary, state = summary_of("share", inside, sides), listed([own.text for own in box])
    numbers = [variable for variable in variables if variable.kind != "category"]
    scores = feature * math.copysign(1, sides.gap(feature))

    def own_panels() -> tuple[Panel, ...]:
        if len(numbers) == len(variables) == 2:
            return (panels.scatter(numbers, sides),)
        return (panels.flag_shares(named([v.name for v in variables]), inside, state, sides),)

    return Edit(
        kind=Kind.DEPENDENCE,
        variables=tuple(variables),
        pvalue=pvalue,
        information=min(gap_information(feature, sides), _beyond_margins(variables, sides)),
        numbers=2 * len(variables),
        size=size,
        estimate=size,
        interval=interval,
        sentence=f"{named([v.name for v in variables])} are related differently in y: "
        f"{state} in {quoted_shares(summary)}",
        summary=summary,
        scores=lambda: scores,
        panels=own_panels,
    )


def _clearest_box(variables: Sequence[Variable], sides: Sides) -> list[Condition]:
    """The cell of a grid whose share differs most beyond what each column's own shares explain."""
    sides = sides.within(np.array(np.all([~np.isnan(v.values) for v in variables], axis=0)))
    options = []
    for most in _BOX_CELLS:
        grids = [
            None if v.kind == "category" else cells_of(finite(v.values), sides, most)
            for v in variables
        ]
        cells = [
            grid[0] if grid else np.minimum(finite(v.values), _BOX_LEVELS).astype(np.intp)
            for v, grid in zip(variables, grids, strict=True)
        ]
        shape = [own.max() + 1 for own in cells]
        x, y = (
            own.reshape(shape)
            for own in sides.shares(np.ravel_multi_index(cells, shape), math.prod(shape))
        )
        gaps = y - _independent(y) - x + _independent(x)
        # The gap that is quoted must point the same way.
        clarity = np.sqrt(np.maximum(gaps * (y - x), 0) / (x + y + 4 / sum(sides.rows)))
        clarity = clarity[tuple(slice(None if grid else _BOX_LEVELS) for grid in grids)]
        options.append((clarity.max(), np.unravel_index(clarity.argmax(), clarity.shape), grids))
    _, places, grids = max(options, key=lambda option: option[0])
    return [
        range_condition(v, grid[1], grid[2], int(j), int(j))
        if grid
        else level_condition(v, np.array([j]))
        for v, grid, j in zip(variables, grids, places, strict=True)
    ]


def _beyond_margins(variables: Sequence[Variable], sides: Sides) -> float:
    """What the table of some columns with few values tells, once x is raked to y's margins."""
    sides = sides.within(np.array(np.all([~np.isnan(v.values) for v in variables], axis=0)))
    cells = [np.unique(np.nan_to_num(v.values), return_inverse=True)[1] for v in variables]
    shape = [own.max() + 1 for own in cells]
    if max(shape) > _BOX_LEVELS or not min(sides.rows):
        return 1.0
    shares = sides.shares(np.ravel_multi_index(cells, shape), math.prod(shape))
    x, y = (own.reshape(shape) for own in shares)
    x = x + 1e-9
    for _ in range(_RAKINGS):
        for axes in itertools.combinations(range(y.ndim), y.ndim - 1):
            x = x * y.sum(axis=axes, keepdims=True) / (x.sum(axis=axes, keepdims=True) + 1e-300)
    return divergence(x.ravel(), y.ravel())


def _independent(shares: Array) -> Array:
    others = itertools.combinations(range(shares.ndim), shares.ndim - 1)
    return np.asarray(math.prod(shares.sum(axis=axes, keepdims=True) for axes in others))
