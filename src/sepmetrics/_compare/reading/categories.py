"""Pooled labels as a category: its common levels, and a code for every value."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from ..._core.types import Array
from .variable import Variable

# A value that is rarer than this says nothing about which sample it is in.
_MIN_COUNT = 3
# In fewer rows, every value is rare.
_MIN_ROWS = 20
_MAX_LEVELS = 200
RARE = "a rare value"


def of_flags(column: int, name: Hashable, values: Array) -> Variable:
    codes = np.nan_to_num(values, nan=-1).astype(np.intp)
    return Variable(column, name, "category", values, ("False", "True"), codes=codes)


def of_text(column: int, name: Hashable, texts: list[str | None]) -> Variable:
    distinct = sorted({text for text in texts if text is not None})
    places: dict[str | None, int] = {text: code for code, text in enumerate(distinct)}
    codes = np.array([places.get(text, -1) for text in texts], dtype=np.intp)
    return _category(column, name, codes, distinct.__getitem__)


def of_numbers(column: int, name: Hashable, numbers: Array, text: Callable[[Any], str]) -> Variable:
    present, codes = numbers == numbers, np.full(len(numbers), -1, dtype=np.intp)
    distinct, codes[present] = np.unique(numbers[present], return_inverse=True)
    return _category(column, name, codes, lambda code: text(distinct[code]))


def number_text(number: Any) -> str:
    """As the user wrote it: 94107 and not 94107.0, and 0.1 for the float32 next to that."""
    if not isinstance(number, float) or number.is_integer():
        return str(int(number)) if number == int(number) else str(number)
    if float(short := f"{number:.15g}") == number:
        return short
    with np.errstate(over="ignore"):
        single = np.float32(number)
    return str(single) if float(single) == number else short


def never_repeats(variable: Variable) -> bool:
    """Whether no value is common enough to be a level, or each row has its own."""
    assert variable.codes is not None
    return len(variable.levels) == 1 or variable.codes.max() + 1 == len(variable.codes)


def rare_share(variable: Variable) -> float:
    """Of the values that are present, those that count as one."""
    present = variable.values[~np.isnan(variable.values)]
    return float((present == len(variable.levels) - 1).sum() / max(len(present), 1))


def are_most_values_rare(variable: Variable) -> bool:
    assert variable.codes is not None
    common = len(variable.levels) - 1
    return bool(variable.codes.max() + 1 - common > max(common, _MIN_ROWS))


def _category(column: int, name: Hashable, codes: Array, text: Callable[[int], str]) -> Variable:
    counts = np.bincount(codes[codes >= 0])
    # Ties go by value, so that the order of the rows, and with it the labels, plays no part.
    ranked = np.argsort(-counts, kind="stable")[:_MAX_LEVELS]
    common = ranked[counts[ranked] >= (_MIN_COUNT if counts.sum() >= _MIN_ROWS else 1)]
    # The last place is where the code -1 lands.
    places = np.append(np.full(len(counts), len(common)), np.nan)
    places[common] = np.arange(len(common))
    levels = (*map(text, common), RARE)
    return Variable(column, name, "category", places[codes], levels, codes=codes)
