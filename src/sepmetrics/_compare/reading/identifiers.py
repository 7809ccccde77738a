"""Whether a pooled column of numbers names its rows instead of measuring them."""

import re
from collections.abc import Hashable

import numpy as np

from ..._core.types import Array

# Pooled, an identifier that both samples use has half as many values as rows. A lower share
# forgives more repeated rows, and mistakes more codes of shops or classes for identifiers.
_DISTINCT_SHARE = 0.4
# With fewer values, a `key` may be one of music, and a `no` a count.
_MIN_VALUES = 20
# A shorter run from 0 or 1 may be of ages, percentages or ranks.
_MIN_RUN = 128

_THINGS = (
    "row|record|line|serial|order|invoice|ticket|account|customer|user|patient|subject|sample"
    "|case|item|transaction|phone"
)
# These match a name's words, in lower case and joined by spaces.
_ID = re.compile(rf"(.* )?(id|uid|uuid|guid)|({_THINGS})id|index|idx|level 0|unnamed 0( \d+)?")
_KEY = re.compile(rf"(.* )?key|.* (no|nr)|row|serial|(.* )?({_THINGS}) ?(index|idx|number|num|no)")
_MEASURE = re.compile(
    r"\b(rank|ranking|age|count|price|score|year|month|week|day|hour|minute|second|time)s?\b"
)
_STORED_INDEX = re.compile(r"__index_level_\d+__")


def words(name: Hashable) -> str:
    """`orderNo`, `Order No.` and `order_no` are all "order no"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name) if isinstance(name, str) else ""
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def is_stored_index(name: Hashable) -> bool:
    """Arrow and Parquet keep a pandas index as a column, which it never was."""
    return isinstance(name, str) and bool(_STORED_INDEX.fullmatch(name))


def is_identifier_name(name: Hashable) -> bool:
    return any(pattern.fullmatch(words(name)) for pattern in (_ID, _KEY))


def is_identifier(name: Hashable, numbers: Array) -> bool:
    """Whole numbers that seldom repeat under an identifier's name, or that count the rows."""
    if not isinstance(name, str):
        return False
    called = words(name)
    if not is_identifier_name(name):
        return not _MEASURE.search(called) and _counts_the_rows(numbers)
    present = numbers[numbers == numbers]
    if not len(present) or not _are_whole(present):
        return False
    counts = np.unique(present, return_counts=True)[1]
    if len(counts) < _MIN_VALUES:
        return bool(_ID.fullmatch(called)) and counts.max() <= 2
    return len(counts) >= _DISTINCT_SHARE * len(present)


def _counts_the_rows(numbers: Array) -> bool:
    """One run from 0 or 1, or two of them: each number twice, up to the shorter run's end."""
    first, last = numbers.min(), numbers.max()
    if first not in (0, 1) or not _MIN_RUN <= last <= len(numbers) or not _are_whole(numbers):
        return False
    counts = np.bincount(numbers.astype(np.intp))[int(first) :]
    return bool(counts[0] <= 2 and (np.diff(counts) <= 0).all())


def _are_whole(numbers: Array) -> bool:
    return numbers.dtype.kind != "f" or bool((numbers == np.rint(numbers)).all())
