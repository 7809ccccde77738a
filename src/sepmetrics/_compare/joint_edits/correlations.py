"""Pairs of columns that are related differently. Ranks within a sample undo any marginal edit."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import apart, named
from ..explaining import panels
from ..explaining.claims import Claim
from ..explaining.laws import Law, finite, laws_of, size_of
from ..explaining.sides import Sides, two_sided
from ..reading.variable import Variable

# A correlation of fewer rows means little.
MIN_ROWS = 10
# Fisher's scale would let a correlation of exactly 1 outweigh any error.
_NEARLY_ONE = 1 - 1e-6


def own_ranks(values: Array, sides: Sides) -> Array:
    """Each row's level, from 0 to 1, in its own sample. A missing one has ½."""
    missing, values = np.isnan(values), finite(values)
    pairs = zip(laws_of(values, sides.within(~missing)), sides.split(values), strict=True)
    levels = [law.cdf(own) if law.rows else np.full(len(own), 0.5) for law, own in pairs]
    return np.where(missing, 0.5, np.concatenate(levels))


def own_scores(values: Array, sides: Sides) -> Array:
    """The same as normal scores, and NaN where a value is missing."""
    return np.where(np.isnan(values), np.nan, ndtri(own_ranks(values, sides)))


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


def correlation_claim(pair: Sequence[Variable], sides: Sides) -> Claim | None:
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
    in_x, in_y = apart(x, y, 2)
    return Claim(
        Kind.DEPENDENCE,
        tuple(pair),
        two_sided((math.atanh(second) - math.atanh(first)) / (error or math.inf)),
        size_of(*laws_of(product, sides)),
        y - x,
        sides.interval(y - x, np.append(x_influence, y_influence)),
        f"{named([v.name for v in pair])} have a rank correlation of {in_y} in y, "
        f"against {in_x} in x",
        lambda: product * math.copysign(1, y - x),
        lambda: (panels.scatter(pair, sides),),
    )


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


def pooled_scores(values: Array, sides: Sides) -> Array:
    """Normal scores among the rows of both samples, and NaN where a value is missing."""
    law = Law.of(finite(values), sides.weights * ~np.isnan(values))
    return np.where(np.isnan(values), np.nan, ndtri(law.cdf(finite(values))) if law.rows else 0)
