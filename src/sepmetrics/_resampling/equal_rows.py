"""Finding equal rows, and telling whether they may have met by chance."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from .._core.threads import TILE_SIZE
from .._core.types import Array

# A table is discrete if shuffling each column on its own leaves this share of its repeats.
_BY_CHANCE = 0.8
# From so many values, a column is continuous unless they lie on a grid: the smaller half of their
# gaps are multiples of the least one, up to so many times it and to within this share of it.
_FEW_VALUES, _GRID_STEPS, _OFF_GRID = 10, 10, 0.1
# Rows also meet by chance if their neighbours on a grid account for this share of the equal pairs.
_AS_NEIGHBOURS = 0.7


def row_keys(columns: Iterable[Array], count: int) -> Array:
    """A 64-bit hash of each row. A row that is already known to be unique is read no further."""
    keys, rows = np.zeros(count, dtype=np.uint64), np.arange(count)
    unread, read = iter(columns), 0
    # As many columns again as were read, within a tile.
    while len(rows) and (some := list(islice(unread, 1 + min(read, TILE_SIZE // len(rows))))):
        keys[rows] += _hashed([column[rows] for column in some], read)
        read += len(some)
        # Sorting costs more than a column, so it waits until the columns read have doubled.
        if read.bit_length() > (read - len(some)).bit_length():
            _, sets, sizes = np.unique(keys[rows], return_inverse=True, return_counts=True)
            rows = rows[sizes[sets] > 1]
    return keys


def _hashed(columns: Sequence[Array], first: int) -> Array:
    """The part of each row's key that comes from these columns, which start at that place."""
    # Adding 0 gives −0 the bits of 0.
    values = np.array(columns, dtype=np.float64) + 0.0
    bits = np.where(np.isnan(values), np.nan, values).view(np.uint64)
    places = np.arange(first, first + len(columns), dtype=np.uint64)
    return _mixed(bits ^ _mixed(places)[:, None]).sum(axis=0)


def _mixed(keys: Array) -> Array:
    """One step of the generator SplitMix64, in which every bit moves all the others."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys


def is_discrete(columns: Sequence[Array], rows: Array, distinct: int) -> bool:
    """Whether these rows repeat about as much when each column is shuffled on its own."""
    if distinct > _FEW_VALUES and any(_is_continuous(column[rows]) for column in columns):
        return False
    # The seed is fixed, since whether a table is discrete should not vary between calls.
    rng = np.random.default_rng(0)
    keys = row_keys((column[rng.permutation(rows)] for column in columns), len(rows))
    return len(rows) - len(np.unique(keys)) >= _BY_CHANCE * (len(rows) - distinct)


def _is_continuous(values: Array) -> bool:
    """Such values never meet by chance, although shuffling keeps their copies."""
    gaps = np.diff(np.unique(values[np.isfinite(values)]) / 2)
    if len(gaps) < _FEW_VALUES:
        return False
    if gaps.min() < np.median(gaps) / _GRID_STEPS:
        return True
    steps = gaps[gaps <= np.median(gaps)] / gaps.min()
    return bool(np.abs(steps - np.rint(steps)).max() > _OFF_GRID)


def has_neighbours(columns: Sequence[Array], rows: Array, sizes: Array) -> bool:
    """Whether these distinct rows, of these sizes, lie one step apart about as often as they meet.

    By chance, a pair falls in one cell of a grid half as often as in adjacent cells, while copying
    adds only the first. Unlike shuffling, this holds for columns that are related or partly tied.
    """
    needed = _AS_NEIGHBOURS * np.sum(sizes * (sizes - 1.0))
    # Neighbours differ in one column, so they agree on the odd columns or on the even ones.
    near = np.zeros(len(rows), dtype=bool)
    for half in (columns[::2], columns[1::2]):
        keys = row_keys((column[rows] for column in half), len(rows))
        _, sets, counts = np.unique(keys, return_inverse=True, return_counts=True)
        near |= counts[sets] > 1
    rows, sizes = rows[near], sizes[near]
    if not len(rows):
        return False
    whole = sum(_hashed([column[rows]], place) for place, column in enumerate(columns))
    for place, column in enumerate(columns):
        rest = whole - _hashed([column[rows]], place)
        order = np.lexsort((column[rows], rest))
        gaps = np.diff(column[rows[order]] / 2)
        beside = (np.diff(rest[order]) == 0) & np.isfinite(gaps) & (gaps > 0)
        # The grid's step is the gap that most pairs have, to within a percent.
        steps = np.unique(np.rint(100 * np.log(gaps[beside])), return_inverse=True)[1]
        pairs = (sizes[order[1:]] * sizes[order[:-1]])[beside]
        if np.bincount(steps, pairs).max(initial=0) >= needed:
            return True
    return False
