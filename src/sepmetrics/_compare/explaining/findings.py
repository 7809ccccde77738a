"""Columns' sizes and findings, as a report holds them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._core.types import Array
from ..._reports.report import ColumnMeasures, Finding, Kind, as_finding
from ..._reports.sentences import listed, percents, shortened
from ..._reports.views import Examples, Panel
from ..column_edits.account import measures_of
from ..comparison import Unshuffled
from ..families import columns as column_family
from ..joint_edits import (
    correlations,
    directions,
    impossible_pairs,
    regions,
    rules,
    segment_correlations,
    segments,
    single_columns,
)
from ..joint_edits.table import SCAN_ROWS, Given, Table
from ..pooled import map_columns
from ..reading.table import PooledTable
from ..remainder import retest
from .edit import Edit
from .laws import Law, finite
from .loop import explained
from .sharing import shared
from .sides import Sides
from .summaries import column_summary

_JOINT = (
    correlations,
    segments,
    segment_correlations,
    rules,
    impossible_pairs,
    directions,
    regions,
)
# So many of the most typical rows are kept, named in a sentence, and shown as images.
_TYPICAL, _NAMED_ROWS, _EXAMPLES = 10, 3, 6
# So many columns get their summaries in a notebook.
_SUMMARISED = 200
# So many rows give the typical spread of an array's columns.
_UNIT_ROWS = 1000


class Explained(NamedTuple):
    measures: ColumnMeasures
    findings: list[Finding]
    notes: list[str]


def explain(
    found: Unshuffled, table: PooledTable, sides: Sides, alpha: float, rng: np.random.Generator
) -> Explained:
    least_unit, variables = _least_unit(found, table), found.variables
    rows = len(sides.weights)
    own = np.array(map_columns(lambda one: measures_of(one, sides, least_unit), variables, rows))
    sizes, information = np.zeros((2, len(table.columns)))
    places = [variable.column for variable in variables]
    sizes[places], information[places] = own.T[:2] * found.moves
    summarised = np.argsort(-own[:, 1], kind="stable")[:_SUMMARISED]
    texts = map_columns(lambda j: column_summary(variables[j], sides), summarised.tolist(), rows)
    summaries = {places[j]: text for j, text in zip(summarised, texts, strict=True)}
    measures = ColumnMeasures(sizes, information, summaries)
    if found.pvalue > alpha:
        return Explained(measures, [], [])
    if table.is_image:
        found.variables = [
            replace(v, name=f"pixel {tuple(map(int, np.unravel_index(v.column, table.shape)))}")
            for v in variables
        ]
    adjusted = found.comparison.adjusted_pvalues(column_family, found.columns.alone)
    differs = np.maximum(adjusted, found.columns.pvalues) <= alpha
    scan_rows = sides.sample(SCAN_ROWS, rng)
    given = Given(found, sides, own[:, 1], differs, table.is_image, alpha, scan_rows, rng)
    kinds = [
        single_columns.proposer(given, own[:, 2] > 0, least_unit),
        *(k.propose for k in _JOINT),
    ]
    edits, rest = explained(kinds, Table(given, sides))
    edits += explained([retest.propose], rest)[0]
    return Explained(
        measures, [finding_of(edit, table) for edit in shared(edits)], _on_weights(table, sides)
    )


def _on_weights(table: PooledTable, sides: Sides) -> list[str]:
    plain = " The summaries that the sentences quote are of the rows as given."
    if table.given:
        return [
            "Estimates and sizes are those of rows weighted to be alike in the given columns."
            + plain
        ]
    if not sides.weights.all():
        # Where all groups that lie on one side are in the same sample, none can change sides.
        share = percents(1 - np.mean(sides.weights > 0))[0]
        return [
            f"Estimates and sizes leave out the {share} of rows whose groups only one sample has."
            + plain
        ]
    if any(np.ptp(w[w > 0]) > 0.01 * w.max() for w in sides.split(sides.weights) if w.any()):
        return ["Estimates and sizes give each group the same weight in x as in y." + plain]
    return []


def _least_unit(found: Unshuffled, table: PooledTable) -> float:
    """The columns of an array usually share a unit, which then serves for a constant one."""
    if table.has_names:
        return 0.0
    columns = (finite(v.values[:: 1 + len(v.values) // _UNIT_ROWS]) for v in found.variables[:256])
    return float(np.quantile([Law.of(own, np.ones(len(own))).deviation for own in columns], 0.9))


def finding_of(edit: Edit, table: PooledTable) -> Finding:
    places, scores = [variable.column for variable in edit.variables], edit.scores()
    x_rows, y_rows = _highest(-scores[: table.n_x]), _highest(scores[table.n_x :])
    panels: tuple[Panel, ...] = edit.panels()
    if table.is_image:
        panels = (
            *panels[: len(places) < 3],
            _examples(table, x_rows[:_EXAMPLES], y_rows[:_EXAMPLES]),
        )
    labels = [
        tuple((rows if index is None else index[rows]).tolist())
        for rows, index in zip((x_rows, y_rows), table.row_labels, strict=True)
    ]
    sentence, side = edit.sentence, int(edit.summary.y > edit.summary.x)
    if edit.kind is Kind.REGION:
        names = listed([shortened(repr(label), 40) for label in labels[side][:_NAMED_ROWS]])
        how = "at positions" if table.row_labels[side] is None else "labelled"
        sentence += f"; the most typical are the rows of {'xy'[side]} {how} {names}"
    finding = as_finding(
        edit.pvalue,
        sentence,
        np.bincount(places, edit.importance or None, len(table.columns)),
        scores,
        table.n_x,
        panels,
        kind=edit.kind,
        columns=tuple(table.columns[place] for place in places),
        size=edit.size,
        estimate=edit.estimate,
        interval=edit.interval,
        weights=edit.weights,
        summary=edit.summary,
    )
    return replace(finding, information=edit.information, x_rows=labels[0], y_rows=labels[1])


def _highest(scores: Array) -> Array:
    """The rows, from the highest score down."""
    top = np.argpartition(-scores, min(_TYPICAL, len(scores)) - 1)[:_TYPICAL]
    return top[np.lexsort((top, -scores[top]))]


def _examples(table: PooledTable, x_rows: Array, y_rows: Array) -> Examples:
    images = {}
    for name, rows in (("x", x_rows), ("y", table.n_x + y_rows)):
        own = np.full((len(rows), len(table.columns)), np.nan)
        for variable in table.variables:
            own[:, variable.column] = variable.values[rows]
        images[name] = own.reshape(-1, *table.shape)
    return Examples(images)
