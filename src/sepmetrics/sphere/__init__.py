"""Polynomials, harmonics and samplers on the unit sphere of R^dim."""

from .._core.public import publish as _publish
from ._funk_hecke import funk_hecke
from ._harmonics import (
    legendre_harmonic,
    legendre_harmonic_gradient,
    n_harmonics,
    spherical_harmonics,
)
from ._legendre import legendre, legendre_derivative, legendre_roots
from ._sampling import sample_rejection, sample_uniform, sample_zonal

__all__ = [
    "funk_hecke",
    "legendre",
    "legendre_derivative",
    "legendre_harmonic",
    "legendre_harmonic_gradient",
    "legendre_roots",
    "n_harmonics",
    "sample_rejection",
    "sample_uniform",
    "sample_zonal",
    "spherical_harmonics",
]
_publish(__name__)
