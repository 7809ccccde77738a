"""What `rank` returns."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .exports import plain, table_as_html
from .pictures import draw_ranking
from .report import Report
from .sentences import shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NAME_CHARACTERS = 32
_KEY = 'In a fault, x is the real rows and y the model\'s. "p" is for being nearer than the next.'


def labels(names: Iterable[Hashable]) -> dict[Hashable, str]:
    """Long names are shortened, unless two would then read alike, as the paths of runs often do."""
    short = {name: shortened(str(name), _NAME_CHARACTERS) for name in names}
    counts = Counter(short.values())
    return {name: own if counts[own] == 1 else str(name) for name, own in short.items()}


@dataclass(frozen=True, eq=False)
class Ranking:
    """Models in order of their distance from some real rows. `print` it, or call `plot`.

    Attributes:
        order: the names, best first.
        reports: for each name, `compare`'s `Report` with the real rows as x.
        distances, intervals: for each name, that report's `distance` and `distance_interval`.
        pvalues: `pvalues[a, b]` is for "a is nearer to the real rows than b", adjusted for all
            pairs.
        copied: for each name, the share of its rows that copy a training row. It is None without
            `train`, and a share is NaN where the notes say that it cannot be known.
        notes: the remarks that are printed under the table.
    """

    order: tuple[Hashable, ...]
    reports: dict[Hashable, Report] = field(repr=False)
    pvalues: dict[tuple[Hashable, Hashable], float] = field(repr=False)
    copied: dict[Hashable, float] | None
    notes: tuple[str, ...] = field(repr=False)
    _flagged: frozenset[Hashable] = field(repr=False)
    _has_real_rows: frozenset[Hashable] = field(repr=False)

    @property
    def distances(self) -> dict[Hashable, float]:
        return {name: report.distance for name, report in self.reports.items()}

    @property
    def intervals(self) -> dict[Hashable, tuple[float, float]]:
        return {name: report.distance_interval for name, report in self.reports.items()}

    def _cells(self) -> list[list[str]]:
        copied = ["copied"] * (self.copied is not None)
        rows = [["", "model", "distance", "95% interval", "p", *copied, "largest fault"]]
        for place, (name, label) in enumerate(labels(self.order).items(), 1):
            report = self.reports[name]
            pvalues = [self.pvalues[name, other] for other in self.order[place : place + 1]]
            row = [f"{place}.", label]
            row.append(f"{report.distance:.2f}" + ", has real rows" * (name in self._has_real_rows))
            row.append("{:.2f} to {:.2f}".format(*report.distance_interval))
            row.append("".join("<0.001" if p < 0.001 else f"{p:.2g}" for p in pvalues))
            if self.copied is not None:
                share = "unknown" if math.isnan(self.copied[name]) else f"{self.copied[name]:.0%}"
                row.append(share + ", copies" * (name in self._flagged))
            rows.append(
                [*row, report.findings[0].description if report.findings else "none was found"]
            )
        return rows

    def __str__(self) -> str:
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        return "\n".join([*lines, _KEY, *self.notes])

    def _repr_html_(self) -> str:
        return table_as_html(self._cells(), [_KEY, *self.notes])

    def to_dict(self) -> dict[str, Any]:
        """The ranking as plain values for JSON. Names become text, and `pvalues` is nested.

        >>> from sepmetrics import rank
        >>> rank(range(40), {"a": range(100, 140)}, rng=0).to_dict()["order"]
        ['a']
        """
        return {
            "order": list(map(str, self.order)),
            "distances": {str(name): plain(own) for name, own in self.distances.items()},
            "intervals": {str(name): plain(own) for name, own in self.intervals.items()},
            "pvalues": {
                str(a): {str(b): plain(self.pvalues[a, b]) for b in self.order if b != a}
                for a in self.order
            },
            "copied": self.copied and {str(name): plain(own) for name, own in self.copied.items()},
            "notes": list(self.notes),
            "reports": {str(name): report.to_dict() for name, report in self.reports.items()},
        }

    def plot(self) -> Figure:
        """A Figure of each model's distance and interval, and with `train` its share of copies.

        >>> from sepmetrics import rank
        >>> len(rank(range(40), {"a": range(100, 140)}, rng=0).plot().axes)
        1
        """
        return draw_ranking(
            list(labels(self.order).values()),
            [(report.distance, *report.distance_interval) for report in self.reports.values()],
            None if self.copied is None else list(self.copied.values()),
            [name in self._flagged for name in self.order],
        )
