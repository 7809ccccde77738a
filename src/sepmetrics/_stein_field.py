"""The Stein field G(θ): the mean over rows of the Stein operator applied to one feature."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ._activations import Activation, activate, check_homogeneous, derivative, value_and_slope
from ._features import feature_sums, preactivations, u_statistic
from ._geometry import GEOMETRY_ROWS, Geometry, normalised
from ._parallel import spans
from ._samples import working_precision
from ._search import Found, search
from ._starts import scattered_normals, with_random_offsets
from ._types import Array, Columns
from ._validation import (
    as_points,
    check_choice,
    check_flags,
    check_on_sphere,
    columns_of,
)

_STARTS = 1024
# Each of the d coordinates has its own search, with curvature pairs of d numbers each.
_MAX_SEARCH_DIM = 1000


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

    def unbiased_squares(self, directions: Array, progress: bool = False) -> Array:
        """The U-statistic of ‖G‖² for each direction."""
        means, n = self._means(directions, True, progress), len(self.points)
        return u_statistic((means[:-1] ** 2).sum(axis=0), means[-1] / n, np.full(n, 1 / n))

    def _means(self, directions: Array, with_squares: bool, progress: bool) -> Array:
        """G, and below it on request the mean squared norm of a row's term."""
        thetas = directions.astype(self.points.dtype)

        def reduce(rows: slice, columns: slice, z: Array) -> Array:
            x, drift, w = self.points[rows], self.drift[rows], thetas[columns, : self.dim]
            if self.operator:
                slope = activate(derivative(self.activation), z.copy())
                radial = slope * self._radial(z, thetas[columns])
            value = activate(self.activation, z)
            field = np.dot(drift.T, value)
            if self.operator:
                field += w.T * slope.sum(axis=0) - np.dot(x.T, radial)
            if not with_squares:
                return field
            squares = np.dot((drift * drift).sum(axis=1), value * value)
            if self.operator:
                cross = slope * (drift @ w.T) - radial * (drift * x).sum(axis=1)[:, None]
                squares += (2 * value * cross - radial * radial).sum(axis=0)
                squares += (slope * slope).sum(axis=0) * (w * w).sum(axis=1)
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

    def learn(self, rng: np.random.Generator, progress: bool) -> Found:
        """The direction that maximises |G_i|, for each coordinate i."""
        n, dim = self.points.shape
        if dim > _MAX_SEARCH_DIM:
            raise ValueError(
                f"x has {dim:,} columns, and the Stein search is limited to {_MAX_SEARCH_DIM:,}: "
                "use the F2 discrepancy, or pass directions"
            )
        rows = self.points[rng.choice(n, min(n, GEOMETRY_ROWS), replace=False)].astype(np.float64)
        starts = np.vstack([np.eye(dim), -np.eye(dim), scattered_normals(rows, _STARTS, rng)])
        if self.bias:
            centred = np.column_stack([starts, -starts @ rows.mean(axis=0)])[: 2 * dim]
            starts = np.vstack([normalised(centred), with_random_offsets(starts, rows, rng)])
        return search(
            self,
            starts,
            Geometry(rows, self.bias),
            scouts=2 * min(8, max(1, 32 // dim)),
            finalists=min(3, max(1, 16 // dim)),
            progress=progress,
        )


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
