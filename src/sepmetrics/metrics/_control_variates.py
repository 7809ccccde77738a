"""A mean over random directions, less what some controls of known mean explain."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core.types import Array
from .._formulas.estimates import standard_error

_FOLDS = 8
# A fit must remove this share of the error on unseen directions, or the plain mean is kept.
_MIN_GAIN = 0.3
_TRUSTED_TERMS = 20


class Mean(NamedTuple):
    value: float
    error: float


def plain_mean(terms: Array) -> Mean:
    return Mean(float(terms.mean()), standard_error(terms))


@dataclass(frozen=True)
class Controls:
    """(m, k) values of mean 0, on the m directions of some terms.

    Column 0 is a surrogate of the terms, whose mean is known only to within `error`, and whose
    mean square is `square`.
    """

    values: Array
    error: float
    square: float
    surrogate: Array

    def mean(self, terms: Array) -> Mean:
        residuals, slope = cross_fitted(terms, self.values)
        own = standard_error(residuals)
        if slope:
            # A high power rests on rare directions, which the surrogate's larger sample has seen.
            own *= math.sqrt(max(1, self.square / (np.mean(self.surrogate**2) or math.inf)))
        rounding = 1e-12 * float(np.abs(terms).mean())
        return Mean(float(residuals.mean()), math.hypot(own, slope * self.error, rounding))


def cross_fitted(terms: Array, controls: Array) -> tuple[Array, float]:
    """The terms less a regression on the controls; and the mean slope on the first control.

    Each fold takes its coefficients from the others, so the mean of the result has no bias.
    """
    residuals, slope, folds = terms.copy(), 0.0, np.arange(len(terms)) % _FOLDS
    for fold in range(_FOLDS):
        own = folds == fold
        coefficients = _coefficients(terms[~own], controls[~own])
        residuals[own] -= controls[own] @ coefficients
        slope += coefficients[0] / _FOLDS
    return residuals, slope


def _coefficients(terms: Array, controls: Array) -> Array:
    """On none of the controls, the first, or all: whichever has the least leave-one-out error."""
    terms, controls = terms - terms.mean(), controls - controls.mean(axis=0)
    scales = np.linalg.norm(controls, axis=0)
    # Where a few terms hold all the variance, a fit can seem good by chance.
    shares = terms**2 / (terms @ terms or 1.0)
    trust = 1 / max(1, _TRUSTED_TERMS * shares @ shares)
    best, least = np.zeros(len(scales)), (1 - _MIN_GAIN) * trust * terms @ terms
    for count in (1, len(scales)):
        inverse_scales = 1 / np.where(scales[:count] > 0, scales[:count], np.inf)
        design = controls[:, :count] * inverse_scales
        solver = np.linalg.pinv(design.T @ design, rcond=1e-11, hermitian=True) @ design.T
        leverage = np.einsum("ij,ji->i", design, solver) + 1 / len(terms)
        errors = (terms - design @ (solver @ terms)) / np.maximum(1 - leverage, 1e-6)
        # More controls must gain clearly too, unless nothing but rounding is left.
        if errors @ errors < least:
            best[:count] = solver @ terms * inverse_scales
            least = 0.9 * errors @ errors - 1e-18 * terms @ terms
    return best
