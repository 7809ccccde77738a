"""A column's values, amounts and shares as text that is exact and short."""

import datetime
import math

import numpy as np

from ..._reports.report import Summary
from ..._reports.sentences import NAME_CHARACTERS, shortened
from ..reading.categories import number_text
from ..reading.times import EPOCH
from ..reading.variable import Variable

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


def value(variable: Variable, number: float) -> str:
    if variable.kind == "category":
        level = variable.levels[int(number)]
        # Quotes show what is empty, or differs only by a space at one end.
        return shortened(
            level if level and level == level.strip() else repr(level), NAME_CHARACTERS
        )
    if variable.kind == "duration":
        return _duration(number, 15, exact=True)
    if variable.kind == "number" or not math.isfinite(number):
        return number_text(float(number)) if abs(number) < 1e15 else f"{number:.15g}"
    if not _FIRST_DATE <= number <= _LAST_DATE:
        text = str(np.datetime64(math.floor(number), "s")).replace("T", " ").removesuffix(":00")
        return text.removesuffix(" 00:00") + (" UTC" if variable.zone else "")
    moment = _moment(variable, number)
    text = moment.replace(tzinfo=None).isoformat(" ")
    text = text.rstrip("0") if moment.microsecond else text.removesuffix(":00")
    return text.removesuffix(" 00:00") + (f" {moment.tzname()}" if variable.zone else "")


def amount(variable: Variable, size: float, digits: int = 3) -> str:
    if variable.kind == "number" or not math.isfinite(size):
        return f"{float(f'{size:.{digits}g}'):.15g}"
    return _duration(size, digits, exact=digits > 3)


def summaries(variable: Variable, summary: Summary) -> tuple[str, str]:
    """Its two values, with enough digits to show their difference."""
    values, gap = summary[1:], abs(summary.y - summary.x)
    if variable.kind == "time" and summary.statistic in ("median", "mean") and math.isfinite(gap):
        # Each is cut to the day, the hour or the minute, if they lie ten of those apart.
        step = next((one for one in list(DURATIONS.values())[1:] if gap >= 10 * one), 0)
        cuts = [cut_between(variable, own, own - step) if step else own for own in values]
        return value(variable, cuts[0]), value(variable, cuts[1])
    texts = []
    for own in values:
        whole = math.floor(math.log10(abs(own))) + 1 if 0 < abs(own) < math.inf else 0
        shown = whole - math.floor(math.log10(gap)) + 1 if 0 < gap < math.inf else 0
        digits = min(max(3, shown, whole * (whole < 10 and variable.kind == "number")), 15)
        timed = variable.kind != "number" and math.isfinite(own)
        texts.append(
            _duration(own, digits, exact=False) if timed else amount(variable, own, digits)
        )
    return texts[0], texts[1]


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


def _duration(seconds: float, digits: int, exact: bool) -> str:
    unit = duration_unit(seconds)
    # An exact value, or a step such as one day, takes the longest unit that it is a multiple of.
    whole = [u for u, one in DURATIONS.items() if seconds and round(seconds / one, 6) % 1 == 0]
    whole = [u for u in whole if abs(seconds) >= DURATIONS[u]]
    if whole and (exact or DURATIONS[whole[0]] > DURATIONS[unit]):
        unit = whole[0]
    number = np.format_float_positional(
        seconds / DURATIONS[unit], digits, fractional=False, trim="-"
    )
    return f"{number} {unit.removesuffix('s') if number == '1' else unit}"


def _moment(variable: Variable, seconds: float) -> datetime.datetime:
    return (EPOCH + datetime.timedelta(seconds=seconds)).astimezone(variable.zone or datetime.UTC)
