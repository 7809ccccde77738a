"""The picture of a report: a row of panels for each finding."""

import textwrap
from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._core.types import Array
from .._drawing.colours import BLUE, VERMILION
from .._drawing.pieces import draw_null, name_rows
from . import panels
from .panels import PLAIN
from .views import Panel

if TYPE_CHECKING:
    from matplotlib.figure import Figure, SubFigure

# From so many columns a finding's picture shows their importance, and a report's their sizes.
_SEVERAL, _MANY = 3, 9
_TITLE_CHARACTERS, _TITLE_LINES = 100, 3


class Row(NamedTuple):
    sentence: str
    panels: Sequence[Panel]
    importance: Array


def draw_findings(
    title: str,
    rows: Sequence[Row],
    columns: Sequence[Hashable],
    shape: tuple[int, ...],
    sizes: Array,
    flagged: Array,
) -> "Figure":
    chart = len(shape) == 1 and len(columns) >= _MANY and bool(np.nan_to_num(sizes).any())
    figure = _figure(title, len(rows) + chart)
    parts = figure.subfigures(len(rows) + chart, squeeze=False)[:, 0]
    for part, row in zip(parts, rows, strict=False):
        _draw_row(part, row, columns, shape)
    if chart:
        parts[-1].suptitle("Each column on its own", size="medium")
        panels.draw_sizes(parts[-1].subplots(), columns, sizes, flagged)
    return figure


def draw_null_figure(title: str, null: Array, statistic: float, pvalue: float) -> "Figure":
    figure = _figure(title, 1)
    draw_null(figure.subplots(), null, statistic, pvalue, 40)
    return figure


def draw_ranking(
    names: Sequence[str],
    distances: Sequence[tuple[float, float, float]],
    copied: Sequence[float] | None,
    flagged: Sequence[bool],
) -> "Figure":
    """Each distance comes with the ends of its interval."""
    from matplotlib import pyplot

    count, places = 1 + (copied is not None), np.arange(len(names))
    size = max(2.5, 0.08 * max(map(len, names))) + 3 * count, 1.1 + 0.35 * len(names)
    figure = pyplot.figure(figsize=size, layout="constrained")
    axes = figure.subplots(1, count, sharey=True, squeeze=False)[0]
    colours, (values, lows, highs) = np.where(flagged, VERMILION, BLUE), np.transpose(distances)
    axes[0].hlines(places, lows, highs, colors=colours)
    axes[0].scatter(values, places, c=colours, zorder=3)
    name_rows(axes[0], names)
    axes[0].set(xlabel="distance from the real rows, and its 95% interval", xlim=(-0.03, 1.03))
    if copied is not None:
        axes[1].barh(places, copied, 0.6, color=colours)
        axes[1].set(xlabel="share of rows that copy a training row", xlim=(0, 1))
    axes[0].set_ylim(len(names) - 0.5, -0.5)
    return figure


def _figure(title: str, rows: int) -> "Figure":
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=(8.5, 0.5 + 2.7 * rows), layout="constrained")
    figure.suptitle(textwrap.fill(title, 85), weight="bold", **PLAIN)
    return figure


def _draw_row(
    part: "SubFigure", row: Row, columns: Sequence[Hashable], shape: tuple[int, ...]
) -> None:
    text = textwrap.fill(row.sentence, _TITLE_CHARACTERS, max_lines=_TITLE_LINES, placeholder=" …")
    part.suptitle(text, size="medium", **PLAIN)
    titled = all(panel.title for panel in row.panels) and len(row.panels) > 1
    shares = row.importance[row.importance > 0]
    # Of many columns that count alike, the few with a bar would seem to lead.
    alike = len(shape) == 1 and len(shares) >= _MANY and not np.ptp(shares)
    several = len(shares) >= _SEVERAL and not titled and not alike
    ratios = [3] * len(row.panels) + [2] * bool(several)
    axes = part.subplots(1, len(ratios), width_ratios=ratios, squeeze=False)[0]
    for ax, panel in zip(axes, row.panels, strict=False):
        panels.draw(ax, panel)
    if titled:
        panels.share_limits(axes, row.panels)
    if several:
        panels.draw_importance(part, axes[-1], row.importance, columns, shape)
