"""What `compare` and `check_fit` return."""

from __future__ import annotations

import enum
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from .._core.scaling import standard_deviations
from .._core.types import Array
from .._core.validation import as_real
from .._resampling.pvalues import observed_pvalue
from .exports import as_html, plain
from .pictures import Row, draw_findings, draw_null_figure
from .views import PANELS, Panel, as_plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# More findings than this would not be read.
_SHOWN = 6
# The share of a finding's importance that its named columns hold.
_BULK = 0.8


class Kind(enum.StrEnum):
    """The words of `Finding.kind`."""

    SHIFT = enum.auto()
    FACTOR = enum.auto()
    SPREAD = enum.auto()
    VALUES = enum.auto()
    MISSING = enum.auto()
    OUTSIDE = enum.auto()
    ROUNDING = enum.auto()
    SHAPE = enum.auto()
    DEPENDENCE = enum.auto()
    SEGMENT = enum.auto()
    REGION = enum.auto()
    REPEATS = enum.auto()
    CHAINS = enum.auto()
    TRANSIENT = enum.auto()
    WEIGHTS = enum.auto()
    MODEL = enum.auto()
    DIVERGENCES = enum.auto()


class HasDistance(Protocol):
    @property
    def value(self) -> float: ...

    @property
    def interval(self) -> tuple[float, float]: ...


class Distance(NamedTuple):
    value: float
    interval: tuple[float, float]


class Summary(NamedTuple):
    """A plain statistic, and its value in each sample."""

    statistic: str
    x: float
    y: float


class ColumnMeasures(NamedTuple):
    """`summaries` has, by a column's place, what is summarised and its text for x and for y."""

    sizes: Array
    information: Array
    summaries: Mapping[int, tuple[str, str, str]] = MappingProxyType({})


_NO_SUMMARY = Summary("", math.nan, math.nan)
_UNKNOWN = Distance(math.nan, (math.nan, math.nan))


@dataclass(frozen=True, eq=False)
class Finding:
    """One difference, in a `Report`.

    Attributes:
        pvalue: adjusted for everything that was tried. It is never below the report's.
        description: one sentence that says which way, and quotes a plain summary of each sample.
        importance: (d,), the share of each column. It sums to 1, and is the same in any units.
        x_scores, y_scores: a number for each row, higher where a row is more typical of y. In
            `check_fit` a high score marks a draw that fits badly, the chains follow one another,
            and `y_scores` is None.
        kind: what happened in y: "shift", "factor", "spread", "values", "missing", "outside",
            "rounding", "shape", "dependence", "segment", "region" or "repeats". In `check_fit` it
            may also be "chains", "transient", "weights", "divergences" or "model".
        columns: the names of the columns that it is about.
        size: W₁ between the samples along the finding's feature, in standard deviations of the
            narrower one. This and the next two are NaN where they are not known.
        estimate, interval: the number that the sentence is about, and its 95% interval.
        weights: of a combination, for each of `columns` after standardising.
        information: the Jensen–Shannon divergence between the samples along the finding's feature,
            in bits from 0 to 1, less its noise floor. It is NaN in `check_fit`.
        statistic: the summary that the sentence quotes: "median", "mean", "sd", "iqr", "share" or
            "spearman". It is empty where there is none.
        x_value, y_value: its value on each sample's rows as they were given, without weights, or on
            those of them that the sentence names. In `check_fit` they are those of the draws and of
            the model, or NaN where that of the model is not known.
        x_rows, y_rows: up to ten rows of each sample that the finding sets apart most, by their
            pandas index labels, or else by position. In `check_fit` they are places in `x_scores`.
    """

    pvalue: float
    description: str
    importance: Array = field(repr=False)
    x_scores: Array = field(repr=False)
    y_scores: Array | None = field(repr=False)
    kind: str
    columns: tuple[Hashable, ...]
    size: float
    estimate: float
    interval: tuple[float, float]
    weights: tuple[float, ...] = field(repr=False)
    _panels: tuple[Panel, ...] = field(repr=False)
    information: float = math.nan
    statistic: str = ""
    x_value: float = math.nan
    y_value: float = math.nan
    x_rows: tuple[Hashable, ...] = field(default=(), repr=False)
    y_rows: tuple[Hashable, ...] = field(default=(), repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_panels": list(map(as_plain, self._panels))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        panels = tuple(PANELS[kind](**fields) for kind, fields in state["_panels"])
        vars(self).update(state, _panels=panels)


@dataclass(frozen=True, eq=False)
class Report:
    """One test of everything, and what it found. `print` it, or call `plot`.

    Attributes:
        pvalue, statistic, null_distribution: the test, as in `HypothesisResult`.
        columns: a name for each input column; its number where it has none.
        column_pvalues: (d,), each column on its own, adjusted for having looked at all d. A column
            that is constant or left out has 1.
        findings: the distinct `Finding`s, by information, or in `check_fit` by p-value and then by
            size; empty when `pvalue` is above `alpha`.
        effective_size: the independent units behind the p-value.
        left_out: the names of the columns that could not be used.
        column_sizes: (d,), each column's own size, as in `Finding.size`.
        column_information: (d,), each column's own information, as in `Finding.information`.
        distance, distance_interval: the total variation, from 0 to 1, that a witness reaches on
            rows that it was not fitted to, and its 95% interval. The low end bounds the true total
            variation from below. They are fitted when first read, and are NaN in `check_fit`.
        notes: the remarks that are printed under the findings.
    """

    pvalue: float
    statistic: float
    null_distribution: Array = field(repr=False)
    columns: tuple[Hashable, ...] = field(repr=False)
    column_pvalues: Array = field(repr=False)
    findings: tuple[Finding, ...]
    effective_size: int
    left_out: tuple[Hashable, ...]
    _verdict: str = field(repr=False)
    _notes: tuple[str, ...] = field(repr=False)
    _shape: tuple[int, ...] = field(repr=False)
    column_sizes: Array = field(repr=False)
    _alpha: float = field(repr=False)
    _distance: HasDistance = field(repr=False)
    column_information: Array = field(repr=False)
    _summaries: dict[int, tuple[str, str, str]] = field(repr=False)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle has the distance, and not the rows that it is fitted to."""
        return vars(self) | {"_distance": (self.distance, self.distance_interval)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _distance=Distance(*state["_distance"]))

    @property
    def distance(self) -> float:
        return self._distance.value

    @property
    def distance_interval(self) -> tuple[float, float]:
        return self._distance.interval

    @property
    def notes(self) -> tuple[str, ...]:
        return self._notes

    def _lines(self) -> tuple[str, list[str], list[str]]:
        items = [f"{one.description} (p = {one.pvalue:.2g})" for one in self.findings[:_SHOWN]]
        if len(self.findings) <= _SHOWN:
            return self._verdict, items, [*self._notes]
        differ = int(np.count_nonzero(self.column_pvalues <= self._alpha))
        more = f"There are {len(self.findings):,} findings in all, in .findings."
        if differ > 1:
            more += f" Of the {len(self.columns):,} columns, {differ:,} differ on their own."
        return self._verdict, items, [more, *self._notes]

    def __str__(self) -> str:
        verdict, items, notes = self._lines()
        return "\n".join([verdict, *(f"{n}. {item}" for n, item in enumerate(items, 1)), *notes])

    def _repr_html_(self) -> str:
        measures = self.column_information, self.column_sizes, self.column_pvalues
        return as_html(*self._lines(), self.columns, *measures, self._summaries)

    def to_dict(self) -> dict[str, Any]:
        """The report as plain values for JSON, without the rows' scores and the resamples.

        A number that is not finite becomes None, and a name that is no number becomes text.

        >>> from sepmetrics import compare
        >>> compare(range(20), range(30, 50), rng=0).to_dict()["findings"][0]["kind"]
        'shift'
        """
        own = ["kind", "columns", "description", "pvalue", "size", "estimate", "interval"]
        own += ["information", "statistic", "x_value", "y_value", "x_rows", "y_rows"]
        own += ["weights", "importance"]
        names = ["pvalue", "statistic", "effective_size", "columns", "column_pvalues"]
        names += ["column_sizes", "column_information"]
        names += ["distance", "distance_interval", "left_out", "notes"]
        return {
            "verdict": self._verdict,
            **{name: plain(getattr(self, name)) for name in names},
            "findings": [
                {name: plain(getattr(one, name)) for name in own} for one in self.findings
            ],
        }

    def plot(self) -> Figure:
        """A Figure with a row for each finding, and with many columns a chart of their sizes.

        Without findings it shows the statistic among its resamples.

        >>> from sepmetrics import compare
        >>> len(compare(range(20), range(30, 50), rng=0).plot().axes)
        1
        """
        if not self.findings:
            return draw_null_figure(
                self._verdict, self.null_distribution, self.statistic, self.pvalue
            )
        rows = [Row(one.description, one._panels, one.importance) for one in self.findings[:_SHOWN]]
        flagged = self.column_pvalues <= self._alpha
        return draw_findings(
            self._verdict, rows, self.columns, self._shape, self.column_sizes, flagged
        )


def as_thresholds(alpha: Any, min_size: Any) -> tuple[float, float]:
    if not 0 < as_real("alpha", alpha) < 1:
        raise ValueError(f"alpha must be a level between 0 and 1, got {alpha!r}")
    return float(alpha), as_real("min_size", min_size, 0)


def as_finding(
    pvalue: float,
    sentence: str,
    importance: Array,
    scores: Array,
    n_x: int | None,
    panels: Sequence[Panel],
    *,
    kind: Kind,
    columns: tuple[Hashable, ...],
    size: float = math.nan,
    estimate: float = math.nan,
    interval: tuple[float, float] = (math.nan, math.nan),
    weights: tuple[float, ...] = (),
    summary: Summary = _NO_SUMMARY,
) -> Finding:
    """`scores` are those of the pooled rows, x first; or of the draws, if `n_x` is None."""
    scores = scores / (standard_deviations(scores * 1.0) or 1.0)
    return Finding(
        pvalue=float(pvalue),
        description=sentence,
        importance=importance / importance.sum(),
        x_scores=scores[:n_x],
        y_scores=None if n_x is None else scores[n_x:],
        kind=kind.value,
        columns=columns,
        size=float(size),
        estimate=float(estimate),
        interval=(float(interval[0]), float(interval[1])),
        weights=weights,
        _panels=tuple(panels),
        statistic=summary.statistic,
        x_value=float(summary.x),
        y_value=float(summary.y),
    )


def as_report(
    statistics: Array,
    findings: Sequence[Finding],
    *,
    alpha: float,
    min_size: float,
    verdicts: tuple[str, str],
    summary: str,
    notes: Sequence[str],
    columns: tuple[Hashable, ...],
    column_pvalues: Array,
    measures: ColumnMeasures,
    effective_size: int,
    shape: tuple[int, ...],
    left_out: tuple[Hashable, ...] = (),
    distance: HasDistance = _UNKNOWN,
) -> Report:
    """`statistics` has the observed one first. `verdicts` are above `alpha`, and at it."""
    pvalue = observed_pvalue(statistics)
    ordered = sorted(
        (replace(finding, pvalue=max(finding.pvalue, pvalue)) for finding in findings),
        key=lambda finding: (finding.pvalue, -size_for_order(finding)),
    )
    # The report's p-value already says that there is at least one finding.
    ordered[:1] = [replace(clearest, pvalue=pvalue) for clearest in ordered[:1]]
    ordered.sort(key=lambda finding: -np.nan_to_num(finding.information))
    if pvalue <= alpha and not ordered:
        notes = ["The test rejects, but no one difference is clear enough to be named.", *notes]
    listed = tuple(finding for finding in ordered if not finding.size < min_size)
    if small := len(ordered) - len(listed):
        verb = "finding is" if small == 1 else "findings are"
        notes = [f"{small} {verb} smaller than min_size = {min_size:g}, and not listed.", *notes]
    return Report(
        pvalue=pvalue,
        statistic=float(statistics[0]),
        null_distribution=statistics[1:],
        columns=columns,
        column_pvalues=column_pvalues,
        findings=listed,
        effective_size=effective_size,
        left_out=left_out,
        _verdict=f"{verdicts[pvalue <= alpha]} (p = {pvalue:.2g}; {summary}).",
        _notes=tuple(notes),
        _shape=shape,
        column_sizes=measures.sizes,
        _alpha=alpha,
        _distance=distance,
        column_information=measures.information,
        _summaries=dict(measures.summaries),
    )


def size_for_order(finding: Finding) -> float:
    """A size that is not known is one too large to estimate, unless it is that of a shape."""
    unknown = 0.0 if finding.kind == Kind.SHAPE else math.inf
    return unknown if math.isnan(finding.size) else finding.size


def bulk_of(importance: Array) -> list[int]:
    """The columns that a finding is about: the fewest that hold most of its importance."""
    order = np.argsort(-importance, kind="stable")
    return order[
        : np.searchsorted(importance[order].cumsum(), _BULK * importance.sum()) + 1
    ].tolist()
