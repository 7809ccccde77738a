"""The Stein field G(θ): the mean over rows of the Stein operator applied to one feature."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ._activations import Activation, activate, check_homogeneous, derivative, value_and_slope
from ._features import feature_sums, preactivations, u_statistic
from ._parallel import spans
from ._precision import working_precision
from ._search import Found
from ._types import Array, Columns
from ._validation import (
    as_points,
    check_choice,
    check_flags,
    check_on_sphere,
    columns_of,
)


@dataclass(frozen=True)
class SteinField:
    """Row i adds drift_i σ(z) to G, and in the operator form also σ′(z) times the tangent of w."""

    points: Array
    drift: Array
    activation: Activation
    bias: bool
    on_sphere: bool
    operator: bool
    columns: Columns = None

    @property
    def dim(self) -> int:
        return self.points.shape[1]

    @property
    def jumps(self) -> bool:
        return self.activation.alpha == int(self.operator)

    def take(self, rows: Array | slice) -> Self:
        return replace(self, points=self.points[rows], drift=self.drift[rows])

    def values(self, directions: Array, progress: bool = False) -> Array:
        """G, with shape (d, m)."""
        return self._means(directions, False, progress)

    def moments(self, directions: Array, progress: bool = False) -> tuple[Array, Array]:
        """G, and the mean square of a row's term in it, each (d, m)."""
        means = self._means(directions, True, progress)
        return means[: self.dim], means[self.dim :]

    def unbiased_squares(self, directions: Array, progress: bool = False) -> Array:
        """The U-statistic of ‖G‖² for each direction."""
        (means, squares), n = self.moments(directions, progress), len(self.points)
        plug_in = np.einsum("ij,ij->j", means, means)
        return u_statistic(plug_in, squares.sum(axis=0) / n, np.full(n, 1 / n))

    def _means(self, directions: Array, with_squares: bool, progress: bool) -> Array:
        thetas = directions.astype(self.points.dtype)

        def reduce(rows: slice, columns: slice, z: Array) -> Array:
            x, drift, w = self.points[rows].T, self.drift[rows].T, thetas[columns, : self.dim].T
            if self.operator:
                slope = activate(derivative(self.activation), z.copy())
                radial = slope * self._radial(z, thetas[columns])
            value = activate(self.activation, z)
            # A row's term is drift · value + w · slope − x · radial.
            field = np.dot(drift, value)
            if self.operator:
                field += w * slope.sum(axis=0) - np.dot(x, radial)
            if not with_squares:
                return field
            squares = np.dot(drift * drift, value * value)
            if self.operator:
                squares += w * (2 * drift @ (value * slope) + w * (slope * slope).sum(axis=0))
            if self.operator and self.on_sphere:
                squares += (x * x) @ (radial * radial) - 2 * (drift * x) @ (value * radial)
                squares -= 2 * w * (x @ (slope * radial))
            return np.vstack([field, squares])

        return feature_sums([self.points], directions, reduce, progress) / len(self.points)

    def _radial(self, z: Array, thetas: Array) -> Array:
        """⟨w, x⟩ on the sphere, where w loses its part along x; 0 on R^d."""
        return z - thetas[:, self.dim :].sum(axis=1) if self.on_sphere else np.zeros((), z.dtype)

    def slopes(self, directions: Array, targets: Array, widths: Array) -> tuple[Array, Array]:
        thetas = directions.astype(self.points.dtype)

        def reduce(rows: slice, columns: slice, z: Array) -> Array:
            x, own, theta = self.points[rows], targets[columns], thetas[columns]
            drift, each = self.drift[rows][:, own], np.arange(len(own))
            if not self.operator:
                value, slope = value_and_slope(self.activation, z, widths[columns])
                pull = drift * slope
                return np.vstack([(drift * value).sum(axis=0), x.T @ pull, pull.sum(axis=0)])
            slope, bend = value_and_slope(derivative(self.activation), z, widths[columns])
            tangent = theta[each, own] - self._radial(z, theta) * x[:, own]
            # σ = z σ′ / α also holds the smoothed σ to its smoothed derivative.
            lever = drift * z / self.activation.alpha + tangent
            pull = drift * slope / self.activation.alpha + bend * lever
            by_normal = x.T @ (pull - slope * x[:, own] if self.on_sphere else pull)
            by_normal[own, each] += slope.sum(axis=0)
            return np.vstack([(slope * lever).sum(axis=0), by_normal, pull.sum(axis=0)])

        means = feature_sums([self.points], directions, reduce) / len(self.points)
        return means[0], means[1 : 1 + directions.shape[1]].T

    def row_terms(self, found: Found) -> Array:
        """Each row's Stein term for the fitted unit test field: (n,), of mean 0 under the model."""
        thetas, parts = found.directions, []
        shares = found.values / (np.linalg.norm(found.values) or 1.0)
        for rows in spans(len(self.points), 1024):
            x = self.points[rows]
            z = preactivations(x, thetas)
            terms = self.drift[rows] * activate(self.activation, z.copy())
            if self.operator:
                tangent = thetas.diagonal() - self._radial(z, thetas) * x
                terms += activate(derivative(self.activation), z) * tangent
            parts.append(terms @ shares)
        return np.concatenate(parts)


def as_stein_field(
    x: Any, score: Any, sample_score: Any, domain: str, activation: Activation, bias: bool | None
) -> SteinField:
    check_choice("domain", domain, ("sphere", "euclidean"))
    check_homogeneous(activation, "a Stein discrepancy")
    on_sphere, operator = domain == "sphere", sample_score is None
    bias = not on_sphere if bias is None else bias
    check_flags(bias=bias)
    if operator and activation.alpha == 0:
        raise ValueError(
            "activation has alpha=0, and the Stein operator needs its derivative: use alpha >= 1, "
            "or give sample_score to a Stein discrepancy"
        )
    columns, points = columns_of(x), as_points("x", x)
    if on_sphere:
        check_on_sphere("x", points)
    (points,) = working_precision(points)
    drift = _score_values("score", score, points, columns)
    if not operator:
        drift -= _score_values("sample_score", sample_score, points, columns)
    if on_sphere:
        normal_part = np.einsum("ij,ij->i", drift, points) + operator * (points.shape[1] - 1)
        drift -= normal_part[:, None] * points
    return SteinField(points, drift, activation, bool(bias), on_sphere, operator, columns)


def _score_values(name: str, score: Any, points: Array, columns: Columns) -> Array:
    values = as_points(name, score(points.copy()) if callable(score) else score, columns)
    if values.shape != points.shape:
        raise ValueError(f"{name} must have the shape of x, {points.shape}, got {values.shape}")
    return values.astype(points.dtype)
