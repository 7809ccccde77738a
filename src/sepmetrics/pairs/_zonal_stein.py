"""Exact Stein discrepancies of a zonal sample against a zonal model.

With F(ψ) the log ratio of ν to μ at the angle ψ to the axis, the two scores differ by F′ along the
meridian: by −F′ sin ψ along the axis, and by F′ cos ψ away from it. G(θ) has the same two parts.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from .._core.types import Array, Vectorised
from ._accuracy import InexactError, settled
from ._slices import Rule
from ._zonal_laws import MAX_DEGREE, Squares, ZonalLaws

# A central difference of the fourth order, in the angle, which never leaves [−1, 1] in t.
_STEP, _STENCIL = 2e-4, {-2: 1 / 12, -1: -8 / 12, 1: 8 / 12, 2: -1 / 12}
_DIFFERENCE_ROUNDING = 1000
_DENSE_ANGLES, _MAX_KNOTS = 2**18 + 1, 250


def angular_slope(name: str, log_density: Callable[[Array], Array], angles: Array) -> Array:
    """The derivative of log_density(cos ψ) in ψ."""
    values = np.array([log_density(np.cos(angles.ravel() + j * _STEP)) for j in _STENCIL])
    if not np.isfinite(values).all():
        raise InexactError(f"{name} has a density of 0 in places, where it has no score")
    return (list(_STENCIL.values()) @ (values - values[0])).reshape(angles.shape) / _STEP


def exact_f2_stein(
    laws: ZonalLaws, slope: Callable[[Array], Array], activation: Vectorised
) -> float:
    """By degree: the part across the axis meets P′_k, a multiple of P_{k−1,d+2} (equation (44))."""
    dim, degrees = laws.dim, np.arange(MAX_DEGREE + 1)
    along = laws.squared_moments(lambda psi, masses: masses[:1] * slope(psi) * np.sin(psi), dim)
    across = laws.squared_moments(
        lambda psi, masses: masses[:1] * slope(psi) * np.sin(psi) * np.cos(psi), dim + 2
    )
    factors = degrees * (degrees + dim - 2) / (dim - 1) ** 2
    both = (own + factors * np.roll(other, 1) for own, other in zip(along, across, strict=True))
    return laws.series("the F2 Stein discrepancy", Squares(*both), activation, False, None)


def exact_f1_stein(
    laws: ZonalLaws, slope: Callable[[Array], Array], activation: Vectorised, axis: Array
) -> float:
    """At a given angle of θ, sup |G_i| = |a_i| |G∥| + √(1 − a_i²) |G⊥|, for the axis a."""
    kink = np.zeros(1)

    def field(angle: float, fineness: float) -> tuple[float, float]:
        psi, (masses, _) = laws.split_masses(angle, kink, round(22 * fineness))
        rule = Rule(np.cos(psi), np.sin(psi), masses * slope(psi))
        noise, values = laws.features(activation, angle, kink, rule, fineness)
        along = -np.sum(rule.masses * rule.radii * values.sum(axis=-1))
        return along, np.sum(rule.masses * rule.heights * (values * noise).sum(axis=-1))

    def total(fineness: float) -> float:
        # A spline serves every coordinate, each of which peaks at an angle of its own.
        angles = np.linspace(0, math.pi, 2 * round(fineness * (16 + len(laws.edges))) + 1)
        spline = _fitted_spline(lambda some: np.array([field(a, fineness) for a in some]), angles)
        parts = np.abs(spline(np.union1d(np.linspace(0, math.pi, _DENSE_ANGLES), spline.t)))
        entries, counts = np.unique(np.minimum(np.abs(axis), 1), return_counts=True)
        peaks = [(parts @ [entry, math.sqrt(1 - entry**2)]).max() for entry in entries]
        return math.sqrt(counts @ np.square(peaks))

    psi, (masses, _) = laws.split_masses(0.0, kink, 22)
    rounding = laws.rounding(activation, False) * float(np.sum(masses * np.abs(slope(psi))))
    return settled("the F1 Stein discrepancy", total, _DIFFERENCE_ROUNDING * rounding)


def _fitted_spline(function: Callable[[Array], Array], places: Array) -> Any:
    """With more knots wherever it misses the function between two of them."""
    values, trials = function(places), (places[:-1] + places[1:]) / 2
    while len(trials) and len(places) < _MAX_KNOTS:
        found, spline = function(trials), scipy.interpolate.make_interp_spline(places, values, 5)
        missed = trials[np.abs(spline(trials) - found).max(axis=1) > 1e-6 * np.abs(values).max()]
        places, order = np.unique(np.append(places, trials), return_index=True)
        values, at = np.vstack([values, found])[order], np.searchsorted(places, missed)
        trials = np.append(places[at - 1] + missed, missed + places[at + 1]) / 2
    return scipy.interpolate.make_interp_spline(places, values, 5)
