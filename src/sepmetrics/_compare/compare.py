"""One test for any difference between two samples."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._core.types import Seed
from .._core.validation import as_estimator_rng, as_integer, check_flags
from .._reports.report import (
    ColumnMeasures,
    Distance,
    HasDistance,
    Report,
    as_report,
    as_thresholds,
)
from .._reports.sentences import called
from .._resampling.designs import Design
from .designs.plan import plan_of
from .distance import HeldOutDistance
from .explaining.findings import Explained, explain, finding_of
from .explaining.repeats import repeats_edit
from .explaining.sides import Sides
from .families import FAMILIES
from .families.user import OwnFeatures
from .limits import check_shapes, check_sums
from .pooled import Pooled
from .reading.samples import Samples, read_samples
from .reading.table import PooledTable, as_pooled_table
from .testing import run_test
from .user_features import check_features, feature_values, features_alone, no_column_moves

N_RESAMPLES = 999


def compare(
    x: Any,
    y: Any,
    *,
    paired: bool = False,
    x_groups: Any = None,
    y_groups: Any = None,
    categorical: Any = (),
    given: Any = None,
    ordered: bool | None = None,
    alpha: float = 0.05,
    min_size: float = 0.0,
    features: Mapping[Any, Callable[[Any], Any]] | None = None,
    n_resamples: int = N_RESAMPLES,
    rng: Seed = None,
    progress: bool = False,
) -> Report:
    """An exact permutation test of μ = ν against any difference, and what the difference is.

    Families of features are built from the pooled rows, without their labels. Each is pooled both
    ways: by its squared gaps, as in F2 (equation (3)), and by its largest gap, as in F1 (4). The
    statistic is a soft maximum over all of these, and
    p = (1 + resamples as extreme) / (1 + `n_resamples`). From 800 rows a side, a share of the level
    goes to features that are learned from the labels: a neuron, and scans of the columns.
    Copies of a row count once, and a sample that repeats its rows more gets a finding for that.

    Args:
        x, y: arrays of shape (n, ...), or pandas, polars or Arrow tables. Columns may hold numbers,
            dates, categories, text or booleans, with missing values. Identifiers are left out.
        paired: whether row i of x and of y are one draw, and so are permuted between them.
        x_groups, y_groups: for repeated measurements, a label for each row, or a column's name.
            Whole groups are permuted. A label that is on both sides means one and the same group,
            whose rows are permuted within it.
        categorical: the columns, by name or by number, whose numbers are labels.
        given: the columns that may differ. The test is then of the others, given these.
        ordered: whether the rows are a series or a chain, in order. Whole blocks are then permuted.
            By default they are where rows plainly follow one another. False insists on single rows.
        alpha: the level at which findings are given.
        min_size: smaller findings are counted but not listed. The p-value does not change.
        features: a family of your own, as a mapping from names to callables. Each gets the pooled
            rows in random order, as a table if x and y are tables and else as an array, and returns
            one or several numbers for each row.
        n_resamples: the number of permutations.
        rng: a seed or a NumPy Generator.
        progress: whether to show a progress bar.

    Returns:
        A `Report`, with the p-value, the findings and the distance between the samples.

    Raises:
        ValueError: if the columns of x and y do not match, if two designs cannot be combined, if
            `ordered=True` meets too short a series, if rows cannot be matched in the `given`
            columns, or if the work is past a limit.

    See Also:
        `rank` orders several samples by their distance from one, and `two_sample_test` tests with a
        single metric. `check_fit` takes a density in place of a second sample.

    References:
        The soft maximum over statistics, without splitting the rows, follows Biggs, Schrab and
        Gretton (2023), "MMD-FUSE: Learning and Combining Kernels for Two-Sample Testing Without
        Data Splitting".

    >>> x, y = np.random.default_rng(0).normal(size=(2, 500, 3))
    >>> (finding,) = compare(x, y * [1, 2, 1], rng=0).findings
    >>> finding.description.split(": ")  # doctest: +NORMALIZE_WHITESPACE
    ['column 1 is 2.1 times as spread out in y',
     'its standard deviation is 1.94 in y, against 0.958 in x']
    """
    rng, count = as_estimator_rng(rng), as_integer("n_resamples", n_resamples, 1)
    check_features(features)
    alpha, min_size = as_thresholds(alpha, min_size)
    if ordered is not None:
        check_flags(ordered=ordered)
    check_shapes(x, y, count)
    samples = read_samples(x, y, paired, x_groups, y_groups)
    table = as_pooled_table(samples, categorical, given)
    return report_on(samples, table, rng, ordered, alpha, min_size, features, count, progress)


def report_on(
    samples: Samples,
    table: PooledTable,
    rng: np.random.Generator,
    ordered: bool | None = None,
    alpha: float = 0.05,
    min_size: float = 0.0,
    features: Mapping[Any, Callable[[Any], Any]] | None = None,
    count: int = N_RESAMPLES,
    progress: bool = False,
) -> Report:
    """`compare`, once its input is read: the design, the test, the findings and the report."""
    plan = plan_of(table, Design(*samples.sizes, samples.groups, samples.paired), ordered, rng)
    table, tested, design = plan.table, plan.tested_table, plan.tested_design
    order = rng.permutation(len(plan.kept))
    own = [OwnFeatures(feature_values(features, samples, plan.kept[order]))] if features else []
    families = (*FAMILIES, *own)
    check_sums(families, len(order), len(table.variables), count)

    statistics, column_pvalues = np.zeros(1 + count), np.ones(len(table.columns))
    explained = Explained(ColumnMeasures(*np.zeros((2, len(table.columns)))), [], [])
    distance: HasDistance = Distance(0.0, (0.0, 1.0))
    if own and no_column_moves(tested, design):
        statistics, findings = features_alone(own[0], plan, order, count, alpha, rng)
        explained.findings.extend(findings)
    elif pooled := Pooled.of(tested.variables, order, progress):
        extra = own[0].variables if own else ()
        statistics, found, repeats_pvalue = run_test(
            pooled, plan, order, families, extra, count, rng, progress
        )
        places = [variable.column for variable in pooled.variables]
        column_pvalues[places] = np.maximum(found.columns.pvalues, 1 / (1 + count))
        explained = explain(found, table, Sides.of(plan.design, plan.copies), alpha, rng)
        if plan.repeats and repeats_pvalue <= alpha:
            explained.findings.append(
                finding_of(repeats_edit(plan.repeats, table, repeats_pvalue), table)
            )
        repeats = None if samples.paired else plan.repeats
        copies = repeats.fold_sets(repeats_pvalue <= alpha) if repeats else None
        distance = HeldOutDistance(pooled.points, found.rows, Sides.of(plan.design), rng, copies)

    notes = explained.notes
    notes += [f"Left out: {called(name)}, as {reason}." for name, reason in table.left_out.items()]
    notes += table.notes
    if max(design.least_pvalue, 1 / (1 + count)) > alpha:
        notes.append(
            f"With so few rows, groups or resamples, no difference could reach p = {alpha:g}"
            + (", except by the luck of the resamples." if 1 / (1 + count) <= alpha else ".")
        )
    return as_report(
        statistics,
        explained.findings,
        alpha=alpha,
        min_size=min_size,
        verdicts=("No difference was found between x and y", "x and y differ"),
        summary=plan.summary,
        notes=notes,
        columns=table.columns,
        column_pvalues=column_pvalues,
        measures=explained.measures,
        distance=distance,
        effective_size=design.size,
        shape=table.shape,
        left_out=tuple(table.left_out),
    )
