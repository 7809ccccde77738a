"""One exact value has another share, as a default, a sentinel or a cap does."""

import math

import numpy as np

from ..._reports.report import Kind
from ..explaining import wording
from ..explaining.edit import Edit, Way
from ..explaining.laws import Law, finite, laws_of, size_of, unit_of
from ..explaining.shares import share_edit
from ..explaining.sides import two_sided
from .column import Column
from .spikes import neighbours

# A point mass has this many times the mass of its neighbours.
_STANDS_OUT = 3.0
# In a rounded column, a value with less mass than this is only one point of the grid.
_BESIDE_ROUNDING = 0.03
# Two shares are alike within so many standard errors.
_ALIKE_Z = 3.0
# Noise on a value reaches at most this share of a standard deviation.
_NOISE_REACH = 0.5
_ALL_BUT_CONSTANT = 0.9


def propose(column: Column) -> list[Edit]:
    edits = [_of_value_apart(column, value) for value in column.apart]
    edits += _of_most_excessive(column) if column.takes_events else []
    return [edit for edit in edits if edit.pvalue <= column.level]


def _of_value_apart(column: Column, value: float) -> Edit:
    variable, sides = column.variable, column.whole
    edit = share_edit(
        Kind.VALUES, variable, variable.values == value, wording.value(variable, value), sides
    )
    laws = laws_of(finite(variable.values), sides.within(~np.isnan(variable.values)))
    return edit.with_(size=size_of(*laws, column.least_unit))


def _of_most_excessive(column: Column) -> list[Edit]:
    (x, y), variable, sides = column.laws, column.variable, column.sides
    _, place, own, other = max(
        ((*_excess(a, b), a, b) for a, b in ((x, y), (y, x))), key=lambda one: one[0]
    )
    value, mass = own.values[place], own.masses[place]
    if mass * own.rows < 3 or (column.grid and mass < _BESIDE_ROUNDING):
        return []
    flags, tries = column.values == value, int(np.sum(own.masses * own.rows >= 3))
    if two_sided(sides.z(flags)) * tries > column.level or not _is_special(
        column, own, other, place
    ):
        return []
    exact = variable.values[np.argmax(flags & (sides.in_y == (own is y)))]
    held, state = variable.values == exact, wording.value(variable, exact)
    if column.grid:
        # The sample that is not rounded never has the exact value, which is no news.
        held = (column.grid.nearest(finite(variable.values)) == value) & ~np.isnan(variable.values)
        state = f"within {wording.amount(variable, column.grid.step / 2, 8)} of "
        state += wording.value(variable, float(f"{value:.14g}"))
    edit = share_edit(Kind.VALUES, variable, held, state, column.whole).among(tries)
    edit, side = edit.with_(size=column.size), "y" if own is x else "x"
    # Noise and a cap also account for where the other sample has these rows.
    both = edit.with_(accounts_for=2 * edit.information)

    if radius := _noise_radius(own, other, place, column.least_unit):
        near = np.abs(column.values - value) <= 3 * radius
        return [
            both.with_(
                sentence=f"{edit.sentence}; {side} has values near it instead",
                size=radius * mass / unit_of(x, y, column.least_unit),
                way=Way(own is y, state, any_size=True),
                undo=lambda column: column.with_value(near, value),
            )
        ]
    if sign := _capped(own, other, place):
        # Setting the rows at a cap aside would leave the other sample looking wider.
        beyond = sign * column.values > sign * value
        sentence = f"{edit.sentence}; {side} goes {wording.beyond(variable, sign > 0)} it instead"
        return [both.with_(sentence=sentence, undo=lambda column: column.with_value(beyond, value))]
    return [edit.with_(undo=lambda column: column.without(flags, state))]


def _excess(own: Law, other: Law) -> tuple[float, int]:
    """The value whose share most clearly exceeds that in the other sample, and how clearly."""
    places = np.minimum(np.searchsorted(other.values, own.values), len(other.values) - 1)
    matched = other.masses[places] * (other.values[places] == own.values)
    z = (own.masses - matched - 1 / own.rows) / np.sqrt(own.masses + matched)
    return float(z.max()), int(z.argmax())


def _is_special(column: Column, own: Law, other: Law, place: int) -> bool:
    """Whether the value differs on its own, and not as one point of a law that moved."""
    value, mass = own.values[place], own.masses[place]
    if column.is_equal_between((column.laws[0].values != value, column.laws[1].values != value)):
        return True
    stands_out = mass >= _STANDS_OUT * own.masses[neighbours(own, place)].max(initial=0)
    if stands_out and not _only_moved(column, own, place):
        return True
    # So is a value that lies between two that are about as common in both samples.
    between = other.values[0] < value < other.values[-1] and value not in other.values
    near = neighbours(own, place)
    common = other.masses @ np.isin(other.values, own.values[near]) > own.masses[near].sum() / 2
    line_explains = column.fit.exact and not column.fit.equal
    return between and common and not (line_explains and _only_moved(column, own, place))


def _only_moved(column: Column, own: Law, place: int) -> bool:
    """Whether the fitted line takes this value of one sample to as common a one of the other."""
    x, y = column.laws
    edited = x.moved(column.fit(x.values))
    own, other = (edited, y) if own is x else (y, edited)
    near = np.abs(other.values - own.values[place]) <= column.slack(y.steady.deviation) + 1e-12
    mass, match = own.masses[place], other.masses[near].max(initial=0)
    pooled = (mass * own.rows + match * other.rows) / (own.rows + other.rows)
    return (
        not column.fit.fixed and abs(mass - match) <= _ALIKE_Z * _error(pooled, own, other) + 1e-9
    )


def _error(share: float, x: Law, y: Law) -> float:
    return math.sqrt(max(share * (1 - share), 0) * (1 / x.rows + 1 / y.rows))


def _noise_radius(own: Law, other: Law, place: int, least_unit: float) -> float:
    """How near to the value the other sample has these rows, as after a little noise; or 0."""
    value, mass = own.values[place], own.masses[place]
    distances = Law.of(np.abs(other.values - value), other.masses)
    radius = float(distances.values[distances.places(mass - 2 * math.sqrt(mass / other.rows))])
    # A value in the thick of a column has as many neighbours in both samples.
    beside = own.masses @ (np.abs(own.values - value) <= radius) - mass
    # A column that is all but constant has no deviation of its own.
    deviation = min(own.steady.deviation, other.steady.deviation)
    near = radius < _NOISE_REACH * max(deviation, least_unit * (mass > _ALL_BUT_CONSTANT))
    return (
        radius
        if near and beside < other.masses @ (np.abs(other.values - value) <= radius) / 4
        else 0.0
    )


def _capped(own: Law, other: Law, place: int) -> int:
    """1 or −1 if this top or bottom value holds what the other sample has from there on; or 0."""
    value, mass = own.values[place], own.masses[place]
    sign = (place == len(own.values) - 1) - (place == 0)
    excess = mass - other.masses @ (other.values == value)
    beyond = other.masses @ (sign * other.values > sign * value)
    return (
        sign if abs(excess - beyond) < min(_ALIKE_Z * _error(mass, own, other), excess / 2) else 0
    )
