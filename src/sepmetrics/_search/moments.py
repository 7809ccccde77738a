"""Normals along which the first four moments of two samples differ most."""

import itertools
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import eigh_tridiagonal, lapack

from .._core.samples import Sample, TwoSamples
from .._core.types import Array
from .geometry import normalised
from .whitening import PrincipalAxes

# Each comes as the eigenvectors of the least and of the largest eigenvalue.
_MATRICES = ("x", "y", "difference", "ratio", "kurtosis")
ROLES = ("mean", "whitened mean", "skew", *itertools.product(_MATRICES, ("least", "largest")))
_SMALL_MATRIX = 200
# A correlation's eigenvalue under this share of the largest is an exact dependence.
_DEPENDENT = 1e-6


def moment_normals(samples: TwoSamples, roles: Sequence[Any] = ROLES) -> Array:
    """A unit normal for each role. One that the data leaves undefined gets the mean's, or e_1."""
    normals = np.zeros((len(roles), samples.dim))
    if samples.dim > samples.size:
        pooled = samples.pooled().astype(np.float64)
        basis = PrincipalAxes.of_rows(pooled - pooled.mean(axis=0)).axes
        if len(basis):
            return normalised(moment_normals(samples.project(basis), roles) @ basis)
    else:
        normals[:] = list(map(_Moments(samples).normal, roles))
    normals[np.linalg.norm(normals, axis=1) == 0, 0] = 1
    return normalised(normals)


def mean_and_covariance(sample: Sample) -> tuple[Array, Array]:
    mean = sample.mean()
    covariance = np.zeros((len(mean), len(mean)))
    for rows in sample.tiles():
        scaled = sample.points[rows] - mean.astype(sample.points.dtype)
        scaled *= np.sqrt(sample.weights[rows, None]).astype(scaled.dtype)
        covariance += scaled.T @ scaled
    return mean, covariance


def whitening(mean: Array, covariance: Array) -> Array:
    """(d, rank) W with Wᵀ Σ W = I. It ignores constant columns and near-exact dependences."""
    scales, live = np.sqrt(covariance.diagonal()), _varies(mean, covariance.diagonal())
    if not live.any():
        return np.zeros((len(mean), 0))
    correlation = _among(covariance, live) / np.outer(scales[live], scales[live])
    unit_free = PrincipalAxes.of_covariance(correlation, _DEPENDENT).whitening
    whiten = np.zeros((len(mean), unit_free.shape[1]))
    whiten[live] = unit_free / scales[live, None]
    return whiten


class _Moments:
    """Each matrix and its eigenvectors are computed once, and only if some role needs them."""

    def __init__(self, samples: TwoSamples) -> None:
        self._samples, self._extremes = samples, dict[str, Array]()
        (self._mean, self._x), (y_mean, self._y) = map(mean_and_covariance, (samples.x, samples.y))
        self._gap = self._mean - y_mean
        # Constant columns would own every smallest eigenvector.
        self._live = _varies(self._mean, (self._x.diagonal() + self._y.diagonal()) / 2)

    def normal(self, role: Any) -> Array:
        name, end = role if isinstance(role, tuple) else (role, None)
        if name == "mean" or not self._live.any():
            return self._gap
        if name == "whitened mean":
            return self._whiten @ (self._whiten.T @ self._gap)
        # With fewer rows than this, higher moments are all noise.
        if name in ("skew", "kurtosis") and self._samples.size < self._whiten.shape[1] ** 2:
            return self._gap
        if name == "skew":
            return self._whiten @ self._shapes[0]
        if name not in self._extremes:
            self._extremes[name] = self._extremes_of(name)
        return self._extremes[name][int(end == "largest")]

    def _extremes_of(self, name: str) -> Array:
        if name in ("ratio", "kurtosis"):
            whiten = self._whiten
            matrix = whiten.T @ self._x @ whiten if name == "ratio" else self._shapes[1]
            return _extreme_eigenvectors(matrix) @ whiten.T
        matrix = self._x - self._y if name == "difference" else {"x": self._x, "y": self._y}[name]
        normals = np.zeros((2, len(matrix)))
        normals[:, self._live] = _extreme_eigenvectors(_among(matrix, self._live))
        return normals

    @cached_property
    def _whiten(self) -> Array:
        return whitening(self._mean, (self._x + self._y) / 2)

    @cached_property
    def _shapes(self) -> tuple[Array, Array]:
        return _shape_gaps(self._samples, self._whiten)


def _varies(mean: Array, variances: Array) -> Array:
    return np.sqrt(variances) > 1e-12 * np.abs(mean)


def _among(matrix: Array, kept: Array) -> Array:
    return matrix if kept.all() else matrix[np.ix_(kept, kept)]


def _extreme_eigenvectors(matrix: Array) -> Array:
    """Those of the least and of the largest eigenvalue, as rows.

    One reduction to tridiagonal form serves both, at a quarter of the cost of all eigenvectors.
    """
    size = len(matrix)
    if size < _SMALL_MATRIX:
        return np.linalg.eigh(matrix)[1].T[[0, -1]]
    reflectors, diagonal, beside, scales, _ = lapack.dsytrd(matrix, lower=True, lwork=64 * size)
    ends = ((0, 0), (size - 1, size - 1))
    vectors = np.hstack(
        [eigh_tridiagonal(diagonal, beside, select="i", select_range=end)[1] for end in ends]
    )
    vectors[1:] = lapack.dormqr("L", "N", reflectors[1:, :-1], scales, vectors[1:], 128)[0]
    return vectors.T


def _shape_gaps(samples: TwoSamples, whiten: Array) -> tuple[Array, Array]:
    """The gaps in E r z, for skew, and in E r zzᵀ, for kurtosis.

    z is a whitened row, and r = ‖z‖² − d − 2 is centred so as to leave the least noise.
    """
    rank = whiten.shape[1]
    skew, kurtosis = np.zeros(rank), np.zeros((rank, rank))
    for sign, sample in ((1, samples.x), (-1, samples.y)):
        mean = sample.mean()
        for rows in sample.tiles():
            z = (sample.points[rows] - mean) @ whiten
            weighted = z.T * (sign * sample.weights[rows] * ((z * z).sum(axis=1) - rank - 2))
            skew += weighted.sum(axis=1)
            kurtosis += weighted @ z
    return skew, kurtosis
