"""Cutting chains into blocks of draws that are nearly independent."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._core.types import Array
from .._resampling.autocorrelation import autocorrelation_time
from .._resampling.equal_rows import row_keys
from .._resampling.repeats import Repeats
from .slow_parts import memory

MIN_EFFECTIVE_SIZE = 36
# A block spans so many autocorrelation times: the most that still leaves enough blocks.
_SHORTEST, _LONGEST, _WANTED_BLOCKS, _MAX_BLOCKS = 3, 10, 32, 512
# With fewer blocks, no pattern of signs would be rare enough to reject at a level of 0.01.
MIN_BLOCKS = 8
# Draws that seem independent may still be a little correlated.
_INDEPENDENT_LENGTHS = (2, 4)
# In a chain of fewer autocorrelation times than this, their estimate is much too low.
_MIN_TIMES = 10
# At most this share of a block is left out. More would cost power, and less the level.
_MAX_GAP = 0.25
# Copies that lie apart matter from this share of the draws. Chains with one start have a few.
_COPIES = 0.02


@dataclass(frozen=True)
class ChainBlocks:
    """`rows` is (chains, blocks, length): the draws in each block.

    `time` is the autocorrelation time of the slowest column, by its first lags.
    """

    rows: Array
    effective_size: int
    time: float

    def means(self, terms: Array) -> tuple[Array, Array]:
        """Of (draws, k) terms: the mean over the blocks, and its standard error."""
        means = terms[np.concatenate(self.rows)].mean(axis=1)
        return means.mean(axis=0), means.std(axis=0, ddof=1) / math.sqrt(len(means))


def chain_blocks(points: Array, scores: Array, chains: int, advice: str = "") -> ChainBlocks:
    """Copies of a draw, as resampling leaves them, are put side by side and so share a block.

    `advice` ends the message if the chains are too short.
    """
    size, columns = len(points), list(points.T)
    distinct = len(np.unique(row_keys(columns, size)))
    copied = f". Only {distinct:,} of its draws are distinct, and more copies of them will not help"
    if distinct < min(MIN_EFFECTIVE_SIZE, size):
        raise ValueError(
            f"x is too short, or too stuck, to judge: its effective size is about {distinct}, and "
            f"at least {MIN_EFFECTIVE_SIZE} is needed{copied * (distinct > 1)}"
        )
    if repeats := Repeats.of(columns, np.zeros(size, bool), one_sample=True):
        firsts = repeats.sets
        if np.mean((firsts != np.arange(size)) & (firsts != np.roll(firsts, 1))) > _COPIES:
            order = np.argsort(firsts, kind="stable")
            blocks = _in_order(points[order], scores[order], 1, copied)
            return replace(blocks, rows=order[blocks.rows])
    return _in_order(points, scores, chains, advice)


def _in_order(points: Array, scores: Array, chains: int, advice: str) -> ChainBlocks:
    size, length = len(points), len(points) // chains
    # A constant score must be exactly 0, or the rounding of its mean would look like a trend.
    scores = scores - scores[0]
    columns = (np.reshape(own, (2, chains, length)) for own in zip(points.T, scores.T, strict=True))
    time = autocorrelation_time(columns, points.shape[1]) if length >= _MIN_TIMES else math.inf
    rows = np.arange(size).reshape(chains, length)
    if length < _MIN_TIMES * time:
        if chains < MIN_EFFECTIVE_SIZE:
            raise _too_short(chains, length, min(time, length), _MIN_TIMES * chains, advice)
        if not np.ptp(points, axis=0).all():
            raise ValueError("x has a parameter that is the same in every draw: leave it out")
        # Many short chains are independent of each other, however slowly they move.
        return ChainBlocks(rows[:, None], chains, length)
    if size < MIN_EFFECTIVE_SIZE * time:
        raise _too_short(chains, length, time, 0, advice)
    slowest, reach = memory(points.reshape(chains, length, -1), time)
    lengths = (_SHORTEST * reach, _LONGEST * reach) if reach > 1 else _INDEPENDENT_LENGTHS
    span = max(np.clip(size / _WANTED_BLOCKS, *lengths), size / _MAX_BLOCKS)
    count = max(math.ceil(MIN_BLOCKS / chains), int(length / span))
    span = length // count
    # The end of each block is left out, since it is correlated with the start of the next.
    gap = round(min(reach, span * _MAX_GAP)) if reach > 1 and count > 1 else 0
    blocks = rows[:, : count * span].reshape(chains, count, span)[..., : span - gap]
    return ChainBlocks(blocks, int(size / slowest), time)


def _too_short(chains: int, length: int, time: float, needed: int, advice: str) -> ValueError:
    needed = max(needed, MIN_EFFECTIVE_SIZE)
    return ValueError(
        f"x is too short, or too stuck, to judge: its effective size is about "
        f"{chains * length / time:.0f}, and at least {needed} is needed. It was read as {chains} "
        f"chain(s) of {length:,} draws. Run at least {needed * time / chains:,.0f} draws in each, "
        f"and drop the warm-up{advice}"
    )
