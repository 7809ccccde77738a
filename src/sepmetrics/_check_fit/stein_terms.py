"""Stein terms of smooth test fields. Their true mean is 0."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from .._core.types import Array
from .._resampling.battery.profiles import Role
from .._sums.stein_field import SteinField

# The location term is fitted on so many rows. More would be steadier, and slower.
_SUBSAMPLE_ROWS = 2048
# Two terms that agree more closely than this are one, in that fit.
_COLLINEAR = 1e-4
# A bounded h keeps the terms from being skewed, which would raise the level of sign flips.
SOFTNESS = 1.5
# Faster waves would see finer ripples, and add noise for all else.
_FREQUENCIES = (1.25, 2.5)
ROLES = (Role.LOCATION, Role.SPREAD, *[Role.SHAPE] * 2 * len(_FREQUENCIES))


class FieldWitness(NamedTuple):
    """Of many terms together: a strength for each coordinate, and a misfit for each draw."""

    strengths: Array
    misfits: Array


def _profiles(t: Array) -> Iterator[tuple[Array, Array]]:
    """h(t) and h′(t), for each role."""
    yield np.ones_like(t), np.zeros_like(t)
    soft = np.tanh(t / SOFTNESS)
    yield soft, (1 - soft * soft) / SOFTNESS
    for frequency in _FREQUENCIES:
        cosine, sine = np.cos(frequency * t), np.sin(frequency * t)
        yield cosine, -frequency * sine
        yield sine, frequency * cosine


@dataclass(frozen=True)
class Lines:
    """Test fields v h(t), with t = ⟨w, x − centre⟩. Each v and each w is a column."""

    field: SteinField
    centre: Array
    fields: Array
    normals: Array
    # (2, lines): how much of the first two profiles the location takes.
    location: Array

    @classmethod
    def of(cls, field: SteinField, centre: Array, fields: Array, normals: Array) -> Self:
        """The location's term is the one that follows −t most closely.

        In a Gaussian model that is the score alone. In a skewed one the score is a noisy measure
        of the mean.
        """
        plain = cls(field, centre, fields, normals, np.eye(2, 1).repeat(normals.shape[1], axis=1))
        if field.operator.on_sphere:
            return plain
        rows = slice(None, None, 1 + field.size // _SUBSAMPLE_ROWS)
        terms = plain.terms(rows)[:2].transpose(2, 1, 0).astype(np.float64)
        inverse = np.linalg.pinv(terms - terms.mean(axis=1, keepdims=True), rcond=_COLLINEAR)
        slopes = np.einsum("lkr,rl->kl", inverse, -plain.coordinates(rows)[0])
        return replace(plain, location=np.where(slopes[0] > 0, slopes, plain.location))

    def take(self, lines: slice) -> Self:
        own = np.s_[:, lines]
        return replace(
            self, fields=self.fields[own], normals=self.normals[own], location=self.location[own]
        )

    def coordinates(self, rows: Array | slice = slice(None)) -> tuple[Array, Array, Array]:
        """t, and the factors of h and h′."""
        x, drift = self.field.points[rows], self.field.drift[rows]
        factors = self.field.operator.along(x, drift, self.fields, self.normals)
        return (x - self.centre) @ self.normals, *factors

    def terms(self, rows: Array | slice = slice(None)) -> Array:
        """(roles, rows, lines)."""
        t, a, b = (part.astype(np.float32) for part in self.coordinates(rows))
        terms = np.array([a * value + b * slope for value, slope in _profiles(t)])
        terms[0] = self.location[0] * terms[0] + self.location[1] * terms[1]
        return terms
