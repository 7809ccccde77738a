"""The design that the arguments of `compare` and the rows call for, and the rows that it tests."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..._core.types import Array
from ..._reports.sentences import named
from ..._resampling.designs import Design
from ..._resampling.repeats import Repeats, Thinning, thinned_pairs
from ..reading.table import PooledTable
from .given import stratified
from .groups import cut_to_like_sizes
from .ordered import blocks_if_possible, in_blocks
from .serial import serial_dependence


@dataclass(frozen=True)
class Plan:
    """`table` and `design` have all the user's rows, which the findings and the distance describe.

    The test takes only the rows of a `thinning`, if there is one. `copies` numbers the sets of
    rows that it counted once. `assumes` names the columns in which rows follow one another,
    although they are permuted one by one.
    """

    table: PooledTable
    design: Design
    repeats: Repeats | None = None
    thinning: Thinning | None = None
    copies: Array | None = None
    assumes: tuple[Any, ...] = ()

    @property
    def kept(self) -> Array:
        return self.thinning.kept if self.thinning else np.arange(self.table.n_x + self.table.n_y)

    @property
    def places(self) -> Array:
        return self.thinning.places if self.thinning else self.kept

    @cached_property
    def tested_table(self) -> PooledTable:
        return self.table.take(self.kept) if self.thinning else self.table

    @cached_property
    def tested_design(self) -> Design:
        return self.design.take(self.kept) if self.thinning else self.design

    @property
    def repeats_pvalue(self) -> float | None:
        """Only among single rows, since pairs, groups and series repeat for other reasons."""
        single = self.design.groups is None or self.design.strata
        return self.repeats.pvalue if self.repeats and single else None

    @property
    def summary(self) -> str:
        """What the p-value rests on, for the report's first line."""
        table = self.table
        given = [table.columns[place] for place in sorted(table.given)]
        parts = [self.design.summary + (f", given {named(given)}" if given else "")]
        if self.assumes:
            parts.append(
                f"assuming independent {'pairs' if self.design.paired else 'rows'}, although "
                f"neighbours are alike in {named(self.assumes)}"
            )
        if table.uncompared:
            verb = "was" if len(table.uncompared) == 1 else "were"
            fully = "" if set(table.uncompared) <= set(table.left_out) else " in full"
            parts.append(f"{named(table.uncompared)} {verb} not compared{fully}")
        return "; ".join(parts)


def plan_of(
    table: PooledTable, design: Design, ordered: bool | None, rng: np.random.Generator
) -> Plan:
    """`design` has the pairs or groups that the user named."""
    paired = design.paired
    grouped = design.groups is not None and not paired
    if table.given and (paired or grouped or ordered):
        raise ValueError(
            "given cannot be used with paired, ordered or groups: it permutes single rows among "
            "those that are alike"
        )
    if ordered and grouped:
        raise ValueError("ordered=True cannot be used with groups: whole groups need no order")
    repeats = Repeats.of(table.identities, table.in_y)
    if grouped:
        return _in_groups(Plan(table, design, repeats), rng)
    if ordered:
        return Plan(table, in_blocks(table, paired), repeats)
    serial = serial_dependence(table, paired, repeats) if ordered is None else None
    if serial and not table.given and (blocks := blocks_if_possible(table, paired, serial)):
        note = (
            f"Neighbouring rows are alike in {named(serial.names)}, so whole blocks were permuted. "
            "If the rows were drawn independently and then put in order, ordered=False sees more."
        )
        return Plan(table.with_note(note), blocks, repeats)
    plan = Plan(table, design, repeats, assumes=serial.names if serial else ())
    if paired:
        plan = _counted_once(plan, thinned_pairs(table.identities, table.n_x, rng))
    elif repeats:
        plan = _counted_once(plan, repeats.thinning(rng))
    return _in_strata(plan) if table.given else plan


def _counted_once(plan: Plan, thinning: Thinning | None) -> Plan:
    if thinning is None:
        return plan
    design, (kept, copies) = plan.design, thinning
    if design.paired:
        pairs = copies[: design.n_x]
        note = (
            f"Pairs repeat, so the test counts each set of copies once: {len(kept) // 2:,} pairs."
        )
        design = replace(design, groups=np.tile(pairs, 2))
    else:
        note = f"Rows repeat, so the test counts each set of copies once: {len(kept):,} rows."
    table = plan.table.with_note(note)
    return replace(plan, table=table, design=design, thinning=thinning, copies=copies)


def _in_strata(plan: Plan) -> Plan:
    """The strata are cut among the tested rows, and a copy joins its own."""
    tested, design = stratified(plan.tested_table)
    if plan.copies is None:
        return replace(plan, table=tested, design=design)
    assert design.groups is not None
    variables = [variable.take(plan.copies) for variable in tested.variables]
    table = replace(plan.table, variables=variables, notes=tested.notes)
    design = Design(table.n_x, table.n_y, design.groups[plan.copies], strata=True)
    return replace(plan, table=table, design=design)


def _in_groups(plan: Plan, rng: np.random.Generator) -> Plan:
    """Copies matter within a group that is on both sides, and sizes among those on one side."""
    table, design = plan.table, plan.design
    assert design.groups is not None
    chosen, notes = cut_to_like_sizes(table, design, rng), []
    if (used := len(np.unique(chosen))) < len(chosen):
        notes.append(
            f"The test takes {used:,} of the rows, at random within each group, so that the "
            "groups of x and of y have like sizes."
        )
    rows, copies = np.flatnonzero(design.shared[design.groups]), None
    if plan.repeats and len(rows):
        columns = [column[rows] for column in (*table.identities, design.groups)]
        repeats = Repeats.of(columns, table.in_y[rows])
        if thinning := repeats and repeats.thinning(rng):
            chosen[rows] = rows[thinning.kept[thinning.places]]
            copies = chosen
            notes.append("Rows repeat within groups, so the test counts each set of copies once.")
    if not notes:
        return plan
    thinning = Thinning(*np.unique(chosen, return_inverse=True))
    return replace(plan, table=table.with_note(*notes), thinning=thinning, copies=copies)
