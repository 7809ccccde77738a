"""One column of x and of y as a variable, or the reason that it is left out."""

import datetime
import itertools
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..._core.tables import as_text
from ..._core.ties import tie
from ..._core.types import Array
from ..._reports.sentences import called, percents
from . import categories
from .containers import Cells, kind_of
from .identifiers import is_identifier, is_identifier_name, is_stored_index
from .text import Parsed, are_labels, has_digit, parse_number, such_as
from .times import EPOCH, array_seconds, common_zone, in_one_unit, object_seconds, parse_date
from .variable import Variable

_IDENTIFIER = "an identifier"
HOW_TO_CONVERT = (
    "Text is compared by the values that repeat, unless all of it is plain numbers or ISO 8601 "
    "dates. If it holds numbers or dates in another form, convert it in both samples: by "
    "pandas.to_numeric, once separators and units are removed, or by pandas.to_datetime with its "
    "format."
)
_EXACT_INTEGERS = 2**53


@dataclass
class PooledColumn:
    column: int
    name: Hashable
    sides: tuple[Cells, Cells]
    # Whether the user named it in `categorical`.
    declared: bool
    # The only column is what the user wants compared, whatever it is called.
    alone: bool
    notes: list[str] = field(default_factory=list)
    # Whether a difference in what it measures could go unseen, as in text that does not repeat.
    uncompared: bool = False

    def read(self) -> Variable | str:
        own = [side.kind() for side in self.sides]
        kinds = set(own) - {"empty"}
        if is_stored_index(self.name) and not self.declared:
            return _IDENTIFIER
        if "nested" in kinds:
            if kinds == {"nested"} and all(side.categorical for side in self.sides):
                return self._of_labels(self._objects(), "text")
            self.uncompared = True
            return "made of lists or records"
        if kinds == {"flag"}:
            flags = pooled_numbers(self.sides).astype(np.float64)
            return categories.of_flags(self.column, self.name, flags)
        if kinds <= {"number", "flag"}:
            return self._of_numbers(pooled_numbers(self.sides, self._labels))
        if kinds in ({"time"}, {"duration"}):
            seconds = pooled_seconds(self.sides)
            return self._of_seconds(min(kinds), seconds, [s.entries for s in self.sides])
        if "text" in kinds and (variable := self._of_text(kinds)) is not None:
            return variable
        problem = f"y column {self.name!r} holds {own[1]} values, and that of x {own[0]} values"
        if "text" in kinds:
            shown = such_as(self._objects())
            raise ValueError(
                f"{problem}: give them one type. It has text {shown}. {HOW_TO_CONVERT}"
            )
        raise ValueError(f"{problem}: give them one type")

    def _objects(self) -> list[Any]:
        return [entry for side in self.sides for entry in side.objects()]

    @property
    def _labels(self) -> bool:
        return self.declared or any(side.categorical for side in self.sides)

    def _unread(self, reason: str) -> str:
        """The reason to leave out a column of text that may hold measurements."""
        self.uncompared = True
        self.notes.append(HOW_TO_CONVERT)
        return reason

    def _checked(self, category: Variable, texts: Sequence[str | None] = ()) -> Variable | str:
        """`texts` has the entries of a category that was made from text."""
        if not self.declared and categories.never_repeats(category):
            if is_identifier_name(self.name):
                return _IDENTIFIER
            if texts:
                return self._unread(f"text whose values do not repeat, {such_as(texts)}")
            self.uncompared = True
            return "a category whose values do not repeat"
        rare = list(itertools.compress(texts, category.values == len(category.levels) - 1))
        # One common "$0.00" leaves few rows rare, and yet all the amounts.
        amounts = rare if 2 * sum(map(has_digit, rare)) > len(rare) else []
        if categories.rare_share(category) > 0.5 or (
            amounts and categories.are_most_values_rare(category)
        ):
            self._note_rare(category, amounts)
        return category

    def _note_rare(self, category: Variable, amounts: Sequence[str | None]) -> None:
        """`amounts` has the rare entries, if they may be numbers or dates in another format."""
        start = (
            f"As a category, {called(self.name)} has a rare value in "
            f"{percents(categories.rare_share(category))[0]} of its rows"
        )
        missed = "These count as one, so a difference among them is missed"
        self.uncompared = not (self.declared or is_identifier_name(self.name))
        if amounts and self.uncompared:
            self.notes += [f"{start}, {such_as(amounts)}. {missed}.", HOW_TO_CONVERT]
        else:
            advice = "leave it out of categorical" if self.declared else "give it a numeric type"
            self.notes.append(f"{start}. {missed}: if it holds measurements, {advice}.")

    def _of_numbers(self, numbers: Array) -> Variable | str:
        if numbers.dtype.kind == "f":
            tie(numbers, [side.entries.dtype for side in self.sides])
        if self._labels:
            text = categories.number_text
            return self._checked(categories.of_numbers(self.column, self.name, numbers, text))
        if not self.alone and is_identifier(self.name, numbers):
            return _IDENTIFIER
        values = numbers.astype(np.float64, copy=False)
        long = numbers.dtype.kind != "f" and np.abs(values).max() >= _EXACT_INTEGERS
        if long and len(np.unique(values)) < len(np.unique(numbers)):
            self.notes.append(
                f"Integers that differ only past their 15th digit count as equal in "
                f"{called(self.name)}: subtract an offset, or name it in categorical."
            )
        return Variable(self.column, self.name, "number", values)

    def _of_seconds(self, kind: str, seconds: Array, entries: list[Any]) -> Variable | str:
        zone = pooled_zone(self.sides, entries) if kind == "time" else None
        if not (self.declared or all(side.categorical for side in self.sides)):
            return Variable(self.column, self.name, kind, seconds, zone=zone)

        def text(value: float) -> str:
            elapsed = datetime.timedelta(seconds=value)
            moment = EPOCH + elapsed
            moment = moment.astimezone(zone) if zone else moment.replace(tzinfo=None)
            return str(moment).removesuffix(" 00:00:00") if kind == "time" else str(elapsed)

        return self._checked(categories.of_numbers(self.column, self.name, seconds, text))

    def _of_text(self, kinds: set[str]) -> Variable | str | None:
        """None if the text cannot be read as what the other sample holds."""
        entries = self._objects()
        others = kind_of(entry for entry in entries if not isinstance(entry, str | None))
        labels = self._labels
        if not labels and others in ("empty", "number"):
            numbers = Parsed.of(entries, parse_number)
            if numbers.is_convincing() and not (labels := are_labels(self.name, entries, numbers)):
                if numbers.has_other_format():
                    return self._unread(f"text that is not all numbers, {such_as(entries)}")
                variable = self._of_numbers(_as_numbers(numbers.entries))
                if isinstance(variable, Variable):
                    self.notes.append(numbers.note(self.name, "numbers"))
                return variable
        if others == "time" or (others == "empty" and not labels):
            dates = Parsed.of(entries, parse_date)
            if dates.is_convincing():
                if dates.has_other_format():
                    return self._unread(f"text that is not all dates, {such_as(entries)}")
                self.notes.extend([dates.note(self.name, "dates")] if dates.odd else [])
                n_x = len(self.sides[0].entries)
                halves = [dates.entries[:n_x], dates.entries[n_x:]]
                return self._of_seconds("time", object_seconds(dates.entries), halves)
        if len(kinds) > 1 and not (labels and others in ("number", "flag")):
            return None
        return self._of_labels(entries, others if labels else "text")

    def _of_labels(self, entries: list[Any], others: str) -> Variable | str:
        if others in ("empty", "number"):
            entries = self._without_marks(entries)
        text = _label_among_numbers if others == "number" else as_text
        texts = [None if entry is None else text(entry) for entry in entries]
        return self._checked(categories.of_text(self.column, self.name, texts), texts)

    def _without_marks(self, entries: list[Any]) -> list[Any]:
        """Among numbers or dates, "?" is missing whether or not they are labels."""
        for parse in (parse_number, parse_date):
            parsed = Parsed.of(entries, parse)
            if (marks := parsed.marks()) and parsed.is_convincing():
                self.notes.append(replace(parsed, odd=marks).note(self.name, "labels"))
                return [None if entry in marks else entry for entry in entries]
        return entries


def pooled_numbers(sides: tuple[Cells, Cells], labels: bool = False) -> Array:
    """Integers stay exact, since float64 would merge long identifiers and labels."""
    parts = [
        side.entries if side.entries.dtype.kind in "biuf" else _as_numbers(side.objects(), labels)
        for side in sides
    ]
    if any(part.dtype.kind == "f" for part in parts):
        return np.concatenate(parts, dtype=np.float64, casting="unsafe")
    # NumPy's common type of int64 and uint64 is float64.
    return np.concatenate(parts, dtype=object if np.result_type(*parts).kind == "f" else None)


def pooled_seconds(sides: tuple[Cells, Cells]) -> Array:
    parts = in_one_unit([side.entries for side in sides])
    return np.concatenate([_seconds(Cells(part)) for part in parts])


def pooled_zone(sides: tuple[Cells, Cells], entries: list[Any]) -> datetime.tzinfo | None:
    """`entries` has those of each side, with any text parsed."""
    pairs = zip(sides, entries, strict=True)
    return common_zone(zone for side, own in pairs for zone in _zones(side, own))


def _as_numbers(entries: list[Any], labels: bool = False) -> Array:
    """Whole labels stay exact even beside a gap."""
    exact = all(isinstance(entry, int) or (labels and entry is None) for entry in entries)
    filled = [np.nan if entry is None else entry for entry in entries]
    return np.array(filled, dtype=object if exact else np.float64)


def _seconds(side: Cells) -> Array:
    if side.entries.dtype.kind in "mM":
        return array_seconds(side.entries)
    return object_seconds(side.objects())


def _zones(side: Cells, entries: Any) -> list[datetime.tzinfo | None]:
    if side.entries.dtype.kind == "M":
        return [] if side.kind() == "empty" else [side.zone]
    moments = (entry for entry in entries if isinstance(entry, datetime.date))
    return [getattr(moment, "tzinfo", None) for moment in moments if moment == moment]


def _label_among_numbers(entry: Any) -> str:
    """Where some labels were read as numbers, "007" has become 7, and "1.0" has become 1."""
    number = parse_number(entry) if isinstance(entry, str) else entry
    return str(entry) if number is None else categories.number_text(number)
