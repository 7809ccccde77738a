"""Group labels as numbers, so that one label in two types is one group."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from ..._core.ties import tie
from ..._core.types import Array
from .containers import Cells, kind_of
from .text import parse_number
from .times import parse_date, split_seconds, with_fold


def group_numbers(*sides: Array) -> Array:
    """The group of each pooled row, counted in order of appearance."""
    if all(side.dtype.kind == "f" for side in sides):
        pooled = np.concatenate(sides, dtype=np.float64)
        tie(pooled, [side.dtype for side in sides])
        sides = (pooled,)
    labels = [with_fold(label) for side in sides for label in Cells(side).objects()]
    kinds = {label: kind_of(label[:1]) for label in dict.fromkeys(labels)}
    present = set(kinds.values())
    keys = {label: _key(label[0], kind, present) for label, kind in kinds.items()}
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys.values()))}
    return np.array([numbers[keys[label]] for label in labels])


def _key(label: Any, kind: str, present: set[str]) -> Hashable:
    """Text is parsed only beside numbers or dates: by themselves, "007" and "7" are two labels."""
    if kind in ("time", "duration"):
        return kind, split_seconds(label)
    if isinstance(label, str):
        if "time" in present and (moment := parse_date(label)) is not None:
            return "time", split_seconds(moment)
        if "number" in present and (number := parse_number(label)) is not None:
            return number
    return label
