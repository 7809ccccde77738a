"""A report as HTML, and as plain values. Users' text stays text in both."""

import html
import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .._core.types import Array
from .sentences import called

# A notebook shows so many columns, the most informative first.
_TABLE_ROWS = 200


def as_html(
    verdict: str,
    items: Sequence[str],
    notes: Sequence[str],
    columns: Sequence[Hashable],
    information: Array,
    sizes: Array,
    pvalues: Array,
    summaries: Mapping[int, tuple[str, str, str]],
) -> str:
    order = np.lexsort((-np.nan_to_num(sizes), pvalues, -np.nan_to_num(information)))[:_TABLE_ROWS]
    rows = [["column", *("information", "summary", "x", "y") * bool(summaries), "size", "p-value"]]
    for j in order.tolist():
        own = [f"{information[j]:.2g}", *summaries.get(j, ("", "", ""))] * bool(summaries)
        size = "" if np.isnan(sizes[j]) else f"{sizes[j]:.2g}"
        rows.append([called(columns[j]), *own, size, f"{pvalues[j]:.2g}"])
    more = [f"{len(columns) - len(order):,} more columns are in the report's fields."]
    before = f"<p>{_tagged('b', [verdict])}</p><ol>{_tagged('li', items)}</ol>{_tagged('p', notes)}"
    return table_as_html(rows, more * (len(columns) > len(order)), before)


def table_as_html(rows: Sequence[Sequence[str]], notes: Sequence[str], before: str = "") -> str:
    """The first row is the header. `before` is HTML already."""
    lines = (f"<tr>{_tagged('td' if place else 'th', row)}</tr>" for place, row in enumerate(rows))
    body = f"{before}<table>{''.join(lines)}</table>{_tagged('p', notes)}"
    # These classes keep MathJax from reading a name between dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _tagged(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)


def plain(value: Any) -> Any:
    if isinstance(value, tuple | np.ndarray):
        return [plain(entry) for entry in value]
    if isinstance(value, float | np.floating):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    return int(value) if isinstance(value, int | np.integer) else str(value)
