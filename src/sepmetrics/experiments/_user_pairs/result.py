"""What `sweep` and `sample_size` return."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .._run.files import write_csv
from .._studies.series import Row

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Sweep:
    """Series against the dimension.

    Attributes:
        rows: a dict for each dimension and series, with the keys `dim`, `series`, `mean`, `min`,
            `max`, `standard_error` and `exact`. NaN stands for a number that is not known.
        unresolved: the (dim, series) whose estimate is within noise, or past `max_samples`. With
            one repetition that is all of them, since nothing can be tested.
    """

    rows: list[dict[str, Any]]
    unresolved: frozenset[tuple[int, str]]
    _label: str = field(repr=False)
    _caption: str = field(repr=False)
    # The series that search for a direction, and so may fail to find it.
    _learned: frozenset[str] = field(default=frozenset(), repr=False)
    # Whether there were repetitions to test the estimates by.
    _tested: bool = field(default=True, repr=False)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write the rows as the paper's figures do, with six digits.

        Args:
            path: the file to write.
        """
        write_csv(Path(path).expanduser(), [Row(**row) for row in self.rows])

    def plot(self) -> Figure:
        """A Figure of each series, with its noise floor and exact values where it has them."""
        # Imported here so that importing the experiments does not load Matplotlib.
        from .._figures._user_pair import draw

        rows = [Row(**row) for row in self.rows]
        return draw(rows, self.unresolved, self._learned, self._label, self._caption, self._tested)
