"""Features that come line by line, each with a role. They are pooled within a line first.

A line is a column, or a projection of the rows.
"""

import enum
import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._core.types import Array
from ..combining import log_mean_exp
from ..pvalues import rank_pvalues
from .family import Statistic
from .pooling import SIGNAL, log_factors, sum_of_squares


class Role(enum.StrEnum):
    """What a feature responds to."""

    LOCATION = enum.auto()
    SPREAD = enum.auto()
    SHAPE = enum.auto()
    TAIL = enum.auto()
    VALUE = enum.auto()
    MISSING = enum.auto()


# The prior weight of each role, when one feature alone differs. Plain changes are the commonest.
_PRIOR_WEIGHTS = {
    Role.LOCATION: 8,
    Role.SPREAD: 4,
    Role.SHAPE: 2,
    Role.TAIL: 1,
    Role.VALUE: 2,
    Role.MISSING: 4,
}
# A smooth change is spread over the first so many features, as in Neyman's smooth test.
_SMOOTH_ORDERS = (2, 4, 8, 16)
# A log Bayes factor is capped here before its exponential, which float32 must hold.
_MAX_LOG_FACTOR = 50
# A shift or a spread is the plainer account, so another role must be this much clearer to win.
_PLAINNESS = {Role.LOCATION: 1.5, Role.SPREAD: 1.25}


class LineWitness(NamedTuple):
    """The clearest line; and `everywhere`, a role in which all lines together differ."""

    line: int
    everywhere: Role | None = None


class Profiles:
    """`factors` is (lines, resamples): the log Bayes factor that a line differs in any way."""

    def __init__(self, roles: Sequence[tuple[Role, ...]], z: Array) -> None:
        self._z, self.bounds = z, np.cumsum([0, *map(len, roles)])
        self.roles = np.array([role for own in roles for role in own])
        self.factors = np.array(list(map(_log_factor, np.split(z, self.bounds[1:-1]), roles)))
        self.clearest = int(self.factors[:, 0].argmax())

    @property
    def pvalues(self) -> Array:
        """Each line against the largest of all lines in a resample."""
        return rank_pvalues(self.factors[:, 0], self.factors.max(axis=0))

    @property
    def alone(self) -> Array:
        """The value of `one` if each line were the only one that differs."""
        return self.factors[:, 0] - math.log(len(self.factors))

    def one(self) -> Statistic:
        return self._statistic(log_mean_exp(self.factors))

    def some(self) -> Statistic:
        """Each of d lines differs with probability 1 / √d."""
        excess = np.expm1(np.minimum(self.factors, _MAX_LOG_FACTOR))
        return self._statistic(np.log1p(excess / math.sqrt(len(excess))).sum(axis=0))

    def each(self, role: Role) -> Statistic:
        return self._statistic(sum_of_squares(self._z[self.roles == role]), role)

    def common(self, role: Role) -> Statistic:
        """All lines change in the same direction."""
        return self._statistic(np.abs(self._z[self.roles == role].sum(axis=0)), role)

    def _statistic(self, values: Array, everywhere: Role | None = None) -> Statistic:
        return Statistic(values, lambda: LineWitness(self.clearest, everywhere))


def clearest_role(roles: Sequence[Role], z: Array) -> tuple[Role, float]:
    best = int(np.argmax(np.abs(z) * [_PLAINNESS.get(role, 1) for role in roles]))
    return roles[best], z[best]


def _log_factor(z: Array, roles: tuple[Role, ...]) -> Array:
    weights, signals = _prior(roles)
    several = (signals / (2 + 2 * signals)) @ (z * z) - np.log1p(signals).sum(axis=1)[:, None] / 2
    return log_mean_exp(np.vstack([log_factors(z), several]), weights)


@functools.cache
def _prior(roles: tuple[Role, ...]) -> tuple[Array, Array]:
    """The weights of the single features and then of the blocks; and each block's signals."""
    single = np.array([_PRIOR_WEIGHTS[role] / roles.count(role) for role in roles])
    together = np.array([role not in (Role.TAIL, Role.MISSING) for role in roles], dtype=float)
    if Role.LOCATION not in roles:
        blocks = [together * SIGNAL / math.sqrt(len(roles))]
    else:
        places = np.arange(len(roles))
        blocks = [together * (places < k) * SIGNAL / math.sqrt(k) / 2 for k in _SMOOTH_ORDERS]
    weights = np.append(single / single.sum(), np.full(len(blocks), 1 / len(blocks)))
    return weights, np.array(blocks, dtype=np.float32)
