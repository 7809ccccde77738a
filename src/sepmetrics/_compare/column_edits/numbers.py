"""The edits of a numeric column. Each one that holds is undone, and the rest are tried again."""

import math
from collections.abc import Callable

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import called
from ..._reports.views import View
from ..explaining import panels, wording
from ..explaining.claims import Claim, Way, share_of
from ..explaining.laws import Law, finite, laws_of, size_of, unit_of, wasserstein, without_strays
from ..explaining.sides import Sides, two_sided
from ..reading.variable import Variable
from .affine import AffineFit, Edit, applied
from .lines import centred_ranks, edit_claim, matched_claim, tamed
from .rounding import Grid, coarser_grid
from .shapes import shape_claim
from .shares import share_claim
from .spikes import neighbours, sentinels

# Special values and stretches outside the other's range that one column may have.
_MAX_STEPS = 3
# A special value has this many times the mass of its neighbours.
_STANDS_OUT = 3.0
# In a rounded column, a value with less mass than this is only one point of the grid.
_BESIDE_ROUNDING = 0.03
# After a fitted edit, a value is known to so many widths over √rows.
_SLACK = 6.0
# Rows outside a range are put down to an edit that leaves under this share of them outside.
_STILL_OUTSIDE = 0.3
# A shape that is left after an edit is reported from this share of the edit's size, or this size.
_LEFT_OVER, _LARGE_SHAPE = 0.25, 0.2
# From this ratio of scales, a sample that is rounded on the other's grid would lose its shape.
_OTHER_UNITS = 1.6
# Further digits of a point of a grid come from the arithmetic.
_GRID_DIGITS = 14
# A cap has the other sample's share beyond it, within so many standard errors.
_CAP_Z = 3.0


class NumberEdits:
    """`claims` at some level, and `cleaned`: the values, rounded alike, less those set aside.

    `sides` has no missing rows. `least_unit` is for a column that is constant in a sample.
    """

    def __init__(self, variable: Variable, sides: Sides, level: float, least_unit: float) -> None:
        self._variable, self._present, self._sides = variable, sides, sides
        self._level, self._least, self._name = level, least_unit, called(variable.name)
        self._values = finite(variable.values)
        self._x, self._y = laws_of(self._values, sides)
        self.claims: list[Claim] = []
        self._grid: Grid | None = None
        self._set_aside: list[str] = []
        self._infinite()
        self._sentinels()
        if self._x.rows and self._y.rows and (grid := coarser_grid(self._x, self._y)):
            self._rounding(grid)
        for _ in range(_MAX_STEPS + 1):
            if not self._x.rows or not self._y.rows:
                break
            fit = self._fit(self._x, self._y)
            if len(self.claims) >= _MAX_STEPS or not (self._special(fit) or self._outside(fit)):
                self._smooth(fit)
                break

    @property
    def cleaned(self) -> Array:
        return np.where(self._sides.weights > 0, self._values, np.nan)

    def _fit(self, x: Law, y: Law) -> AffineFit:
        noise, sides = 1.0, self._sides
        if sides.units is not None:
            ranks = (x.cdf(self._values), y.cdf(self._values))
            error = sides.error(np.where(sides.in_y, ranks[1], ranks[0]))
            noise = max(12 * error**2 / (1 / sides.rows[0] + 1 / sides.rows[1]), 1e-6)
        return AffineFit(x, y, noise, self._variable.kind != "time")

    def _undo(self, claim: Claim, values: Array, sides: Sides) -> bool:
        self.claims.append(claim)
        self._go_on_with(values, sides)
        return True

    def _go_on_with(self, values: Array, sides: Sides) -> None:
        self._values, self._sides = values, sides
        self._x, self._y = laws_of(values, sides)

    def _infinite(self) -> None:
        """No edit moves an infinite entry, so only its share can differ."""
        if np.isinf(self._variable.values).any():
            self._compare_only_shares([math.inf, -math.inf])

    def _sentinels(self) -> None:
        """Left among the other values, one would inflate every standard deviation."""
        if values := sentinels(self._x, self._y):
            self._compare_only_shares(values)
            self._set_aside += [wording.value(self._variable, value) for value in values]

    def _compare_only_shares(self, values: list[float]) -> None:
        variable, size = self._variable, size_of(self._x, self._y, self._least)
        for value in values:
            if (flags := (variable.values == value) & (self._present.weights > 0)).any():
                state = wording.value(variable, value)
                claim = share_claim(Kind.VALUES, variable, flags, state, self._present)
                self.claims += [claim.with_(size=size)] * (claim.pvalue <= self._level)
                self._go_on_with(self._values, self._sides.within(~flags))

    def _alone_explains(self, fit: AffineFit, kept: Callable[[Array], Array]) -> bool:
        """Whether the laws are equal on the values that are kept, and no edit makes them so."""
        x, y = (law.where(kept(law.values)) for law in (self._x, self._y))
        enough = min(x.rows / self._x.rows, y.rows / self._y.rows) > 0.25
        return enough and not fit.exact and self._fit(x, y).equal

    def _rounding(self, grid: Grid) -> None:
        variable, sides, values = self._variable, self._sides, self._values
        on_grid = grid.holds(values)
        if (pvalue := two_sided(z := sides.z(on_grid))) > self._level:
            return
        finer, (own, other) = sides.in_y == (z < 0), "yx" if z > 0 else "xy"
        rounded, unit = grid.nearest(values), unit_of(self._x, self._y)
        fit = self._fit(self._x, self._y)
        scaled = max(fit.slope, 1 / fit.slope) > _OTHER_UNITS and fit.explains
        if scaled and not self._fit(*laws_of(rounded, sides)).equal:
            there, back = (fit, fit.inverse) if z > 0 else (fit.inverse, fit)
            rounded = np.where(finer, back(grid.nearest(there(values))), values)
            unit = (self._x if z > 0 else self._y).steady.deviation
        moved = np.abs(rounded - values) @ (sides.weights * finer) / (sides.weights @ finer)
        step = wording.amount(variable, grid.step)
        label = f"{self._name}: distance from the grid, in steps"
        claim = Claim(
            Kind.ROUNDING,
            (variable,),
            pvalue,
            min(moved / unit, size_of(self._x, self._y)),
            grid.step,
            (grid.step, grid.step),
            f"{self._name} is rounded to steps of {step} in {own}, and not in {other}",
            lambda: on_grid * math.copysign(1, z),
            lambda: (View(label, panels.by_side(grid.offsets(values), sides)),),
            Way(z > 0),
        )
        self._grid = grid
        self._undo(claim, rounded, sides)

    def _special(self, fit: AffineFit) -> bool:
        """One exact value with another share, such as a default."""
        found = [
            (*_most_excessive(a, b), a, b) for a, b in ((self._x, self._y), (self._y, self._x))
        ]
        _, place, own, other = max(found, key=lambda one: one[0])
        value, mass = own.values[place], own.masses[place]
        if mass * own.rows < 3 or (self._grid and mass < _BESIDE_ROUNDING):
            return False
        flags, variable = self._values == value, self._variable
        exact = variable.values[np.argmax(flags & (self._sides.in_y == (own is self._y)))]
        tries = int(np.count_nonzero(own.masses * own.rows >= 3))
        held, state = variable.values == exact, wording.value(variable, exact)
        if self._grid:
            # The sample that is not rounded never has the exact value, which is no news.
            held = self._grid.nearest(finite(variable.values)) == value
            state = f"about {wording.value(variable, float(f'{value:.{_GRID_DIGITS}g}'))}"
        claim = share_claim(Kind.VALUES, variable, held, state, self._present)
        if max(claim.pvalue, two_sided(self._sides.z(flags))) * tries > self._level:
            return False
        stands_out = mass >= _STANDS_OUT * own.masses[neighbours(own, place)].max(initial=0)
        special = stands_out and not self._only_moved(fit, own, place)
        # So is one that lies between values that the samples have in common.
        between = other.values[0] < value < other.values[-1] and value not in other.values
        special |= between and own.masses @ np.isin(own.values, other.values) > 0.7 * (1 - mass)
        # Multiplied counts have their zeros in common, and the edit accounts for the rest.
        special &= not (fit.exact and not fit.equal and self._only_moved(fit, own, place))
        if not special and not self._alone_explains(fit, lambda values: values != value):
            return False
        # The other sample may have these rows near the value, as after a little noise.
        distances = Law.of(np.abs(other.values - value), other.masses)
        radius = float(distances.values[distances.places(mass - 2 * math.sqrt(mass / other.rows))])
        claim = claim.among(tries).with_(size=size_of(self._x, self._y, self._least))
        if 0 < radius < max(own.steady.deviation, self._least) / 20:
            near = (np.abs(self._values - value) <= 3 * radius) & (
                self._sides.in_y == (own is self._x)
            )
            reach = wording.amount(variable, radius)
            side = "y" if own is self._x else "x"
            sentence = f"{claim.sentence}; as much of {side} is within {reach} of it"
            size = radius * mass / unit_of(self._x, self._y, self._least)
            claim = claim.with_(
                sentence=sentence, size=size, way=Way(own is self._y, state, noisy=True)
            )
            return self._undo(claim, np.where(near, value, self._values), self._sides)
        if sign := _capped(own, other, place):
            # Setting the rows at a cap aside would leave the other sample looking wider.
            side, beyond = "y" if own is self._x else "x", wording.beyond(variable, sign > 0)
            claim = claim.with_(
                sentence=f"{claim.sentence}; as much of {side} is there or {beyond}"
            )
            capped = np.where(sign * self._values > sign * value, value, self._values)
            return self._undo(claim, capped, self._sides)
        self._set_aside.append(state)
        return self._undo(claim, self._values, self._sides.within(~flags))

    def _only_moved(self, fit: AffineFit, own: Law, place: int) -> bool:
        """Whether the edit takes this value of one sample to as common a one of the other."""
        edited = self._x.moved(fit(self._x.values))
        own, other = (edited, self._y) if own is self._x else (self._y, edited)
        slack = _SLACK * self._y.steady.deviation / math.sqrt(min(own.rows, other.rows))
        mass = own.masses[place]
        match = other.masses[np.abs(other.values - own.values[place]) <= slack + 1e-12].max(
            initial=0
        )
        pooled = (mass * own.rows + match * other.rows) / (own.rows + other.rows)
        error = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / own.rows + 1 / other.rows))
        return not fit.fixed and abs(mass - match) <= 3 * error + 1e-9

    def _outside(self, fit: AffineFit) -> bool:
        """Rows of one sample beyond the range of the other."""
        x, y, edited = self._x, self._y, self._x.moved(fit(self._x.values))
        slack = _SLACK * y.width / math.sqrt(min(x.rows, y.rows))
        for share, in_y, above in sorted(stretches_outside(x, y), reverse=True):
            own, other = (y, x) if in_y else (x, y)
            sign, edge = (1, other.values[-1]) if above else (-1, other.values[0])
            flags = sign * self._values > sign * edge
            raw = sign * self._variable.values > sign * edge
            if not share or min(self._present.means(raw)) > 0:
                continue
            if (pvalue := 2 * self._sides.one_sided_pvalue(flags)) > self._level:
                continue
            left = _share_beyond(*((y, edited) if in_y else (edited, y)), above, slack)

            def inside(values: Array, sign: int = sign, edge: float = edge) -> Array:
                return sign * values <= sign * edge

            if (
                left > _STILL_OUTSIDE * share
                or not fit.explains
                or self._alone_explains(fit, inside)
            ):
                nearest = sign * (sign * own.values[~inside(own.values)]).min()
                cut = _outward(self._variable, edge, nearest)
                raw = sign * self._variable.values > sign * cut
                where = (
                    f"{wording.beyond(self._variable, above)} {wording.value(self._variable, cut)}"
                )
                self._set_aside.append(where)
                claim = self._outside_claim(raw, above, cut, where, pvalue)
                return self._undo(claim, self._values, self._sides.within(~flags))
        return False

    def _outside_claim(
        self, flags: Array, above: bool, cut: float, where: str, pvalue: float
    ) -> Claim:
        variable, sides = self._variable, self._present
        sign = math.copysign(1, sides.gap(flags))
        return Claim(
            Kind.OUTSIDE,
            (variable,),
            pvalue,
            size_of(self._x, self._y, self._least),
            *share_of(flags, sides),
            f"{self._name} is {where} {wording.in_one_side(flags, sides)}",
            lambda: sign * (flags + centred_ranks(variable.values) * (0.1 if above else -0.1)),
            lambda: (panels.histogram(variable, sides, [cut]),),
            Way(sign > 0, wording.beyond(variable, above)),
            lambda rows: rows.within(~flags),
        )

    def _smooth(self, fit: AffineFit) -> None:
        """A shift, a factor or a spread; and a shape for what they leave."""
        if self._sides.matched and fit.equal:
            claim = matched_claim(self._variable, self._values, self._sides)
            if claim.pvalue <= self._level:
                self.claims.append(claim)
                return
        # Quantiles say little of a column that is nearly constant, so the whole laws must agree.
        x, y = map(tamed, without_strays(self._x, self._y))
        helps = fit.spikes or wasserstein(x.moved(fit(x.values)), y) < wasserstein(x, y)
        edits = (
            [self._edit_claim(fit, edit) for edit in fit.edits] if fit.explains and helps else []
        )
        edits = [claim for claim in edits if claim.pvalue <= self._level]
        self.claims += edits
        if edits and fit.exact:
            return
        values = self._values
        if edits:
            stays = self._sides.in_y | np.isin(values, fit.fixed)
            values = np.where(stays, values, fit(values))
        shape = shape_claim(self._variable, values, self._sides, None if edits else self._present)
        least = min(_LEFT_OVER * max((claim.size for claim in edits), default=0), _LARGE_SHAPE)
        if shape.pvalue <= self._level and shape.size >= least:
            self.claims.append(shape)

    def _edit_claim(self, fit: AffineFit, edit: Edit) -> Claim:
        variable, sides, values = self._variable, self._sides, self._values
        spikes = np.zeros(len(values), dtype=bool)
        for pair in fit.spikes:
            spikes |= values == np.where(sides.in_y, pair[1], pair[0])
        fixed = [value for value in fit.fixed if fit(np.array(value)) != value]
        x, y = map(tamed, without_strays(self._x, self._y))
        edited = x.moved(applied([other for other in fit.edits if other is not edit], x.values))
        unit = unit_of(x, y, self._least)
        size = wasserstein(edited, y) / unit
        if fixed:
            # The size is that of the whole column, but the sentence is about the rows that moved.
            x, y = (tamed(law.where(~np.isin(law.values, fixed))) for law in (self._x, self._y))
            unit = unit_of(x, y, self._least)
        claim = edit_claim(
            variable,
            edit.kind,
            edit.estimate,
            fit.influence(edit, values, sides),
            sides.within(~spikes),
            edited,
            size,
            unit,
        )
        # Findings are listed by size, so each must say for itself which rows it leaves out.
        aside = self._set_aside + [wording.value(variable, value) for value in fixed]
        if not aside and sides is self._present:
            return claim
        state = f"not {' or '.join(aside)}" if aside else "finite"
        return claim.with_(
            sentence=f"{claim.sentence}, where it is {state}", aside=f", where they are {state}"
        )


def stretches_outside(x: Law, y: Law) -> list[tuple[float, bool, bool]]:
    """(share, whether it is of y, whether it is above the other's range)."""
    return [
        (_share_beyond(own, other, above, 0.0), own is y, above)
        for own, other in ((y, x), (x, y))
        for above in (True, False)
    ]


def _share_beyond(own: Law, other: Law, above: bool, slack: float) -> float:
    if above:
        return float(own.masses[own.values > other.values[-1] + slack].sum())
    return float(own.masses[own.values < other.values[0] - slack].sum())


def _capped(own: Law, other: Law, place: int) -> int:
    """1 or −1 if this top or bottom value holds what the other sample has from there on; or 0."""
    value, mass = own.values[place], own.masses[place]
    sign = (place == len(own.values) - 1) - (place == 0)
    excess = mass - other.masses @ (other.values == value)
    beyond = other.masses @ (sign * other.values > sign * value)
    error = math.sqrt(mass * max(1 - mass, 0) * (1 / own.rows + 1 / other.rows))
    return sign if abs(excess - beyond) < min(_CAP_Z * error, excess / 2) else 0


def _outward(variable: Variable, edge: float, nearest: float) -> float:
    """A short number from the edge of one sample towards the nearest value beyond it."""
    if variable.kind == "number" and edge:
        # Close to the edge, so that the sentence also tells where that sample ends.
        nearest = float(np.clip(nearest, edge - abs(edge) / 10, edge + abs(edge) / 10))
    return wording.cut_between(variable, edge, nearest)


def _most_excessive(own: Law, other: Law) -> tuple[float, int]:
    """The value whose share most clearly exceeds that in the other sample, and how clearly."""
    places = np.minimum(np.searchsorted(other.values, own.values), len(other.values) - 1)
    matched = other.masses[places] * (other.values[places] == own.values)
    z = (own.masses - matched - 1 / own.rows) / np.sqrt(own.masses + matched)
    return float(z.max()), int(z.argmax())
