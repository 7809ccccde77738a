"""The finding that one sample repeats its rows more than the other."""

import numpy as np

from ..._reports.report import Finding, Kind, as_finding
from ..._reports.sentences import apart, percents
from ..._reports.views import View
from ..._resampling.repeats import Repeats
from ..reading.table import PooledTable
from .sides import Sides


def repeats_finding(repeats: Repeats, table: PooledTable, pvalue: float) -> Finding:
    counts = repeats.own_counts
    sides = Sides(table.n_x, np.ones(len(counts)), repeats.sets)
    # Of k copies, all but one repeat an earlier row.
    repeated = 1 - 1 / counts
    shares, estimate = sides.means(repeated), sides.gap(repeated)
    more, less = (1, 0) if estimate > 0 else (0, 1)
    texts = percents(*shares)
    sentence = (
        f"{texts[more]} of the rows of {'xy'[more]} repeat an earlier one, against {texts[less]} "
        f"in {'xy'[less]}"
    )
    if min(shares):
        x_times, y_times = (own[own > 1].mean() for own in repeats.counts)
        times = apart(x_times, y_times, 1)
        sentence += (
            f"; a row that repeats occurs {times[more]} times on average, against {times[less]}"
        )
    places = [variable.column for variable in table.variables]
    return as_finding(
        pvalue,
        sentence,
        np.bincount(places, minlength=len(table.columns)),
        np.log(counts) * (1 if more else -1),
        table.n_x,
        [
            View(
                "times that a row occurs in its sample",
                dict(zip("xy", sides.split(counts), strict=True)),
            )
        ],
        kind=Kind.REPEATS,
        columns=tuple(table.columns[place] for place in places),
        estimate=estimate,
        interval=sides.interval(estimate, repeated),
    )
