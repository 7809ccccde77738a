"""Dates and durations in any form, as seconds. One instant gives one float, whatever its unit."""

import datetime
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._core.tables import zone_name
from ..._core.types import Array

EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_SECOND = np.timedelta64(1, "s")
# Coarser units than these hide real differences, such as half a second in a reaction time.
_ROUNDING_UNITS = {"M": ("s", "ms", "us"), "m": ("ms", "us")}
# fromisoformat alone would also take a code of eight digits.
_ISO = re.compile(r"\d{4}-\d\d(?P<day>-\d\d([T ]\d\d:.*)?)?")


def parse_date(text: str) -> datetime.datetime | None:
    """An ISO 8601 month, date, or date with a time; None for any other text."""
    if not (match := _ISO.fullmatch(text.strip())):
        return None
    try:
        return datetime.datetime.fromisoformat(match[0] if match["day"] else f"{match[0]}-01")
    except ValueError:
        return None


def in_one_unit(parts: list[Array]) -> list[Array]:
    """Times or durations cut to the coarsest of their units, as a cast to that unit cuts them."""
    if any(part.dtype.kind in "OUS" for part in parts):
        # Python's times, and so those that were text, end at microseconds.
        return [_in_microseconds(part) for part in parts]
    kind = parts[0].dtype.kind
    if kind not in _ROUNDING_UNITS or any(part.dtype.kind != kind for part in parts):
        return parts
    units = {np.datetime_data(part.dtype)[0] for part in parts}
    unit = next((unit for unit in _ROUNDING_UNITS[kind] if unit in units), None)
    return parts if unit is None else [part.astype(f"{kind}8[{unit}]") for part in parts]


def _in_microseconds(entry: Any) -> Any:
    """A time or an array of times without its nanoseconds; anything else as it is."""
    if isinstance(entry, np.ndarray | np.datetime64) and entry.dtype == "M8[ns]":
        return entry.astype("M8[us]")
    return entry.replace(nanosecond=0) if getattr(entry, "nanosecond", 0) else entry


def with_fold(entry: Any) -> tuple[Any, int]:
    """A key for an entry. By themselves, the two 1:30s of an autumn night are equal."""
    return entry, getattr(entry, "fold", 0)


def array_seconds(entries: Array) -> Array:
    whole, fraction = _split(entries)
    return whole + fraction


def object_seconds(entries: list[Any]) -> Array:
    keys = list(map(with_fold, entries))
    present = (key for key in set(keys) if key[0] is not None)
    seconds = {key: sum(split_seconds(_in_microseconds(key[0]))) for key in present}
    return np.array([seconds.get(key, np.nan) for key in keys], dtype=np.float64)


def split_seconds(entry: Any) -> tuple[float, float]:
    """Whole seconds and their fraction, which together keep nanoseconds. No zone means UTC."""
    if isinstance(entry, np.datetime64 | np.timedelta64):
        whole, fraction = _split(np.asarray(entry))
        return float(whole), float(fraction)
    # A period stands for its start.
    entry = getattr(entry, "start_time", entry)
    if isinstance(entry, datetime.time):
        entry = datetime.datetime.combine(EPOCH, entry)
    if isinstance(entry, datetime.datetime):
        entry = (entry if entry.tzinfo else entry.replace(tzinfo=datetime.UTC)) - EPOCH
    elif isinstance(entry, datetime.date):
        entry = entry - EPOCH.date()
    nanoseconds = 1000 * entry.microseconds + getattr(entry, "nanoseconds", 0)
    return 86_400.0 * entry.days + entry.seconds, nanoseconds / 1e9


def _split(entries: Array) -> tuple[Array, Array]:
    whole = entries.astype(f"{entries.dtype.kind}8[s]")
    return whole.astype("m8[s]") / _SECOND, (entries - whole) / _SECOND


def common_zone(zones: Iterable[datetime.tzinfo | None]) -> datetime.tzinfo | None:
    # Not every library's zones can be hashed, and those of two libraries are never equal.
    named = {zone_name(zone): zone for zone in {id(zone): zone for zone in zones}.values()}
    return datetime.UTC if len(named) > 1 else next(iter(named.values()), None)
