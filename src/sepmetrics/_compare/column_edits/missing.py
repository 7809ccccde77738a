"""Another share of the entries is missing."""

import numpy as np

from ..._reports.report import Kind
from ..explaining.edit import Edit
from ..explaining.shares import share_edit
from .column import Column


def propose(column: Column) -> list[Edit]:
    """A `Column` never holds the missing rows, so there is nothing to undo."""
    if not (flags := np.isnan(column.variable.values)).any():
        return []
    edit = share_edit(Kind.MISSING, column.variable, flags, "missing", column.whole)
    return [edit] if edit.pvalue <= column.level else []
