"""The closed-form Stein kernel u(x, y), whose mean is the squared F2 Stein discrepancy."""

import numpy as np

from ._kernels import KernelTile, gram_tiles, polar, profile, snapped
from ._stein_field import SteinField
from ._types import Array


def stein_tiles(field: SteinField) -> KernelTile:
    drift = field.drift.astype(np.float64, copy=False)
    if not field.operator:
        kernel = gram_tiles(field.points, field.points, field.activation, field.bias)
        return lambda rows, columns: kernel(rows, columns) * np.dot(drift[rows], drift[columns].T)
    return (_sphere_tiles if field.on_sphere else _euclidean_tiles)(field, drift)


def _sphere_tiles(field: SteinField, drift: Array) -> KernelTile:
    x, dim, bias = polar(field.points, False)[0], field.dim, field.bias
    outward = np.einsum("ij,ij->i", drift, x)
    # With a bias ‖x̃‖² = 2 and the cosine is (t + 1) / 2.
    stretch = 1 + bias

    def tile(rows: slice, columns: slice) -> Array:
        t = snapped(np.dot(x[rows], x[columns].T))
        psi = profile(field.activation, dim + bias, (t + bias) / stretch, order=2)
        pulls = outward[rows, None] + outward[columns]
        pulls -= t * (np.dot(drift[rows], x[columns].T) + np.dot(x[rows], drift[columns].T))
        return stretch**field.activation.alpha * (
            psi[0] * np.dot(drift[rows], drift[columns].T)
            + psi[1] / stretch * (pulls + dim - 2 + t * t)
            - psi[2] / stretch**2 * t * (1 - t * t)
        )

    return tile


def _euclidean_tiles(field: SteinField, drift: Array) -> KernelTile:
    alpha, dim = field.activation.alpha, field.dim
    units, norms = polar(field.points, field.bias)
    x = np.ascontiguousarray(units[:, :dim])
    # Scaling each score by its ‖x̃‖ leaves (‖x̃‖ ‖ỹ‖)^(α−1) as a factor of every term.
    scores, scales = drift * norms[:, None], norms ** (alpha - 1)
    outward, lengths = np.einsum("ij,ij->i", scores, x), np.einsum("ij,ij->i", x, x)

    def tile(rows: slice, columns: slice) -> Array:
        c = snapped(np.dot(units[rows], units[columns].T))
        psi = profile(field.activation, units.shape[1], c, order=2)
        p, q = np.dot(x[rows], x[columns].T), lengths[rows, None] + lengths[columns]
        across = np.dot(scores[rows], x[columns].T) + np.dot(x[rows], scores[columns].T)
        along = outward[rows, None] + outward[columns]
        return (scales[rows, None] * scales[columns]) * (
            psi[0] * (np.dot(scores[rows], scores[columns].T) + alpha * across + alpha**2 * p)
            + psi[1] * (along - c * across + dim + (alpha - 1) * q + (1 - 2 * alpha) * c * p)
            + psi[2] * ((1 + c * c) * p - c * q)
        )

    return tile
