"""One column of both samples, as the statistics and the findings take it."""

import datetime
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

from ..._core.types import Array


@dataclass(frozen=True)
class Variable:
    """One input column over the pooled rows, x first. NaN marks a missing value.

    A `"number"` is as given, a `"time"` is in seconds since the epoch, a `"duration"` is in
    seconds, and a `"category"` is an index into `levels`.
    """

    column: int
    name: Hashable
    kind: str
    values: Array
    levels: tuple[str, ...] = ()
    # Of a time: None if it has none, and UTC if it has several.
    zone: datetime.tzinfo | None = None
    # Of a category: tells all values apart, the rare ones too. It is -1 where one is missing.
    codes: Array | None = None

    def take(self, rows: Array | slice) -> Self:
        codes = None if self.codes is None else self.codes[rows]
        return replace(self, values=self.values[rows], codes=codes)
