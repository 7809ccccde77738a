"""The one loop that chooses findings: take the edit that accounts for most, undo it, look again."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, TypeVar

from .edit import Edit
from .sides import Sides


class HasSides(Protocol):
    @property
    def sides(self) -> Sides: ...


State = TypeVar("State", bound=HasSides)


def explained(
    kinds: Sequence[Callable[[State], Iterable[Edit]]], state: State
) -> tuple[list[Edit], State]:
    """The edits that were taken, and the state once they are undone. No kind knows of another."""
    taken: dict[str, Edit] = {}
    rows = max(sum(state.sides.rows), 2)

    def worth(edit: Edit) -> float:
        """In bits a row. Each fitted number takes half of log₂ n bits to describe."""
        return max(edit.information, edit.accounts_for) - edit.numbers * math.log2(rows) / 2 / rows

    while proposed := [e for kind in kinds for e in kind(state) if e.sentence not in taken]:
        # Edits of separate columns do not compete, so one pass takes the best of each.
        contested, sides = set[int](), state.sides
        for edit in sorted(proposed, key=worth, reverse=True):
            if state.sides is sides and not edit.columns & contested:
                taken[edit.sentence], state = edit, edit.undo(state)
            contested |= edit.columns
    return list(taken.values()), state
