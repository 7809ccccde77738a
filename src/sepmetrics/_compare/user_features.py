"""Calling the user's `features=` on the shuffled pooled rows, and testing by them alone."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from .._core.arrays import as_array
from .._core.types import Array
from .._reports.report import Finding
from .._resampling.battery.battery import Battery
from .._resampling.battery.family import Shape
from .._resampling.battery.sums import contrast_sums
from .._resampling.designs import Design
from .comparison import rows_differ
from .designs.plan import Plan
from .explaining.findings import finding_of
from .explaining.sides import Sides
from .families.user import OwnFeatures
from .reading.pooled_rows import pooled_rows
from .reading.samples import Samples
from .reading.table import PooledTable
from .reading.variable import Variable
from .remainder.witnesses import feature_edit
from .testing import draw_contrasts


def check_features(features: Any) -> None:
    if features is not None and not (
        isinstance(features, Mapping) and all(map(callable, features.values()))
    ):
        raise ValueError(f"features must be a mapping from names to callables, got {features!r}")


def feature_values(features: Mapping[Any, Any], samples: Samples, order: Array) -> dict[str, Array]:
    """(rows, k) for each name. Each callable gets a copy of its own."""
    found = {}
    for name, function in features.items():
        what = f"the value of features[{name!r}]"
        values = as_array(what, function(pooled_rows(samples, order)))
        if values.shape[:1] != order.shape or not values.size:
            raise ValueError(
                f"{what} must have a row for each of the {len(order):,} pooled rows, "
                f"got shape {values.shape}"
            )
        found[str(name)] = values.reshape(len(order), math.prod(values.shape[1:]))
    return found


def no_column_moves(table: PooledTable, design: Design) -> bool:
    """Whether the variables are the same after every permutation that the design allows."""
    rows, firsts = np.arange(table.n_x + table.n_y), np.zeros(1, dtype=np.intp)
    if design.groups is not None:
        whole = ~design.shared[design.groups] & (not design.strata)
        # Whole groups trade places, so their rows are all one block.
        blocks = np.where(whole, -1, design.groups)
        _, starts, places = np.unique(blocks, return_index=True, return_inverse=True)
        firsts = starts[places]
    return not any(rows_differ([variable], rows, firsts).any() for variable in table.variables)


def features_alone(
    own: OwnFeatures,
    plan: Plan,
    order: Array,
    count: int,
    alpha: float,
    rng: np.random.Generator,
) -> tuple[Array, list[Finding]]:
    """The statistics and the finding, where only the features can tell the samples apart."""
    contrasts = draw_contrasts(plan.tested_design, order, (), own.variables, count, rng)
    battery = Battery([own], None, Shape(len(order), 0, 0), partial(contrast_sums, contrasts), rng)
    if battery.pvalue > alpha:
        return battery.statistics, []
    table, witness, rows = plan.table, battery.witness(own), np.argsort(order)[plan.places]
    edit = feature_edit(witness.name, witness.values[rows], Sides.of(plan.design, plan.copies))
    # The feature can only have read the difference from columns that were left out.
    places = [
        j for j, name in enumerate(table.columns) if name in table.left_out or not table.left_out
    ]
    read = tuple(Variable(j, table.columns[j], "number", witness.values) for j in places)
    findings = (
        [finding_of(edit.with_(pvalue=battery.pvalue, variables=read), table)] if edit else []
    )
    return battery.statistics, findings
