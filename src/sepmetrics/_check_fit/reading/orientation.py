"""Refusing draws whose axes are not chains and then draws, which would seem not to fit."""

import math

import numpy as np

from ..._core.scaling import bounded
from ..._core.types import Array
from ..._resampling.autocorrelation import autocovariances

BY_CHAIN = (
    "in NumPyro use get_samples(group_by_chain=True), in ArviZ pass the whole result and not "
    "extract's, and for one chain give each array a first axis of length 1"
)
# So many columns show the order of the draws as well as all of them do.
_COLUMNS = 32
# A dependence or a difference is plain at so many standard errors.
_PLAIN = 5
# An axis of so many entries has a mean that can be taken out.
_MIN_DRAWS = 20
# Fewer chains are never taken for draws.
_MIN_STEPS = 4
# With so many times as many "chains" as "draws", the second axis may be a parameter's own.
_TALL = 10
# Real chains that short are at least this correlated from one draw to the next.
_CHAIN_LIKE = 0.3
# Interleaved walkers have a correlation at one lag that is so far above all before it.
_SPIKE, _MIN_INTERLEAVED = 0.5, 200


def check_chains(points: Array, named: bool, labelled: bool) -> None:
    """`points` is (chains, draws, d). It came as a mapping if `named`, and with axis names if
    `labelled`."""
    chains, length, dim = points.shape
    some = points[..., :: 1 + dim // _COLUMNS]
    if length >= _MIN_DRAWS and np.ptp(points[0], axis=0).any():
        _check_distinct(points)
    if chains == 1 and length >= _MIN_INTERLEAVED and (period := _period(some[0])):
        raise ValueError(
            f"x seems to interleave {period} walkers, since each row is most like the one {period} "
            "before it: pass (chains, draws, d), which in emcee is get_chain().swapaxes(0, 1)"
        )
    if labelled or chains < _MIN_STEPS:
        return
    follow = _chains_follow(some) if chains >= _MIN_DRAWS else _few_chains_follow(some)
    tall = chains >= _TALL * length > _TALL
    read = f"x was read as {chains:,} chains of {length:,} draws"
    if named and (follow or (tall and not _move_like_chains(some))):
        raise ValueError(
            f"{read}, but its first axis seems to be that of the draws. If it has no axis of "
            f"chains: {BY_CHAIN}. If the chains come second, use swapaxes(0, 1) on each array"
        )
    if follow:
        raise ValueError(
            f"{read}, but each of those follows from the one before. emcee and CmdStanPy give "
            "(draws, chains, d): pass x.swapaxes(0, 1), and likewise a score that is an array"
        )


def _check_distinct(points: Array) -> None:
    first: dict[int, int] = {}
    for chain, own in enumerate(points):
        if (twin := first.setdefault(hash(own.tobytes()), chain)) != chain:
            raise ValueError(
                f"x has identical chains, {twin} and {chain}, which would count the same draws "
                "twice: give each chain its own seed, or pass one of them"
            )


def _chains_follow(points: Array) -> bool:
    chains, length, _ = points.shape
    # Chains that were started in order, and stay in their modes, are alike only in their means.
    centred = points - points.mean(axis=1, keepdims=True) if length >= _MIN_DRAWS else points
    across, along = _neighbours(centred), _neighbours(points.swapaxes(0, 1))
    # Draws that are alike along a chain count as one in the error of `across`.
    return across > _PLAIN / math.sqrt(chains * (length if across > along else 1))


def _few_chains_follow(points: Array) -> bool:
    """As a few steps of many walkers do. By signs, so that a start in common counts for little."""
    if points.shape[1] < _MIN_DRAWS:
        return False
    signs = np.sign(points - np.median(points, axis=1, keepdims=True))
    across, along = (signs[1:] * signs[:-1]).mean(), (signs[:, 1:] * signs[:, :-1]).mean()
    return bool(across - abs(along) > max(_CHAIN_LIKE, _PLAIN / math.sqrt(signs[1:, :, 0].size)))


def _neighbours(points: Array) -> float:
    """The largest correlation of neighbours on the first axis, in a column or in its square."""
    if len(points) < 2:
        return 0.0
    values = bounded(points - points.mean(axis=(0, 1)), axis=(0, 1))
    values = np.concatenate([values, values**2], axis=2)
    # Chains that leave one start together are alike at each draw, and yet independent.
    many = len(points) >= _MIN_DRAWS
    values -= values.mean(axis=0 if many else (0, 1))
    squares = (values**2).mean(axis=(0, 1))
    # Taking out the mean of k independent values leaves them a correlation of −1 / (k − 1).
    products = (values[1:] * values[:-1]).mean(axis=(0, 1)) + many * squares / (len(points) - 1)
    return float(np.abs(products / (squares + 1e-300)).max())


def _move_like_chains(points: Array) -> bool:
    """Whether steps are short beside the spread, and differ more than their mean does from 0."""
    steps = np.diff(points, axis=1)
    spreads = steps.std(axis=0)
    short = (spreads**2).mean(axis=0) < 2 * (1 - _CHAIN_LIKE) * points.var(axis=0).mean(axis=0)
    return bool(short.any() and (np.abs(steps.mean(axis=0)) <= 2 * spreads).all())


def _period(points: Array) -> int | None:
    values = bounded(points - points.mean(axis=0), axis=0)
    covariances = np.abs(autocovariances((values - values.mean(axis=0)).T)[: len(values) // 4])
    rises = covariances[2:] - np.maximum.accumulate(covariances[1:-1])
    return int(rises.argmax()) + 2 if rises.max() > _SPIKE * covariances[0] else None
