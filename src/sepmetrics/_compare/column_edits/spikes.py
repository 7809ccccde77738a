"""Single values that both samples hold apart from the rest, such as zeros or a sentinel.

Interpolated quantiles would smear them, so a line is fitted without them.
"""

import numpy as np

from ..explaining.laws import Law

# A spike has this mass, and this many times that of its neighbours.
_MASS, _OVER_NEIGHBOURS = 0.08, 4.0
# A point of a coarse grid may be as heavy. A spike is also this near to a neighbour, in standard
# deviations, or has this many times the mass of any other value.
_GAP, _OVER_ALL = 0.05, 10.0
# Among fewer values, a far one is a level like any other.
_FEWEST_VALUES = 5


def sentinels(x: Law, y: Law) -> list[float]:
    """Values that recur in both samples, and lie further from the rest than the rest are wide."""
    return sorted(_far_ends(x) & _far_ends(y))


def without_spikes(x: Law, y: Law) -> tuple[Law, Law, list[tuple[float, float]]]:
    """The laws without any spike that both have at the same level; and its value in each."""
    pairs = set()
    for own, other in ((x, y), (y, x)):
        for place in np.flatnonzero(own.masses >= _MASS).tolist():
            match = int(other.places(own.levels[place]))
            if _is_a_spike(own, place) and other.masses[match] > own.masses[place] / 2:
                pair = own.values[place], other.values[match]
                pairs.add(pair if own is x else pair[::-1])
    spikes = sorted(pairs)
    rest = [law.where(~np.isin(law.values, [s[i] for s in spikes])) for i, law in enumerate((x, y))]
    return (rest[0], rest[1], spikes) if min(len(law.values) for law in rest) > 1 else (x, y, [])


def neighbours(law: Law, place: int) -> list[int]:
    return [near for near in (place - 1, place + 1) if 0 <= near < len(law.values)]


def _is_a_spike(law: Law, place: int) -> bool:
    near, mass = neighbours(law, place), law.masses[place]
    if not near or mass < _OVER_NEIGHBOURS * law.masses[near].max():
        return False
    return bool(
        mass > 0.5
        or np.abs(law.values[near] - law.values[place]).min() < _GAP * law.steady.deviation
        or mass >= _OVER_ALL * np.delete(law.masses, place).max()
    )


def _far_ends(law: Law) -> set[float]:
    if len(law.values) < _FEWEST_VALUES:
        return set()
    ends = set()
    for places in ([0, 1, -1], [-1, -2, 0]):
        end, near, far = law.values[places]
        if abs(end - near) > abs(near - far) and round(law.masses[places[0]] * law.rows) > 1:
            ends.add(float(end))
    return ends
