"""What a misfit along one line amounts to, as fields and as words."""

import math
from typing import NamedTuple

from ..._reports.report import Kind
from ..._reports.sentences import factor, in_standard_deviations
from .correction import SHORT_STEP
from .misfits import Misfit, ratio_size

# A wrong shape moves the best fit's centre and spread by up to about this size, so that a smaller
# shift or spread beside it is no finding of its own.
_OF_A_SHAPE = 0.3
# Beside a shift or a spread, a shape must be so many times clearer than the level to be named.
_CLEARER = 5
# A last step of up to this length still gives a size, with an error of about its square.
SETTLED = 0.3
# A second edit is named if it has this share of the first one's size.
_SECOND = 0.25


class Claim(NamedTuple):
    """`way` is the predicate without its numbers, and `words` is the predicate with them."""

    kind: Kind
    way: str
    words: str
    pvalue: float
    size: float = math.nan
    estimate: float = math.nan
    interval: tuple[float, float] = (math.nan, math.nan)


def claim(misfit: Misfit, level: float, gaussian: bool, quantile: float, units: bool) -> Claim:
    """The largest part that is clear at this level, or else the clearest. `units` says that a
    shift is in the user's own."""
    edits = [_shift(misfit, quantile, units), _spread(misfit, quantile)]
    shape = Claim(Kind.SHAPE, "the wrong shape", "the wrong shape", misfit.shape_pvalue)
    clearer = shape.pvalue < min(edit.pvalue for edit in edits) and misfit.step < 2 * SETTLED
    if misfit.step > SHORT_STEP and not clearer:
        # What the step has not yet removed would pass for a shape, or for a second edit.
        first = max(edits, key=lambda edit: edit.size)
        return first if misfit.step < SETTLED else _unsized(first)._replace(pvalue=0.0)
    clear = sorted((edit for edit in edits if edit.pvalue <= level), key=lambda edit: -edit.size)
    if not clear:
        return min([*edits, shape], key=lambda own: own.pvalue)
    first, misshapen = clear[0], shape.pvalue <= level / _CLEARER
    if misshapen and first.size < _OF_A_SHAPE + min(misfit.step, SETTLED):
        return shape
    clear = [edit for edit in clear if edit.size >= _SECOND * first.size]
    if (misshapen and not gaussian) or misfit.step > SETTLED:
        first = _unsized(first)
        clear = [first]
    words = ", and ".join(edit.words for edit in clear) + ", and has the wrong shape" * misshapen
    return first._replace(words=words)


def verb(kind: Kind, several: bool = False) -> str:
    return (("is", "are"), ("has", "have"))[kind is Kind.SHAPE][several]


def _shift(misfit: Misfit, quantile: float, units: bool) -> Claim:
    shift, margin = (
        misfit.shift,
        quantile * misfit.shift_error + misfit.step**2 * misfit.model_spread,
    )
    way = f"too {'high' if shift > 0 else 'low'}"
    amount = f"{abs(shift):.3g}, or " * units + in_standard_deviations(shift / misfit.model_spread)
    numbers = misfit.shift_size, shift, (shift - margin, shift + margin)
    return Claim(Kind.SHIFT, way, f"{way} by {amount}", misfit.shift_pvalue, *numbers)


def _spread(misfit: Misfit, quantile: float) -> Claim:
    ratio, margin = (
        misfit.ratio,
        math.exp(min(quantile * misfit.log_ratio_error + misfit.step**2, 50)),
    )
    way = f"too {'wide' if ratio > 1 else 'narrow'}"
    numbers = ratio_size(ratio), ratio, (ratio / margin, ratio * margin)
    words = f"{factor(max(ratio, 1 / ratio))} times {way}"
    return Claim(Kind.SPREAD, way, words, misfit.ratio_pvalue, *numbers)


def _unsized(edit: Claim) -> Claim:
    return Claim(edit.kind, edit.way, edit.way, edit.pvalue)
