"""What a pass is worth: the smallest misfits that the same draws would have shown."""

import math

from scipy.special import ndtri

from ..._core.types import Array
from ..._reports.sentences import factor, in_standard_deviations
from ..scored import ScoredDraws
from .correction import Correction
from .misfits import Misfits

POWER = 0.8
# The battery pays for its search as if it made so many tests of each parameter.
_TESTS = 16


def sensitivity(draws: ScoredDraws, fixed: Correction, expected: Array, alpha: float) -> str:
    """For the parameter that is known worst."""
    misfits = Misfits(draws, fixed)
    own = misfits.along(draws.readout, draws.natural, expected)
    errors = misfits.critical_value(alpha / (_TESTS * len(own))) + ndtri(POWER)
    least = 1 / math.sqrt(draws.blocks.effective_size)
    shift = errors * max(least, *(misfit.shift_error / misfit.model_spread for misfit in own))
    ratio = math.exp(min(errors * max(misfit.log_ratio_error for misfit in own), 50))
    return (
        f"These draws would most likely have shown a shift of {in_standard_deviations(shift)} in "
        f"any one parameter, or a spread that is off by a factor of {factor(ratio)}."
    )
