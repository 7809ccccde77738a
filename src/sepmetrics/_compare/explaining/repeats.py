"""One sample repeats its rows more than the other."""

import math

import numpy as np

from ..._reports.report import Kind
from ..._reports.sentences import apart, percents
from ..._reports.views import View
from ..._resampling.repeats import Repeats
from ..reading.table import PooledTable
from .edit import Edit
from .information import information_along
from .sides import Sides
from .summaries import summary_of


def repeats_edit(repeats: Repeats, table: PooledTable, pvalue: float) -> Edit:
    """The design has undone it already, since every test counts copies once."""
    counts = repeats.own_counts
    sides = Sides(table.n_x, np.ones(len(counts)), repeats.sets)
    # Of k copies, all but one repeat an earlier row.
    repeated = 1 - 1 / counts
    summary, estimate = summary_of("share", repeated, sides), sides.gap(repeated)
    more, less = (1, 0) if estimate > 0 else (0, 1)
    texts = percents(summary.x, summary.y)
    sentence = (
        f"{texts[more]} of the rows of {'xy'[more]} repeat an earlier one, against {texts[less]} "
        f"in {'xy'[less]}"
    )
    if min(summary.x, summary.y):
        x_times, y_times = (own[own > 1].mean() for own in repeats.counts)
        times = apart(x_times, y_times, 1)
        sentence += (
            f"; a row that repeats occurs {times[more]} times on average, against {times[less]}"
        )
    view = View(
        "times that a row occurs in its sample", dict(zip("xy", sides.split(counts), strict=True))
    )
    return Edit(
        kind=Kind.REPEATS,
        variables=tuple(table.variables),
        pvalue=pvalue,
        information=information_along(counts * 1.0, sides),
        size=math.nan,
        estimate=estimate,
        interval=sides.interval(estimate, repeated),
        sentence=sentence,
        summary=summary,
        scores=lambda: np.log(counts) * (1 if more else -1),
        panels=lambda: (view,),
    )
