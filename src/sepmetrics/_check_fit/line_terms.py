"""The Stein terms along some lines, as the features of a family."""

from collections.abc import Sequence
from dataclasses import replace

from .._core.threads import spans
from .._core.types import Array
from .._resampling.battery.family import Fitted, Statistic, Sums
from .._resampling.battery.profiles import Profiles, Role
from .stein_terms import ROLES, Lines

# Lines whose terms are held at once: more use BLAS better, and fewer stay in cache.
_PART = 64
# A small bias in every parameter is a common fault, and one that a plain kernel test sees well.
_LOCATION_WEIGHT = 2.0


class LineTerms(Fitted):
    """`signed` says that the lines' orientations mean something. `profiles` comes with the sums."""

    profiles: Profiles

    def __init__(self, lines: Lines, signed: bool = False) -> None:
        self.lines, self._signed, self._count = lines, signed, lines.normals.shape[1]

    def parts(self) -> Sequence[Fitted]:
        return [LineTerms(self.lines.take(span)) for span in spans(self._count, _PART)]

    def features(self, rows: Array) -> Array:
        return self.block_sums(rows[:, None])

    def block_sums(self, blocks: Array) -> Array:
        terms = self.lines.terms(blocks.ravel()).reshape(len(ROLES), *blocks.shape, -1)
        return terms.sum(axis=2, dtype="float64").transpose(1, 2, 0).reshape(len(blocks), -1)

    def statistics(self, sums: Sums) -> list[Statistic]:
        self.profiles = profiles = Profiles([ROLES] * self._count, sums.z)
        if self._count == 1:
            return [profiles.one(), profiles.each(Role.LOCATION)]
        common = (Role.LOCATION, Role.SPREAD) if self._signed else (Role.SPREAD,)
        return [
            *(profiles.one(), profiles.some()),
            replace(profiles.each(Role.LOCATION), weight=_LOCATION_WEIGHT),
            *map(profiles.each, (Role.SPREAD, Role.SHAPE)),
            *map(profiles.common, common),
        ]
