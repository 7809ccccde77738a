"""The test itself: the battery, the learned stage and the count of repeats, on one design."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._core.types import Array
from .._core.validation import check_memory
from .._resampling.battery.family import Family
from .._resampling.contrasts import Contrasts, contrasts_of
from .._resampling.designs import Design
from .._resampling.pvalues import merged, observed_pvalue
from .._resampling.repeats import REPEATS_SHARE
from .comparison import Comparison, Unshuffled, rows_differ
from .designs.plan import Plan
from .learned import stage
from .pooled import Pooled
from .reading.variable import Variable

# The learned stage never takes more rows than this, so no more are matched.
_MATCHED_ROWS = 1_000_000


class Tested(NamedTuple):
    """`statistics` has the observed one first. `found` has all the evidence but that of repeats."""

    statistics: Array
    found: Unshuffled
    repeats_pvalue: float


def draw_contrasts(
    design: Design,
    order: Array,
    variables: Sequence[Variable],
    features: Sequence[Variable],
    count: int,
    rng: np.random.Generator,
) -> Contrasts:
    """`variables` have their rows in the user's order, and `features` in that `order`."""
    units = design.units(order, rng)
    moved = sum(blocks.units for blocks in units)
    check_memory(
        f"n_resamples = {count:,} on {moved:,} rows or groups that are permuted one by one",
        4 * (count + 1) * moved,
        "lower n_resamples, or subsample the larger sample",
    )

    def differ(first: Array, second: Array) -> Array:
        in_features = rows_differ(features, first, second)
        return in_features | rows_differ(variables, order[first], order[second])

    return contrasts_of(order < design.n_x, units, differ, count, rng)


def run_test(
    pooled: Pooled,
    plan: Plan,
    order: Array,
    families: Sequence[Family[Pooled]],
    features: Sequence[Variable],
    count: int,
    rng: np.random.Generator,
    progress: bool,
) -> Tested:
    """`pooled` has the tested rows, in that `order`."""
    design, searches, repeats = plan.tested_design, [], plan.repeats_pvalue
    if min(design.n_x, design.n_y) >= stage.MIN_MATCHES:
        # Independent rows are in random order, so the first of them will do.
        own = order[:_MATCHED_ROWS] if design.groups is None else order
        searches = stage.searches(pooled, design.swaps(own, rng), rng)
    spent = stage.SHARE * bool(searches) + REPEATS_SHARE * (repeats is not None)
    resamples = stage.battery_resamples(count, spent)
    contrasts = draw_contrasts(design, order, pooled.variables, features, resamples, rng)
    comparison = Comparison(pooled, contrasts, rng, families, progress)
    learned = stage.best_evidence(searches, progress) if searches else None
    statistics = merged(
        comparison.statistics, count, math.exp(min(learned.log_pvalue, 0)) if learned else 1.0
    )
    rows = np.argsort(order)[plan.places]
    found = Unshuffled(comparison, rows, plan.table.variables, observed_pvalue(statistics), learned)
    if repeats is None:
        return Tested(statistics, found, 1.0)
    repeats = min(repeats / REPEATS_SHARE, 1.0)
    return Tested(merged(statistics, count, repeats), found, repeats)
