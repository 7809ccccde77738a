"""The energy of each degree, and its permutation null, from one recurrence over tiles of cosines.

Rows are dealt into strata of one tile each, and labels are permuted within a stratum. Each stratum
draws only a few arrangements, and a resample picks one of them in every stratum. The observed
labels are one such pick, so the level is exact, and a tile meets 32 labellings and not 1000.
"""

import math
from typing import NamedTuple

import numpy as np

from .._core.threads import thread_map
from .._core.types import Array
from .._resampling.nulls import sample_labels
from ..sphere._harmonics import log_harmonic_counts
from ..sphere._legendre import polynomials
from ..sphere._sampling import uniform_rows

# Up to so many pooled rows, all their pairs count. More rows are cut into blocks, which shrink to
# the least size as the rows grow, and only pairs within a block count.
_WHOLE_ROWS, _LEAST_BLOCK = 20_000, 1024
_STRATUM_ROWS, _MIN_STRATA, _ARRANGEMENTS = 256, 8, 32
# In its permutation test, x is pooled with uniform rows up to this total, but with from 3 to 15
# times its own. The smaller its share of the pool, the less its own signal widens the null.
_POOL_ROWS, _UNIFORM_RATIOS = 10_000, (3, 15)
# In blocks, further rows of the larger sample would thin out the pairs of the smaller one.
_MAX_RATIO = 4


class Energies(NamedTuple):
    """By degree, each without its factor N_k. Column 0 of `statistics` is the observed one.

    `flipped` is the same statistic under random signs of the rows. Unlike a permutation, that is a
    null for one degree even where the laws differ at others.
    """

    estimates: Array
    variances: Array
    null_variances: Array
    statistics: Array
    flipped: Array


class _Stratum(NamedTuple):
    """The rows of x come first. `picks` is the arrangement that each resample takes."""

    points: Array
    sides: Array
    arrangements: Array
    signs: Array
    picks: Array


def energies(
    x: Array,
    y: Array | None,
    max_degree: int,
    paired: bool,
    resamples: int,
    rng: np.random.Generator,
    progress: bool,
) -> Energies:
    """E P_k(⟨x, x′⟩) + E P_k(⟨y, y′⟩) − 2 E P_k(⟨x, y⟩). Without y, only the first term is left."""
    n_x, uniform = len(x), int(np.clip(_POOL_ROWS // len(x) - 1, *_UNIFORM_RATIOS)) * len(x)
    n_y = uniform if y is None else len(y)
    x_rows, y_rows = rng.permutation(n_x), rng.permutation(n_y)
    if n_x + n_y > _WHOLE_ROWS:
        most = max(_WHOLE_ROWS - min(n_x, n_y), _MAX_RATIO * min(n_x, n_y))
        x_rows, y_rows = x_rows[:most], y_rows[:most]
    rows = len(x_rows) + len(y_rows)
    count = math.ceil(rows / max(_LEAST_BLOCK, _WHOLE_ROWS * (_WHOLE_ROWS / rows) ** 0.75))
    x_blocks, y_blocks = (
        np.array_split(own, count) for own in (x_rows, x_rows if paired else y_rows)
    )

    def block(task: tuple[Array, Array, np.random.Generator]) -> Energies:
        own, other, stream = task
        second = uniform_rows(len(other), x.shape[1], stream) if y is None else y[other]
        strata = _strata(x[own], second, y is None, paired, resamples, stream)
        return _block_energies(strata, max_degree, y is None, paired, progress and count == 1)

    tasks = list(zip(x_blocks, y_blocks, rng.spawn(count), strict=True))
    sums = [np.zeros(())] * 5
    for part in thread_map(block, tasks, progress and count > 1):
        sums = [total + own for total, own in zip(sums, part, strict=True)]
    return Energies(sums[0] / count, sums[1] / count**2, sums[2] / count**2, *sums[3:])


def _strata(
    x: Array, y: Array, alone: bool, paired: bool, resamples: int, rng: np.random.Generator
) -> list[_Stratum]:
    tiles = math.ceil((len(x) + len(y)) / _STRATUM_ROWS)
    count = max(tiles, _MIN_STRATA) if tiles > 2 else 1
    strata = []
    for own, other in zip(np.array_split(x, count), np.array_split(y, count), strict=True):
        points = np.vstack([own, other], dtype=np.float64)
        # Rows that were normalised in float32 would leave a cosine above 1.
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        drawn = _ARRANGEMENTS - 1 if count > 1 else max(resamples, _ARRANGEMENTS - 1)
        labels = sample_labels(len(own), len(other), paired, drawn, rng)
        picks = (
            rng.integers(drawn + 1, size=resamples) if count > 1 else np.arange(1, resamples + 1)
        )
        sides = np.column_stack([labels[:, 0], 1 - labels[:, 0]]).astype(np.float64)
        signs = [_signs(len(rows), drawn + 1, not alone, rng) for rows in (own, other)]
        flips = np.vstack([signs[0], signs[0] if paired else signs[1]])
        strata.append(_Stratum(points, sides, labels, flips, np.append(0, picks)))
    return strata


def _signs(rows: int, count: int, centred: bool, rng: np.random.Generator) -> Array:
    """Centring takes out what two samples have in common."""
    signs = rng.choice([-1.0, 1.0], (rows, count))
    if not centred or rows < 2:
        return signs
    signs -= signs.mean(axis=0)
    return signs / np.maximum(signs.std(axis=0), 1e-9)


def _block_energies(
    strata: list[_Stratum], max_degree: int, alone: bool, paired: bool, progress: bool
) -> Energies:
    sides = np.vstack([stratum.sides for stratum in strata])
    (n_x, n_y), in_x, dim = sides.sum(axis=0), sides[:, 0] > 0, strata[0].points.shape[1]
    levels = np.array([0 if alone else -1 / n_y, 1 / n_x])
    ends = np.cumsum([0, *(len(stratum.points) for stratum in strata)])

    # For each stratum, (2, arrangements, rows): the contrasts under both nulls.
    contrasts = [
        np.array([levels[own.arrangements.T], levels[own.arrangements[:, 0]] * own.signs.T])
        for own in strata
    ]

    def strip(i: int) -> tuple[Array, Array, Array]:
        """Stratum i against itself and each later one."""
        first, left = strata[i], contrasts[i]
        row_sums, spreads = np.zeros((max_degree, len(sides), 2)), np.zeros(max_degree)
        statistics = np.zeros((max_degree, 2, len(first.picks)))
        for j, second in enumerate(strata[i:], i):
            right = np.vstack([second.sides.T, *contrasts[j]])
            cosines = second.points @ first.points.T
            # No row is paired with itself.
            kept = 1 - np.eye(len(cosines)) if i == j else 1.0
            for k, tile in enumerate(polynomials(max_degree, dim, cosines, kept)):
                products = right @ tile
                row_sums[k, ends[i] : ends[i + 1]] += products[:2].T
                products = products[2:].reshape(left.shape)
                if i == j:
                    forms = np.einsum("nar,nar->na", left, products)
                    statistics[k] += forms[:, first.picks]
                    spreads[k] += forms[0, 1:].var(ddof=1)
                else:
                    row_sums[k, ends[j] : ends[j + 1]] += tile @ first.sides
                    forms = 2 * left @ products.mT
                    statistics[k] += forms[:, first.picks, second.picks]
                    spreads[k] += forms[0, 1:, 1:].var(ddof=1)
        return row_sums, statistics, spreads

    totals = [np.zeros(())] * 3
    for part in thread_map(strip, range(len(strata)), progress):
        totals = [total + own for total, own in zip(totals, part, strict=True)]
    row_sums, statistics, null_variances = totals
    # Each row's mean over its partners: their mean is the U-statistic, and their spread its error.
    (xx, xy), (yx, yy) = (np.moveaxis(row_sums[:, own], -1, 0) for own in (in_x, ~in_x))
    if alone:
        terms = [xx / (n_x - 1)]
    elif paired:
        points = np.vstack([stratum.points for stratum in strata])
        cosines = np.einsum("ij,ij->i", points[in_x], points[~in_x])
        partners = np.array([own.copy() for own in polynomials(max_degree, dim, cosines)])
        terms = [(xx - xy - yx + yy + 2 * partners) / (n_x - 1)]
    else:
        terms = [xx / (n_x - 1) - xy / n_y, yy / (n_y - 1) - yx / n_x]
    estimates = np.sum([own.mean(axis=1) for own in terms], axis=0)
    variances = np.sum([4 * own.var(axis=1, ddof=1) / own.shape[1] for own in terms], axis=0)
    if alone:
        counts = np.exp(log_harmonic_counts(max_degree, dim)[1:])
        null_variances = 2 / (counts * n_x * (n_x - 1))
    return Energies(estimates, variances, null_variances, statistics[:, 0], statistics[:, 1])
