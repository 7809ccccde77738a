"""Columns' sizes and findings, as a report holds them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._core.types import Array
from ..._reports.report import Finding, as_finding
from ..._reports.sentences import percents
from ..._reports.views import Examples, Panel
from ..column_edits.column_claims import column_size
from ..comparison import Unshuffled
from ..reading.table import PooledTable
from .claims import Claim
from .explanation import Explanation
from .laws import Law, finite
from .sides import Sides

_EXAMPLES = 6
# So many rows give the typical spread of an array's columns.
_UNIT_ROWS = 1000


class Explained(NamedTuple):
    column_sizes: Array
    findings: list[Finding]
    notes: list[str]


def explain(
    found: Unshuffled,
    table: PooledTable,
    sides: Sides,
    alpha: float,
    rng: np.random.Generator,
) -> Explained:
    least_unit = _least_unit(found, table)
    sizes, suspects = np.array([column_size(v, sides, least_unit) for v in found.variables]).T
    column_sizes = np.zeros(len(table.columns))
    column_sizes[[variable.column for variable in found.variables]] = sizes * found.moves
    if found.pvalue > alpha:
        return Explained(column_sizes, [], [])
    if table.is_image:
        found.variables = [
            replace(v, name=f"pixel {tuple(map(int, np.unravel_index(v.column, table.shape)))}")
            for v in found.variables
        ]
    explanation = Explanation(
        found, sides, sizes, suspects > 0, least_unit, table.is_image, alpha, rng
    )
    notes = explanation.notes
    if table.given:
        notes.append(
            "Shares and sizes are those of rows weighted to be alike in the given columns."
        )
    elif not sides.weights.all():
        # Where all groups that lie on one side are in the same sample, none can change sides.
        share = percents(1 - np.mean(sides.weights > 0))[0]
        notes.append(
            f"Shares and sizes leave out the {share} of rows whose groups only one sample has."
        )
    elif any(np.ptp(w[w > 0]) > 0.01 * w.max() for w in sides.split(sides.weights) if w.any()):
        notes.append("Shares and sizes give each group the same weight in x as in y.")
    return Explained(column_sizes, [finding_of(c, table) for c in explanation.claims], notes)


def _least_unit(found: Unshuffled, table: PooledTable) -> float:
    """The columns of an array usually share a unit, which then serves for a constant one."""
    if table.has_names:
        return 0.0
    columns = (finite(v.values[:: 1 + len(v.values) // _UNIT_ROWS]) for v in found.variables[:256])
    return float(np.quantile([Law.of(own, np.ones(len(own))).deviation for own in columns], 0.9))


def finding_of(claim: Claim, table: PooledTable) -> Finding:
    places, scores = [variable.column for variable in claim.variables], claim.scores()
    panels: tuple[Panel, ...] = claim.panels()
    if table.is_image:
        panels = (*panels[: len(places) < 3], _examples(table, scores))
    return as_finding(
        claim.pvalue,
        claim.sentence,
        np.bincount(places, claim.importance or None, len(table.columns)),
        scores,
        table.n_x,
        panels,
        kind=claim.kind,
        columns=tuple(table.columns[place] for place in places),
        size=claim.size,
        estimate=claim.estimate,
        interval=claim.interval,
        weights=claim.weights,
    )


def _examples(table: PooledTable, scores: Array) -> Examples:
    """The rows of each sample that are least like the other."""
    x_rows = np.argsort(scores[: table.n_x], kind="stable")[:_EXAMPLES]
    y_rows = np.argsort(-scores[table.n_x :], kind="stable")[:_EXAMPLES]
    images = {}
    for name, rows in (("x", x_rows), ("y", table.n_x + y_rows)):
        own = np.full((len(rows), len(table.columns)), np.nan)
        for variable in table.variables:
            own[:, variable.column] = variable.values[rows]
        images[name] = own.reshape(-1, *table.shape)
    return Examples(images)
