"""Random bins of rows that a permutation moves together, so that its cost stops growing with n.

Moving bins is a subgroup of moving rows, so the level stays exact. The bins are drawn afresh, and
not cut from the rows' order, on which the features may depend.
"""

from typing import NamedTuple

import numpy as np

from .._core.types import Array

# Samples of like sizes keep at least so many bins each. Fewer are quicker, and begin to cost power.
_BINS = 400
# Beside a far larger sample, whose many bins set the null, a small one needs only a few.
_LARGER_BINS, _FEWEST_BINS = 8000, 8


class Blocks(NamedTuple):
    """(blocks, length) rows, each block from one sample.

    They are permuted freely; or within their `groups`; or, if `whole`, those groups are.
    """

    rows: Array
    groups: Array | None = None
    whole: bool = False

    @property
    def units(self) -> int:
        return (
            len(np.unique(self.groups))
            if self.whole and self.groups is not None
            else len(self.rows)
        )


def row_bins(in_x: Array, rng: np.random.Generator) -> list[Blocks]:
    """Bins of one length, and the few rows that are left over."""
    sides = [np.flatnonzero(in_x), np.flatnonzero(~in_x)]
    if (length := _length(*sorted(map(len, sides)))) < 2:
        return [Blocks(np.arange(len(in_x))[:, None])]
    cut = [np.split(rng.permutation(rows), [len(rows) // length * length]) for rows in sides]
    bins, rest = (np.concatenate(parts) for parts in zip(*cut, strict=True))
    return [Blocks(rng.permutation(bins.reshape(-1, length))), Blocks(np.sort(rest)[:, None])]


def _length(smaller: int, larger: int) -> int:
    longest = min(smaller // _FEWEST_BINS, larger // _LARGER_BINS)
    if longest <= smaller // _BINS:
        return smaller // _BINS
    # Rows that are left over count for less, so the smaller sample should leave few.
    return min(range(longest, longest // 2, -1), key=lambda length: smaller % length)


def group_bins(rows: Array, in_x: Array, groups: Array, rng: np.random.Generator) -> list[Blocks]:
    """For rows whose groups lie on both sides.

    Each group is cut into sets with one row of its smaller side. Sets of one shape are stacked,
    and a stack's sets are all permuted alike.
    """
    places, fewer, smaller_is_x = places_in_groups(in_x, groups, rng)
    if (length := int(fewer.sum()) // (2 * _BINS)) < 2:
        return [Blocks(rows[:, None], groups)]
    sets = (fewer.cumsum() - fewer)[groups] + places % fewer[groups]
    sizes, by_set = np.bincount(sets), np.argsort(2 * sets + in_x, kind="stable")
    shapes, starts = (
        2 * sizes + np.repeat(smaller_is_x, fewer) * (sizes > 2),
        sizes.cumsum() - sizes,
    )
    parts = []
    for shape in np.unique(shapes):
        size = shape // 2
        members = rows[by_set[rng.permutation(starts[shapes == shape])[:, None] + np.arange(size)]]
        for some in filter(len, np.split(members, [len(members) // length * length])):
            own = min(length, len(some))
            blocks = some.reshape(-1, own, size).transpose(0, 2, 1).reshape(-1, own)
            order = rng.permutation(len(blocks))
            parts.append(Blocks(blocks[order], order // size))
    return parts


def places_in_groups(
    in_x: Array, groups: Array, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """A random place for each row among those of its group and sample.

    Also, for each group, the number of rows on its smaller side, and whether that is x.
    """
    cells = 2 * groups + in_x
    counts, mixed = (
        np.bincount(cells, minlength=2 * groups.max(initial=0) + 2),
        rng.permutation(len(cells)),
    )
    order, places = mixed[np.argsort(cells[mixed], kind="stable")], np.empty_like(cells)
    places[order] = np.arange(len(cells)) - np.repeat(counts.cumsum() - counts, counts)
    return places, counts.reshape(-1, 2).min(axis=1), counts[1::2] < counts[::2]
