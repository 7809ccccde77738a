"""Claims of a shift, a factor or a spread."""

import math
from functools import partial

import numpy as np

from ..._core.scaling import clipped
from ..._core.types import Array
from ..._reports.report import Kind
from ..._reports.sentences import called, factor, in_standard_deviations
from ..explaining import panels, wording
from ..explaining.claims import Claim, Way
from ..explaining.laws import WILD_RANGES, Law, finite, laws_of, size_of, unit_of
from ..explaining.sides import Sides
from ..reading.variable import Variable


def edit_claim(
    variable: Variable,
    kind: Kind,
    estimate: float,
    influence: Array,
    sides: Sides,
    x: Law,
    size: float,
    unit: float,
) -> Claim:
    """A spread is about the median of `x`. `unit` is the standard deviation in a sentence."""
    rising = estimate > (kind is not Kind.SHIFT)
    if kind is Kind.SHIFT:
        relative = in_standard_deviations(estimate / unit)
        text = (
            f"{wording.moved(variable, rising)} in y by {wording.amount(variable, abs(estimate))}"
        )
        text += f", or {relative}"
        interval, pvalue = sides.interval(estimate, influence), sides.pvalue(estimate, influence)
    else:
        text = (
            f"{factor(estimate)} times as {'large' if kind is Kind.FACTOR else 'spread out'} in y"
        )
        low, high = np.exp(
            np.clip(sides.interval(math.log(estimate), influence / estimate), -700, 700)
        )
        interval, pvalue = (low, high), sides.pvalue(math.log(estimate), influence / estimate)
    centre = {Kind.SPREAD: float(x.quantiles(0.5)), Kind.FACTOR: 0.0}.get(kind)

    def scores() -> Array:
        own = variable.values if centre is None else np.abs(variable.values - centre)
        return centred_ranks(own) * (1 if rising else -1)

    return Claim(
        kind,
        (variable,),
        pvalue,
        size,
        estimate,
        interval,
        f"{called(variable.name)} is {text}",
        scores,
        lambda: (panels.histogram(variable, sides),),
        Way(rising, variable.kind),
    )


def matched_claim(variable: Variable, values: Array, sides: Sides) -> Claim:
    """For a change that only pairs show. Their noise cancels in a mean, and not in a quantile."""
    values = clipped(values)
    x, y = laws_of(values, sides)
    claim = partial(edit_claim, variable, sides=sides, x=x, size=size_of(x, y), unit=unit_of(x, y))
    options = [claim(Kind.SHIFT, y.mean - x.mean, values)]
    if x.deviation * y.deviation:
        ratio = y.deviation / x.deviation
        scores = np.where(
            sides.in_y, (values - y.mean) / y.deviation, (values - x.mean) / x.deviation
        )
        options.append(claim(Kind.SPREAD, ratio, ratio * scores**2 / 2))
    return min(options, key=lambda claim: claim.pvalue).among(len(options))


def tamed(law: Law) -> Law:
    """An edit is sized without wild entries, even if they are too many to be strays."""
    low, high = law.quantiles(np.array([0.01, 0.99]))
    margin = WILD_RANGES * (high - low)
    return (
        law.where((law.values >= low - margin) & (law.values <= high + margin)) if margin else law
    )


def centred_ranks(values: Array) -> Array:
    """From −½ to ½, and 0 where a value is missing."""
    law = Law.of(finite(values), 1.0 * ~np.isnan(values))
    return np.where(np.isnan(values), 0, law.cdf(finite(values)) - 0.5)
