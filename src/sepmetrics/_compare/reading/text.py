"""Numbers and dates that came as text, often because of a few entries such as "?"."""

import re
import reprlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from ..._reports.sentences import called
from .identifiers import words
from .times import parse_date

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.IGNORECASE)
_GAP = re.compile(r"[?.*-]*|#?n/?a|<na>|nan|nat|null|none|missing|unknown", re.IGNORECASE)
# `area_code` is a code, but `code_size` and `lines_of_code` are not.
_CODE_NAME = re.compile(r"\b(zip|zipcode|postcode|postal|fips)\b|(?<!\bof )\bcode( \d+)?$")
# Beyond this share, entries that do not parse are values of their own, and not slips.
_ODD_SHARE = 0.05
# So few values lose little power as categories, and one of them may well be "4+".
_FEW_VALUES = 20
# Narrower numbers of one width are common measurements: ages, weights, years.
_CODE_DIGITS = 5
_FLOAT_DIGITS = 15
_ENTRIES_SHOWN = 3


def parse_number(text: str) -> int | float | None:
    if not _NUMBER.fullmatch(text := text.strip()):
        return None
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def has_digit(text: str | None) -> bool:
    return any(map(str.isdigit, text or ""))


@dataclass(frozen=True)
class Parsed:
    """Pooled entries with their text parsed, and None for text that did not parse."""

    entries: list[Any]
    odd: Counter[str]

    @classmethod
    def of(cls, entries: list[Any], parse: Callable[[str], Any]) -> "Parsed":
        texts = Counter(entry for entry in entries if isinstance(entry, str))
        values = {text: parse(text) for text in texts}
        return cls(
            [values[entry] if isinstance(entry, str) else entry for entry in entries],
            Counter({text: count for text, count in texts.items() if values[text] is None}),
        )

    def slips(self) -> int:
        """The odd entries that are no usual way to write "missing"."""
        return self.odd.total() - self.marks().total()

    def has_other_format(self) -> bool:
        """Whether an odd entry may be a value in another format, which is not a missing one."""
        return any(map(has_digit, self.odd))

    def marks(self) -> Counter[str]:
        """The odd entries that are a usual way to write "missing"."""
        return Counter({text: n for text, n in self.odd.items() if _GAP.fullmatch(text.strip())})

    def is_convincing(self) -> bool:
        """Whether the column is meant as numbers or dates, though it may have slips."""
        parsed = sum(entry is not None for entry in self.entries)
        return self.slips() < parsed and self.slips() <= max(_ODD_SHARE * parsed, 1)

    def note(self, name: Hashable, reading: str) -> str:
        start = f"The text in {called(name)} is read as {reading}"
        if not self.odd:
            return f"{start}."
        ranked = sorted(self.odd, key=lambda text: (-self.odd[text], text))
        shown = ", ".join(map(reprlib.repr, ranked[:_ENTRIES_SHOWN]))
        if len(ranked) > _ENTRIES_SHOWN:
            shown += f" and {len(ranked) - _ENTRIES_SHOWN} more"
        rows = f"{self.odd.total():,} row{'s' * (self.odd.total() > 1)}"
        return f"{start}, with {shown} as missing ({rows})."


def such_as(entries: Iterable[Any]) -> str:
    """An entry to show: where there is one, text that is no number, no date and no mark."""
    texts = sorted({entry for entry in entries if isinstance(entry, str)})
    unread = (
        text
        for text in texts
        if parse_number(text) is None and not parse_date(text) and not _GAP.fullmatch(text.strip())
    )
    return f"such as {reprlib.repr(next(unread, max(texts, default='')))}"


def are_labels(name: Hashable, entries: list[Any], parsed: Parsed) -> bool:
    """Whether text that parses as numbers is a set of codes or grades all the same."""
    texts = (entry.strip() for entry in entries if isinstance(entry, str))
    digits = [text for text in texts if text.isdigit()]
    long = any(len(text) > _FLOAT_DIGITS for text in digits)
    if long or _CODE_NAME.search(words(name)) or _are_padded(digits):
        return True
    numbers = [entry for entry in parsed.entries if entry is not None]
    values = set(numbers)
    if 2 * len(values) <= len(numbers) and _are_postcodes(values):
        return True
    # Nothing but a wish for labels explains clean numbers that are all text.
    by_choice = not parsed.odd and all(isinstance(entry, str | None) for entry in entries)
    return len(values) <= _FEW_VALUES and (by_choice or parsed.slips() > 0)


def _are_padded(digits: list[str]) -> bool:
    """Leading zeros that fill one width, or are too many to be slips."""
    padded = sum(len(text) > 1 and text[0] == "0" for text in digits)
    one_width = len(set(map(len, digits))) == 1
    return padded > (0 if one_width else max(_ODD_SHARE * len(digits), 1))


def _are_postcodes(values: set[Any]) -> bool:
    """Wide whole numbers of one width, and not round ones, as salaries would be."""
    if not all(10 ** (_CODE_DIGITS - 1) <= v < 10**_FLOAT_DIGITS and v % 1 == 0 for v in values):
        return False
    return len({len(str(int(v))) for v in values}) == 1 and any(v % 10 for v in values)
