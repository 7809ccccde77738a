"""An edit: one account of a difference, which can be undone, and reported as a finding."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from ..._core.types import Array
from ..._reports.report import Kind, Summary
from ..._reports.views import Panel
from ..reading.variable import Variable


class Way(NamedTuple):
    """What columns must have in common to share a finding: the direction, and any detail."""

    rising: bool
    detail: str = ""
    # Whether it is one fault however large it is in each column, as rounding is.
    any_size: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Edit:
    """The fields of a `Finding`. Scores and pictures take memory, so they are made on demand.

    The sentence and its summary are about the rows as they were given, whatever has been undone.
    """

    kind: Kind
    variables: tuple[Variable, ...]
    pvalue: float
    information: float
    size: float
    estimate: float
    interval: tuple[float, float]
    sentence: str
    summary: Summary
    scores: Callable[[], Array]
    panels: Callable[[], tuple[Panel, ...]]
    # From a state of the loop to the same without this difference.
    undo: Callable[[Any], Any] = lambda state: state
    # The information that undoing it removes, where that is more than its own feature has.
    accounts_for: float = 0.0
    # How many numbers were fitted to describe it.
    numbers: int = 1
    way: Way | None = None
    # It ends the sentence of a shared finding, to say which rows this edit leaves out.
    aside: str = ""
    importance: tuple[float, ...] = ()
    weights: tuple[float, ...] = ()

    @property
    def columns(self) -> set[int]:
        return {variable.column for variable in self.variables}

    def with_(self, **fields: Any) -> Self:
        return replace(self, **fields)

    def among(self, tries: float) -> Self:
        """With its p-value adjusted for so many edits that could have been proposed instead."""
        return replace(self, pvalue=min(1.0, self.pvalue * tries))
