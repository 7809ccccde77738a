"""A column's values, amounts and shares as text that is exact and short."""

import datetime
import math

import numpy as np

from ..._core.types import Array
from ..._reports.sentences import NAME_CHARACTERS, percents, shortened
from ..reading.categories import number_text
from ..reading.times import EPOCH
from ..reading.variable import Variable
from .sides import Sides

DURATIONS = {
    "years": 31_557_600,
    "days": 86_400,
    "hours": 3600,
    "minutes": 60,
    "seconds": 1,
    "milliseconds": 1e-3,
    "microseconds": 1e-6,
}
# Python's dates span the years 1 to 9999. These seconds do too, less a day for any zone.
_FIRST_DATE, _LAST_DATE = -62_135_510_400, 253_402_214_400


def shares(flags: Array, sides: Sides) -> str:
    x, y = percents(*sides.means(flags))
    return f"{y} of y, against {x} of x"


def in_one_side(flags: Array, sides: Sides) -> str:
    x, y = sides.means(flags)
    own, other = "yx" if y > x else "xy"
    return f"in {percents(max(x, y))[0]} of {own}, and never in {other}"


def value(variable: Variable, number: float) -> str:
    if variable.kind == "category":
        level = variable.levels[int(number)]
        # Quotes show what is empty, or differs only by a space at one end.
        return shortened(
            level if level and level == level.strip() else repr(level), NAME_CHARACTERS
        )
    if variable.kind == "duration":
        return _duration(number, 15)
    if variable.kind == "number" or not math.isfinite(number):
        return number_text(float(number)) if abs(number) < 1e15 else f"{number:.15g}"
    if not _FIRST_DATE <= number <= _LAST_DATE:
        text = str(np.datetime64(math.floor(number), "s")).replace("T", " ").removesuffix(":00")
        return text.removesuffix(" 00:00") + (" UTC" if variable.zone else "")
    moment = _moment(variable, number)
    text = moment.replace(tzinfo=None).isoformat(" ")
    text = text.rstrip("0") if moment.microsecond else text.removesuffix(":00")
    return text.removesuffix(" 00:00") + (f" {moment.tzname()}" if variable.zone else "")


def amount(variable: Variable, size: float) -> str:
    return f"{float(f'{size:.3g}'):.12g}" if variable.kind == "number" else _duration(size, 3)


def cut_between(variable: Variable, start: float, end: float) -> float:
    """The value that takes the fewest digits, from `start` to just short of `end`."""
    top, sign = math.ceil(math.log10(max(abs(start), abs(end), 1e-280))), 1 if end > start else -1
    steps, offset = [10.0**power for power in range(min(top, 300), top - 16, -1)], 0.0
    if variable.kind != "number":
        steps = list(DURATIONS.values())[1:]
    if variable.kind == "time":
        moment = _moment(variable, min(max(start, _FIRST_DATE), _LAST_DATE))
        offset = (moment.utcoffset() or datetime.timedelta()).total_seconds()
    for step in steps:
        cut = sign * math.ceil(sign * (start + offset) / step - 1e-9) * step - offset
        cut = float(f"{cut:.15g}") if variable.kind == "number" else cut
        if sign * start <= sign * cut < sign * end:
            return cut + 0.0
    return float(start)


def beyond(variable: Variable, above: bool) -> str:
    return (("below", "above"), ("before", "after"))[variable.kind == "time"][above]


def side_of(variable: Variable, cut: float, above: bool) -> str:
    """The cut itself counts as below."""
    up_to = "no later than" if variable.kind == "time" else "at most"
    return f"{beyond(variable, True) if above else up_to} {value(variable, cut)}"


def moved(variable: Variable, rising: bool) -> str:
    words = {"time": ("earlier", "later"), "duration": ("shorter", "longer")}
    return words.get(variable.kind, ("lower", "higher"))[rising]


def duration_unit(seconds: float) -> str:
    return next((unit for unit, one in DURATIONS.items() if abs(seconds) >= 2 * one), "seconds")


def _duration(seconds: float, digits: int) -> str:
    unit = duration_unit(seconds)
    # An exact value, or a step such as one day, takes the longest unit that it is a multiple of.
    whole = [u for u, one in DURATIONS.items() if seconds and round(seconds / one, 6) % 1 == 0]
    whole = [u for u in whole if abs(seconds) >= DURATIONS[u]]
    if whole and (digits > 3 or DURATIONS[whole[0]] > DURATIONS[unit]):
        unit = whole[0]
    number = np.format_float_positional(
        seconds / DURATIONS[unit], digits, fractional=False, trim="-"
    )
    return f"{number} {unit.removesuffix('s') if number == '1' else unit}"


def _moment(variable: Variable, seconds: float) -> datetime.datetime:
    return (EPOCH + datetime.timedelta(seconds=seconds)).astimezone(variable.zone or datetime.UTC)
