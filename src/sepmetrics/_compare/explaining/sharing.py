"""Columns that changed in the same way, with the same sign and a like size, share a finding."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import called, factor, listed, named, percents
from . import wording
from .claims import Claim

# Up to so many columns are each a finding of their own.
_SEPARATE = 3
# Columns share a finding while their sizes, and their estimates, are within this factor.
_ALIKE = 3.0
_STEPS_NAMED = 3


def shared(claims: Sequence[Claim]) -> list[Claim]:
    alike: dict[object, list[Claim]] = defaultdict(list)
    for claim in sorted(claims, key=lambda claim: -claim.size):
        alike[claim if claim.way is None else (claim.kind, claim.way)].append(claim)
    found = []
    for rest in alike.values():
        while rest:
            first = rest[0]
            group = [claim for claim in rest if _is_like(first, claim)]
            group = (
                group if len(group) > (1 if first.kind is Kind.ROUNDING else _SEPARATE) else [first]
            )
            rest = [claim for claim in rest if claim not in group]
            found.append(first if len(group) == 1 else _together(group))
    return found


def _is_like(first: Claim, other: Claim) -> bool:
    if first is other:
        return True
    if first.columns == other.columns:
        return False
    # Noise on exact values, like rounding, is one fault however large it is in each column.
    if first.kind is Kind.ROUNDING or (first.way is not None and first.way.noisy):
        return True
    ratio = abs(other.estimate / (first.estimate or 1)) if first.kind is Kind.SHIFT else 1
    return other.size * _ALIKE >= first.size and 1 / _ALIKE <= ratio <= _ALIKE


def _together(group: Sequence[Claim]) -> Claim:
    """The estimate is the columns' mean. So are the interval's ends, to suit any correlation."""
    first, variables = group[0], tuple(claim.variables[0] for claim in group)
    estimate, low, high = np.mean([[claim.estimate, *claim.interval] for claim in group], axis=0)
    if first.kind is Kind.ROUNDING:
        estimate, (low, high) = first.estimate, first.interval
    same_rows = all(claim.aside == first.aside for claim in group)
    aside = first.aside if same_rows else ", with some rows set aside"

    def scores() -> Array:
        total = np.zeros_like(first.scores(), dtype=float)
        for claim in group:
            own = claim.scores()
            total += claim.size * own / (own.std() or 1)
        return total

    return first.with_(
        variables=variables,
        pvalue=min(claim.pvalue for claim in group),
        size=float(np.mean([claim.size for claim in group])),
        estimate=float(estimate),
        interval=(float(low), float(high)),
        sentence=f"{named([v.name for v in variables])} {_predicate(group, float(estimate))}"
        + aside,
        scores=scores,
        undo=None,
        importance=tuple(claim.size + 1e-300 for claim in group),
    )


def _predicate(group: Sequence[Claim], estimate: float) -> str:
    first, way = group[0], group[0].way
    assert way is not None
    own, other = "yx" if way.rising else "xy"
    share = f"{percents(abs(estimate))[0]} of"
    match first.kind:
        case Kind.SHIFT:
            amount = wording.amount(first.variables[0], abs(estimate))
            return (
                f"are {wording.moved(first.variables[0], way.rising)} in y, by {amount} on average"
            )
        case Kind.FACTOR | Kind.SPREAD:
            how = "large" if first.kind is Kind.FACTOR else "spread out"
            return f"are {factor(estimate)} times as {how} in y, on average"
        case Kind.ROUNDING:
            steps = [wording.amount(claim.variables[0], claim.estimate) for claim in group]
            if len(set(steps)) == 1:
                return f"are rounded to steps of {steps[0]} in {own}, and not in {other}"
            pairs = zip(group[:_STEPS_NAMED], steps, strict=False)
            examples = [f"{step} for {called(claim.variables[0].name)}" for claim, step in pairs]
            return (
                f"are rounded in {own}, and not in {other}, with steps such as {listed(examples)}"
            )
        case Kind.OUTSIDE:
            return f"go {way.detail} their range in {other}, in {share} {own} on average"
        case Kind.VALUES | Kind.MISSING:
            gap = f"{float(f'{100 * abs(estimate):.2g}'):g} percentage points"
            near = f", and {other} has values near that instead" * way.noisy
            state = f"exactly {way.detail}" if way.noisy else way.detail
            return f"are {state} more often in {own}, by {gap} on average{near}"
    size = f"{estimate:.2g}" if estimate < 10 else str(math.floor(estimate))
    return f"have other shapes in y, by {size} standard deviations on average"
